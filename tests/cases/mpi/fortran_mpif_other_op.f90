! With mpif.h, one rank sums where the others take the maximum.
! ranks: 3
! expect: collective-mismatch/reduction 2
program other_op
  implicit none
  include 'mpif.h'
  integer :: rank, op, worst, ierr

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  op = merge(MPI_SUM, MPI_MAX, rank == 2)
  call MPI_Allreduce(rank, worst, 1, MPI_INTEGER, op, MPI_COMM_WORLD, ierr) ! CAUSE
  call MPI_Finalize(ierr)
end program
