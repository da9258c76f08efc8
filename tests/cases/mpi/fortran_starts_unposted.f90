! Rank 0 starts an epoch at rank 1, which finalizes without a post.
! ranks: 2
! expect: unmatched-epoch 0,1
! on: mpich openmpi bundled
program unposted
  use mpi
  implicit none
  integer :: rank, window, world, other, ierr, cells(1)
  integer(kind=MPI_ADDRESS_KIND) :: bytes = 4, first = 0

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_group(MPI_COMM_WORLD, world, ierr)
  call MPI_Group_incl(world, 1, [1 - rank], other, ierr)
  call MPI_Win_create(cells, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, ierr)
  if (rank == 0) then
    call MPI_Win_start(other, 0, window, ierr) ! CAUSE
    call MPI_Put(rank, 1, MPI_INTEGER, 1, first, 1, MPI_INTEGER, window, ierr)
    call MPI_Win_complete(window, ierr)
  end if
  call MPI_Finalize(ierr)
end program
