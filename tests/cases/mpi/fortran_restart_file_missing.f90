! The restart file is not there, and the ranks stop with 1.
! ranks: 2
! on: mpich openmpi bundled
! expect: mpi-error/io 0,1
program restart
  use mpi
  implicit none
  integer :: error, ignored, file

  call MPI_Init(error)
  call MPI_File_open(MPI_COMM_WORLD, 'absent', MPI_MODE_RDONLY, MPI_INFO_NULL, file, error) ! CAUSE
  call MPI_Finalize(ignored)
  if (error /= MPI_SUCCESS) stop 1
end program
