! Each rank spawns a worker of its own, at the same time, and gives it a task with its own tag.
! ranks: 2
! spawns: 2
! on: openmpi bundled
! expect: healthy
program workers
  use mpi
  implicit none
  integer :: other, rank, task, error, status(MPI_STATUS_SIZE)
  character(len=1024) :: command

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_get_parent(other, error)
  if (other == MPI_COMM_NULL) then
    call get_command_argument(0, command)
    call MPI_Comm_spawn(command, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, other, &
                        MPI_ERRCODES_IGNORE, error)
    call MPI_Send(rank, 1, MPI_INTEGER, 0, rank, other, error)
    call MPI_Recv(task, 1, MPI_INTEGER, 0, rank, other, status, error)
  else
    call MPI_Recv(task, 1, MPI_INTEGER, 0, MPI_ANY_TAG, other, status, error)
    call MPI_Send(task, 1, MPI_INTEGER, 0, task, other, error)
  end if
  call MPI_Comm_disconnect(other, error)
  call MPI_Finalize(error)
end program workers
