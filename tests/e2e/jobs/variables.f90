! One rank broadcasts to itself. A call with a comment does not fit its variable in that way.
module state
  use mpi
  implicit none
  integer, parameter :: world = MPI_COMM_WORLD
  double precision :: field(0:3, 5) = 0
  integer :: e
end module

subroutine globals()
  use state
  implicit none
  integer :: first, second(3), words(8)
  real :: reals(8)
  common /block/ first, second
  equivalence (words, reals)
  save words

  call MPI_Bcast(field, 20, MPI_DOUBLE_PRECISION, 0, world, e)
  call MPI_Bcast(field(0, 2), 16, MPI_DOUBLE_PRECISION, 0, world, e)
  call MPI_Bcast(field(0, 2), 17, MPI_DOUBLE_PRECISION, 0, world, e) ! size
  call MPI_Bcast(field, 20, MPI_REAL, 0, world, e) ! type
  call MPI_Bcast(first, 4, MPI_INTEGER, 0, world, e)
  call MPI_Bcast(first, 5, MPI_INTEGER, 0, world, e) ! size
  call MPI_Bcast(reals, 8, MPI_REAL, 0, world, e)
  call MPI_Bcast(words, 8, MPI_INTEGER, 0, world, e)
end subroutine

subroutine locals()
  use state
  implicit none
  complex :: waves(4)
  logical :: flags(2)
  integer :: cells(6)

  call MPI_Bcast(waves, 8, MPI_REAL, 0, world, e)
  call MPI_Bcast(flags, 2, MPI_LOGICAL, 0, world, e)
  call MPI_Bcast(cells, 600, MPI_INTEGER, 0, world, e) ! size
end subroutine

! The copy of the section may lie where `later` will.
subroutine section()
  use state
  implicit none
  integer :: later(9)

  call MPI_Bcast(field(1, :), 5, MPI_DOUBLE_PRECISION, 0, world, e)
  call MPI_Bcast(field(2, :), 2, MPI_DOUBLE_PRECISION, 0, world, e)
  call MPI_Bcast(later, 9, MPI_INTEGER, 0, world, e)
end subroutine

program variables
  use state
  implicit none

  call MPI_Init(e)
  call globals()
  call locals()
  call section()
  call MPI_Finalize(e)
end program
