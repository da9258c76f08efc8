! The calls of exchange.c, through the binding that BINDING picks: 1 mpif.h, 2 mpi, 3 mpi_f08.
program exchange
#if BINDING == 3
  use mpi_f08
  implicit none
  type(MPI_Request) :: request
#elif BINDING == 2
  use mpi
  implicit none
  integer :: request
#else
  implicit none
  include 'mpif.h'
  integer :: request
#endif
  integer :: rank, total, e, sent(5), copy(5)

  sent = 1
  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Irecv(copy, 5, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, request, e)
  call MPI_Send(sent, 5, MPI_INTEGER, 1 - rank, 7, MPI_COMM_WORLD, e)
  call MPI_Wait(request, MPI_STATUS_IGNORE, e)
  call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
  call MPI_Barrier(MPI_COMM_WORLD, e)
  if (rank == 0) print '(a, i0)', 'sum ', total
  call MPI_Finalize(e)
end program
