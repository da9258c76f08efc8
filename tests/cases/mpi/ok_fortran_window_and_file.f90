! Rows go through a derived type, a window and a file.
! ranks: 2
! on: mpich openmpi bundled
! expect: healthy
program rows
  use mpi
  implicit none
  integer, parameter :: mode = MPI_MODE_CREATE + MPI_MODE_WRONLY + MPI_MODE_DELETE_ON_CLOSE
  integer :: rank, error, row, window, file, requests(2)
  double precision :: grid(4, 4) = 0, line(4) = 1

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Type_vector(4, 1, 4, MPI_DOUBLE_PRECISION, row, error)
  call MPI_Type_commit(row, error)
  call MPI_Irecv(grid(1, 1), 1, row, 1 - rank, 0, MPI_COMM_WORLD, requests(1), error)
  call MPI_Irecv(grid(2, 1), 1, row, 1 - rank, 0, MPI_COMM_WORLD, requests(2), error)
  call MPI_Send(line, 4, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, error)
  call MPI_Send(line, 4, MPI_REAL8, 1 - rank, 0, MPI_COMM_WORLD, error)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)

  call MPI_Win_create(grid, 128_MPI_ADDRESS_KIND, 8, MPI_INFO_NULL, MPI_COMM_WORLD, window, error)
  call MPI_Win_fence(0, window, error)
  call MPI_Put(line, 4, MPI_DOUBLE_PRECISION, 0, int(2 + rank, MPI_ADDRESS_KIND), 1, row, &
               window, error)
  call MPI_Win_fence(0, window, error)
  call MPI_Win_free(window, error)

  call MPI_File_open(MPI_COMM_WORLD, 'rows.dat', mode, MPI_INFO_NULL, file, error)
  call MPI_File_write_at_all(file, 32_MPI_OFFSET_KIND * rank, grid, 1, row, MPI_STATUS_IGNORE, error)
  call MPI_File_close(file, error)
  call MPI_Finalize(error)
end program
