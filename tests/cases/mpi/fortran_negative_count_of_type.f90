! Rank 1 has no rows left, and builds a datatype of a negative number of them.
! ranks: 2
! expect: mpi-error/argument 1
program rows
  use mpi
  implicit none
  integer :: rank, block, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Type_contiguous(4 - 6 * rank, MPI_REAL, block, error) ! CAUSE
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program
