! Both OpenMP threads of rank 0 enter a barrier on one communicator.
! ranks: 2
! libs: -fopenmp
! expect: collective-mismatch/threads 0
program threads
  use mpi
  implicit none
  integer :: rank, level, error

  call MPI_Init_thread(MPI_THREAD_MULTIPLE, level, error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 1) then
    call sleep(1)
    call MPI_Barrier(MPI_COMM_WORLD, error)
  end if
  !$omp parallel num_threads(2 - rank) private(error)
  call MPI_Barrier(MPI_COMM_WORLD, error) ! CAUSE
  !$omp end parallel
  call MPI_Finalize(error)
end program
