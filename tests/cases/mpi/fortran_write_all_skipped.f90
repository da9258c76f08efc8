! Rank 2 has nothing to write, and leaves out the collective write.
! ranks: 3
! on: mpich openmpi bundled
! expect: collective-mismatch 2
program checkpoint
  use mpi_f08
  implicit none
  integer, parameter :: mode = MPI_MODE_CREATE + MPI_MODE_WRONLY
  integer :: rank
  integer(MPI_OFFSET_KIND) :: at
  type(MPI_File) :: file

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_File_open(MPI_COMM_WORLD, 'checkpoint.dat', mode, MPI_INFO_NULL, file)
  at = 4 * rank
  if (rank < 2) call MPI_File_write_at_all(file, at, rank, 1, MPI_INTEGER, MPI_STATUS_IGNORE)
  call MPI_File_close(file) ! CAUSE
  call MPI_Finalize()
end program
