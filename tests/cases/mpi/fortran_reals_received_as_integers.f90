! Rank 1 receives reals as integers, which have the same size.
! ranks: 2
! expect: type-mismatch 0,1
program pass
  use mpi
  implicit none
  integer :: rank, error, counts(4)
  real :: weights(4) = 1

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 0) then
    call MPI_Send(weights, 4, MPI_REAL, 1, 0, MPI_COMM_WORLD, error) ! CAUSE
  else
    call MPI_Recv(counts, 4, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  end if
  call MPI_Finalize(error)
end program
