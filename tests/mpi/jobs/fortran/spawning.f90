! The module mpi_f08: a spawn with arguments, and large counts.
program spawning
  use mpi_f08
  implicit none
  character(len=200) :: commands(2), words(2, 3), word
  integer(MPI_COUNT_KIND) :: one = 1, many = 3000000000_MPI_COUNT_KIND, bytes
  integer :: rank, own, total
  type(MPI_Comm) :: other
  type(MPI_Datatype) :: large

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_get_parent(other)
  own = 0
  if (other == MPI_COMM_NULL) then
    call get_command_argument(0, commands(1))
    commands(2) = commands(1)
    words = ' '
    words(1, 1) = '2'
    words(2, 1:2) = ['two words', '4        ']
    call MPI_Comm_spawn_multiple(2, commands, words, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], 0, &
                                 MPI_COMM_WORLD, other, MPI_ERRCODES_IGNORE)
  else
    if (command_argument_count() /= rank + 1) error stop 1
    call get_command_argument(rank + 1, word)
    read (word, *) own
  end if
  call MPI_Allreduce(own, total, one, MPI_INTEGER, MPI_SUM, other)
  call MPI_Comm_disconnect(other)
  call MPI_Type_contiguous(many, MPI_INTEGER, large)
  call MPI_Type_size(large, bytes)
  if (bytes /= 4 * many) error stop 2
  if (rank == 0 .and. own == 0) print '(a, i0)', 'total ', total
  call MPI_Finalize()
end program
