/* The memory of shared windows: a System V segment, which goes with its last process. */
#include "base/mixing.h"
#include "transport/mpi/library.h"

#include <sys/shm.h>
#include <unistd.h>

struct share {
	uint64_t host;
	MPI_Aint bytes;
};

static int attach(struct vs_win *win, int id, size_t bytes)
{
	void *segment = id < 0 ? (void *)-1 : shmat(id, NULL, 0);

	if (segment == (void *)-1)
		return vs_fail(MPI_ERR_NO_MEM, "cannot have %zu bytes of shared memory: %m", bytes);
	win->segment = segment;
	return MPI_SUCCESS;
}

static int map_segment(struct vs_win *win, size_t bytes)
{
	int id = -1, error = MPI_SUCCESS;

	if (!win->comm->rank) {
		id = shmget(IPC_PRIVATE, bytes, IPC_CREAT | SHM_R | SHM_W);
		error = attach(win, id, bytes);
		/* Linux lets others attach it all the same. */
		shmctl(id, IPC_RMID, NULL);
	}
	vs_broadcast(win->comm, &id, sizeof(id), 0);
	return win->comm->rank && id >= 0 ? attach(win, id, bytes) : error;
}

int vs_share_memory(struct vs_win *win, bool may_leave_gaps)
{
	int size = win->comm->group->size, error = MPI_SUCCESS;
	struct share own = { 0, may_leave_gaps ? roundup(win->size, getpagesize()) : win->size };
	struct share *all = vs_new((size_t)size, sizeof(*all));
	char host[MPI_MAX_PROCESSOR_NAME];
	size_t total = 0;

	vs_mpi_get_processor_name(host, NULL);
	own.host = vs_mix_text(host, strlen(host));
	vs_gather_from_all(win->comm, &own, all, sizeof(own));
	for (int rank = 0; rank < size; total += (size_t)all[rank++].bytes)
		if (all[rank].host != all->host && !error)
			error = vs_fail(MPI_ERR_RMA_SHARED, "ranks 0 and %d are on different hosts",
					rank);
	if (!error && total)
		error = map_segment(win, total);
	total = 0;
	for (int rank = 0; rank < size && win->segment; total += (size_t)all[rank++].bytes)
		if (all[rank].bytes || !may_leave_gaps)
			win->members[rank].shared = (char *)win->segment + total;
	win->base = win->members[win->comm->rank].shared;
	free(all);
	/* Without the segment there is nothing to register. */
	return vs_agree(win->comm, error);
}

void vs_unshare_memory(struct vs_win *win)
{
	if (win->segment)
		shmdt(win->segment);
}

/* Of another kind of window, only our own memory can be reached. */
int vs_mpi_win_shared_query(struct vs_win *win, int rank, MPI_Aint *size, MPI_Aint *unit,
			    void *base)
{
	int error = vs_check_member(win, rank);
	const struct vs_member *member = win->members;

	if (error || win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
		return error ?: vs_fail(MPI_ERR_RMA_FLAVOR, "the window is dynamic");
	if (rank != MPI_PROC_NULL)
		member += rank;
	while (rank == MPI_PROC_NULL && !member->offer.memory.bytes &&
	       member < &win->members[win->comm->group->size - 1])
		member++;
	*(void **)base = member == &win->members[win->comm->rank] ? win->base : member->shared;
	*size = *(void **)base ? (MPI_Aint)member->offer.memory.bytes : 0;
	*unit = member->offer.unit;
	return MPI_SUCCESS;
}
