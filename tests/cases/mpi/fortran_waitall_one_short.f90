! The count of MPI_Waitall leaves out the last receive of rank 1.
! ranks: 2
! expect: request-misuse/never-completed 1
program short
  use mpi
  implicit none
  integer :: rank, error, i, cells(3) = 0, requests(3)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do i = 1, 3
    if (rank == 0) then
      call MPI_Send(cells(i), 1, MPI_INTEGER, 1, i, MPI_COMM_WORLD, error)
    else
      call MPI_Irecv(cells(i), 1, MPI_INTEGER, 0, i, MPI_COMM_WORLD, requests(i), error) ! CAUSE
    end if
  end do
  if (rank == 1) call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program
