! With mpi_f08: every rank reports to the first element of rank 0, and not to its own.
! ranks: 2
! expect: rma-access/conflict 0,1
! on: mpich openmpi bundled
program conflict
  use mpi_f08
  implicit none
  integer :: rank, cells(2)
  integer(kind=MPI_ADDRESS_KIND) :: bytes = 8, first = 0
  type(MPI_Win) :: window

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Win_create(cells, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window)
  call MPI_Win_fence(0, window)
  call MPI_Put(rank, 1, MPI_INTEGER, 0, first, 1, MPI_INTEGER, window) ! CAUSE
  call MPI_Win_fence(0, window)
  call MPI_Win_free(window)
  call MPI_Finalize()
end program
