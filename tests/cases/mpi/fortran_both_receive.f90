! With the mpi module, both ranks receive first, in a subroutine.
! ranks: 2
! expect: deadlock/cycle 0,1
program both_receive
  use mpi
  implicit none
  integer :: rank, ierr

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call swap(1 - rank)
  call MPI_Finalize(ierr)
contains
  subroutine swap(peer)
    integer, intent(in) :: peer
    integer :: halo, status(MPI_STATUS_SIZE)

    call MPI_Recv(halo, 1, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, status, ierr) ! CAUSE
    call MPI_Send(rank, 1, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, ierr)
  end subroutine
end program
