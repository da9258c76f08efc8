! mpif.h in fixed form, with the calls of MPI-1.
      program header
      implicit none
      include 'mpif.h'
      integer rank, size, total, ierr, pair, status(MPI_STATUS_SIZE)
      integer numbers(3), got(2), length
      character(len=MPI_MAX_OBJECT_NAME) name

      call MPI_Init(ierr)
      call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
      call MPI_Comm_size(MPI_COMM_WORLD, size, ierr)
      total = rank + 1
      call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM,
     &                   MPI_COMM_WORLD, ierr)
      numbers = [1, 2, 3]
      call MPI_Type_hindexed(2, [1, 1], [8, 0], MPI_INTEGER, pair, ierr)
      call MPI_Type_commit(pair, ierr)
      call MPI_Sendrecv(numbers, 1, pair, mod(rank + 1, size), 7, got,
     &                  2, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG,
     &                  MPI_COMM_WORLD, status, ierr)
      if (any(got /= [3, 1]) .or. status(MPI_TAG) /= 7) error stop 1
      call MPI_Comm_get_name(MPI_COMM_WORLD, name, length, ierr)
      if (name /= 'MPI_COMM_WORLD' .or. length /= 14) error stop 2
      if (rank == 0) print '(a, i0)', 'total ', total
      call MPI_Finalize(ierr)
      end
