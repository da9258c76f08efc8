! The ranks ask for their number before MPI_Init.
! ranks: 2
! expect: mpi-error/uninitialized any
program early
  use mpi
  implicit none
  integer :: rank, error

  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error) ! CAUSE
  call MPI_Init(error)
  call MPI_Finalize(error)
end program
