! The module mpi_f08, with an array section.
program with_f08
  use mpi_f08
  implicit none
  integer :: rank, total, numbers(5)
  type(MPI_Comm) :: comm
  type(MPI_Request) :: request

  call MPI_Init()
  call MPI_Comm_dup(MPI_COMM_WORLD, comm)
  call MPI_Comm_rank(comm, rank)
  numbers = rank
  call MPI_Bcast(numbers(1:5:2), 3, MPI_INTEGER, 1, comm)
  if (any(numbers /= [1, rank, 1, rank, 1])) error stop 1
  total = rank + 1
  call MPI_Iallreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, comm, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  call MPI_Comm_free(comm)
  if (request /= MPI_REQUEST_NULL .or. .not. comm == MPI_COMM_NULL) error stop 2
  if (rank == 0) print '(a, i0)', 'total ', total
  call MPI_Finalize()
end program
