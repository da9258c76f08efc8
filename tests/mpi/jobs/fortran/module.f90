! The module `mpi`, with callbacks and a C pointer.
program with_module
  use iso_c_binding
  use mpi
  implicit none
  integer :: rank, total, ierr, op, which, bytes, requests(2), status(MPI_STATUS_SIZE)
  integer(MPI_ADDRESS_KIND) :: state = 0, room = 64
  type(c_ptr) :: memory = c_null_ptr
  external :: add, query, release, cancel

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Op_create(add, .true., op, ierr)
  call MPI_Allreduce(rank + 1, total, 1, MPI_INTEGER, op, MPI_COMM_WORLD, ierr)
  call MPI_Gatherv(rank, 1, MPI_INTEGER, which, [1], [0], MPI_INTEGER, 0, MPI_COMM_SELF, ierr)
  if (which /= rank) error stop 1

  requests(1) = MPI_REQUEST_NULL
  call MPI_Grequest_start(query, release, cancel, state, requests(2), ierr)
  call MPI_Grequest_complete(requests(2), ierr)
  call MPI_Waitany(2, requests, which, status, ierr)
  if (which /= 2 .or. status(MPI_TAG) /= 9) error stop 2
  call MPI_Sizeof([1d0, 2d0], bytes, ierr)
  if (bytes /= 8) error stop 3
  call MPI_Alloc_mem(room, MPI_INFO_NULL, memory, ierr)
  if (.not. c_associated(memory)) error stop 4
  if (rank == 0) print '(a, i0)', 'total ', total
  call MPI_Finalize(ierr)
end program

subroutine add(in, inout, count, datatype)
  integer :: count, datatype, in(count), inout(count)
  inout = inout + in
end subroutine

subroutine query(state, status, ierr)
  use mpi
  integer(MPI_ADDRESS_KIND) :: state
  integer :: status(MPI_STATUS_SIZE), ierr
  status(MPI_TAG) = 9
  ierr = MPI_SUCCESS
end subroutine

subroutine release(state, ierr)
  integer(8) :: state
  integer :: ierr
  ierr = 0
end subroutine

subroutine cancel(state, is_complete, ierr)
  integer(8) :: state
  logical :: is_complete
  integer :: ierr
  ierr = 0
end subroutine
