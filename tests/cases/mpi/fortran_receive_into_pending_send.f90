! Each rank receives into the array that it is still sending.
! ranks: 2
! expect: buffer-reused 0,1
program shift
  use mpi_f08
  implicit none
  integer :: rank, cells(8)
  type(MPI_Request) :: request

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  cells = rank
  call MPI_Isend(cells, 8, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, request)
  call MPI_Recv(cells, 8, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ! CAUSE
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  call MPI_Finalize()
end program
