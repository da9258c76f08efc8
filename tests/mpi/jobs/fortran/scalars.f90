! Counts and displacements that are no arrays.
program with_scalars
  use mpi
  implicit none
  integer :: gathered, ierr

  call MPI_Init(ierr)
  call MPI_Gatherv(7, 1, MPI_INTEGER, gathered, 1, 0, MPI_INTEGER, 0, MPI_COMM_SELF, ierr)
  print '(a, i0)', 'gathered ', gathered
  call MPI_Finalize(ierr)
end program
