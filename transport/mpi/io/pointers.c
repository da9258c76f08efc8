/* A file's pointers: each rank's own, and the shared one, which is a counter at rank 0. */
#include "transport/mpi/library.h"

static int find_position(struct vs_file *file, MPI_Offset current, MPI_Offset offset, int whence,
			 MPI_Offset *position)
{
	MPI_Offset start = whence == MPI_SEEK_CUR ? current : 0;
	int error = vs_check_seekable(file)
			    ?: whence == MPI_SEEK_END ? vs_end_of_view(file, &start)
						      : MPI_SUCCESS;

	if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END)
		return vs_fail(MPI_ERR_ARG, "%d is not MPI_SEEK_SET, _CUR or _END", whence);
	if (!error && offset < -start)
		return vs_fail(MPI_ERR_ARG, "%ld from %ld is before the view's start", offset,
			       start);
	if (!error)
		*position = start + offset;
	return error;
}

int vs_mpi_file_seek(struct vs_file *file, MPI_Offset offset, int whence)
{
	return find_position(file, file->position, offset, whence, &file->position);
}

int vs_mpi_file_get_position(struct vs_file *file, MPI_Offset *position)
{
	*position = file->position;
	return vs_check_seekable(file);
}

int vs_mpi_file_get_position_shared(struct vs_file *file, MPI_Offset *position)
{
	*position = vs_add_to_counter(&file->shared_position, 0);
	return MPI_SUCCESS;
}

/* All ranks have met since any of them used it. */
void vs_set_shared_position(struct vs_file *file, MPI_Offset position)
{
	if (!file->comm->rank)
		__atomic_store_n(file->shared_position.own, (uint64_t)position, __ATOMIC_SEQ_CST);
	vs_meet(file->comm, VS_FILE_ACCESS);
}

int vs_mpi_file_seek_shared(struct vs_file *file, MPI_Offset offset, int whence)
{
	int error = vs_agree_on(file->comm, MPI_SUCCESS, offset, "the offset");
	MPI_Offset position = 0;

	if (!error && !file->comm->rank)
		error = find_position(file, (MPI_Offset)*file->shared_position.own, offset, whence,
				      &position);
	error = vs_agree(file->comm, error);
	if (!error)
		vs_set_shared_position(file, position);
	return error;
}

MPI_Offset vs_take_in_order(struct vs_file *file, MPI_Offset etypes)
{
	MPI_Offset *all = vs_new((size_t)file->comm->group->size, sizeof(*all)), total = 0,
		   before = 0, first = 0;

	vs_gather_from_all(file->comm, &etypes, all, sizeof(etypes));
	for (int rank = 0; rank < file->comm->group->size; total += all[rank++])
		if (rank == file->comm->rank)
			before = total;
	free(all);
	if (!file->comm->rank)
		first = vs_add_to_counter(&file->shared_position, total);
	vs_broadcast(file->comm, &first, sizeof(first), 0);
	return first + before;
}
