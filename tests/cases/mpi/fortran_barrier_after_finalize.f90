! A last barrier has slipped below MPI_Finalize.
! ranks: 2
! expect: mpi-error/finalized any
program late
  use mpi
  implicit none
  integer :: error

  call MPI_Init(error)
  call MPI_Finalize(error)
  call MPI_Barrier(MPI_COMM_WORLD, error) ! CAUSE
end program
