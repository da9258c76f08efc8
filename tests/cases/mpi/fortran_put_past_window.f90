! The displacement counts from 1, as the array does, so the put ends one element past the window.
! ranks: 2
! expect: rma-access/out-of-range 0
! on: mpich openmpi bundled
program past
  use mpi
  implicit none
  integer :: rank, window, ierr, cells(8), update(4) = 1
  integer(kind=MPI_ADDRESS_KIND) :: bytes = 16, first = 1

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Win_create(cells, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, ierr)
  call MPI_Win_fence(0, window, ierr)
  if (rank == 0) call MPI_Put(update, 4, MPI_INTEGER, 1, first, 4, MPI_INTEGER, window, ierr) ! CAUSE
  call MPI_Win_fence(0, window, ierr)
  call MPI_Win_free(window, ierr)
  call MPI_Finalize(ierr)
end program
