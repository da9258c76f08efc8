! Rank 0 sends an array of default reals as double precision, which is twice as long.
! ranks: 2
! expect: buffer-mismatch/size 0
module grid
  implicit none
  real :: edge(64) = 0
  double precision :: ghost(64) = 0
end module

program beyond
  use mpi
  use grid
  implicit none
  integer :: rank, e

  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  if (rank == 0) then
    call MPI_Send(edge, 64, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, e) ! CAUSE
  else
    call MPI_Recv(ghost, 64, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
  end if
  call MPI_Finalize(e)
end program
