! Rank 1 sums an integer where the others sum a real.
! ranks: 3
! expect: collective-mismatch/datatype 1
program total
  use mpi_f08
  implicit none
  integer :: rank, count = 1
  real :: weight = 1

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  if (rank == 1) then
    call MPI_Allreduce(MPI_IN_PLACE, count, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD) ! CAUSE
  else
    call MPI_Allreduce(MPI_IN_PLACE, weight, 1, MPI_REAL, MPI_SUM, MPI_COMM_WORLD)
  end if
  call MPI_Finalize()
end program
