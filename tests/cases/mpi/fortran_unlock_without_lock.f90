! Rank 1 unlocks a window that it has not locked.
! ranks: 2
! on: mpich openmpi bundled
! expect: mpi-error/epoch 1
program unlock
  use mpi
  implicit none
  integer :: rank, error, window, cells(4)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Win_create(cells, 16_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, error)
  if (rank == 1) call MPI_Win_unlock(0, window, error) ! CAUSE
  call MPI_Win_free(window, error)
  call MPI_Finalize(error)
end program
