! The module `mpi`: a window with its attributes, a file, a session and texts of a given length.
program window_and_file
  use mpi
  implicit none
  integer :: rank, ranks, total, ierr, win, file, info, length, got(8), session, count
  integer :: status(MPI_STATUS_SIZE)
  integer(MPI_ADDRESS_KIND) :: bytes = 4, zero = 0, value
  character(len=8) :: text
  logical :: has

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierr)
  total = 0
  call MPI_Win_create(total, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, ierr)
  call MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, value, has, ierr)
  if (value /= 4) error stop 1
  count = rank + 1
  call MPI_Win_fence(0, win, ierr)
  call MPI_Accumulate(count, 1, MPI_INTEGER, 0, zero, 1, MPI_INTEGER, MPI_SUM, win, ierr)
  call MPI_Win_fence(0, win, ierr)
  call MPI_Win_free(win, ierr)

  call MPI_File_open(MPI_COMM_WORLD, ' ranks ', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, &
                     file, ierr)
  call MPI_File_write_ordered(file, rank, 1, MPI_INTEGER, MPI_STATUS_IGNORE, ierr)
  call MPI_File_read_all(file, got, 8, MPI_INTEGER, status, ierr)
  call MPI_Get_count(status, MPI_INTEGER, count, ierr)
  call MPI_File_close(file, ierr)
  if (count /= ranks .or. got(ranks) /= ranks - 1 .or. file /= MPI_FILE_NULL) error stop 2

  call MPI_Info_create(info, ierr)
  call MPI_Info_set(info, 'colour', 'green', ierr)
  length = 3
  call MPI_Info_get_string(info, 'colour', length, text, has, ierr)
  if (text /= 'gre' .or. length /= 5) error stop 3
  call MPI_Session_init(info, MPI_ERRORS_RETURN, session, ierr)
  call MPI_Session_get_num_psets(session, info, count, ierr)
  call MPI_Session_finalize(session, ierr)
  if (count < 2) error stop 4
  if (rank == 0) print '(a, i0)', 'total ', total
  call MPI_Finalize(ierr)
end program
