! Rank 0 waits for a persistent send that it has not started.
! ranks: 2
! expect: request-misuse/never-started 0
program halo
  use mpi_f08
  implicit none
  integer :: rank, cell = 0
  type(MPI_Request) :: request

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  if (rank == 0) then
    call MPI_Send_init(cell, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, request) ! CAUSE
    call MPI_Wait(request, MPI_STATUS_IGNORE)
  else
    call MPI_Recv(cell, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end if
  call MPI_Finalize()
end program
