/*
 * Random datatypes through a window, in each kind of epoch; and through a file's view. There
 * MPICH 4.0 misplaces bytes of some nested types, or crashes, so it moves the same data in
 * messages.
 */
#include "tests/mpi/jobs/differential/differential.h"

#include <unistd.h>

enum epoch { FENCE, PAIRS, LOCK, LOCK_ALL, EPOCHS };

static bool is_mpich(void)
{
	char version[MPI_MAX_LIBRARY_VERSION_STRING];

	MPI_Get_library_version(version, &(int){ 0 });
	return !strncmp(version, "MPICH", strlen("MPICH"));
}

static void with_neighbor(int (*call)(MPI_Group, int, MPI_Win), int rank, MPI_Win win)
{
	MPI_Group all, one;

	MPI_Win_get_group(win, &all);
	MPI_Group_incl(all, 1, &rank, &one);
	call(one, 0, win);
	MPI_Group_free(&one);
	MPI_Group_free(&all);
}

static void open_epoch(enum epoch epoch, int origin, int target, MPI_Win win)
{
	if (epoch == FENCE) {
		MPI_Win_fence(0, win);
	} else if (epoch == PAIRS) {
		with_neighbor(MPI_Win_post, origin, win);
		with_neighbor(MPI_Win_start, target, win);
	} else if (epoch == LOCK) {
		MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
	} else {
		MPI_Win_lock_all(0, win);
	}
}

static void close_epoch(enum epoch epoch, int target, MPI_Win win)
{
	if (epoch == FENCE) {
		MPI_Win_fence(0, win);
	} else if (epoch == PAIRS) {
		MPI_Win_complete(win);
		MPI_Win_wait(win);
	} else if (epoch == LOCK) {
		MPI_Win_unlock(target, win);
	} else {
		MPI_Win_unlock_all(win);
	}
}

void access_window(MPI_Comm comm)
{
	struct types types = draw_types();
	int count = draw_count(types.out, 4), size = size_of(comm), shift = draw(size),
	    puts = draw(2);
	int target = (rank_in(comm) + shift) % size, origin = (rank_in(comm) + size - shift) % size;
	struct buffer own = new_buffer(types.out, count), exposed = new_buffer(types.in, count);
	MPI_Aint disp = exposed.at - exposed.memory;
	enum epoch epoch = draw(EPOCHS);
	MPI_Win win;

	note("window %d %d", epoch, puts);
	if (disp < 0)
		return;
	if (is_mpich() && puts) {
		MPI_Sendrecv(own.at, count, types.out, target, 0, exposed.at, count, types.in,
			     origin, 0, comm, MPI_STATUS_IGNORE);
	} else if (is_mpich()) {
		MPI_Sendrecv(exposed.at, count, types.in, origin, 0, own.at, count, types.out,
			     target, 0, comm, MPI_STATUS_IGNORE);
	} else {
		MPI_Win_create(exposed.memory, (MPI_Aint)exposed.size, 1, MPI_INFO_NULL, comm,
			       &win);
		open_epoch(epoch, origin, target, win);
		if (puts)
			MPI_Put(own.at, count, types.out, target, disp, count, types.in, win);
		else
			MPI_Get(own.at, count, types.out, target, disp, count, types.in, win);
		close_epoch(epoch, target, win);
		MPI_Win_free(&win);
	}
	note_buffer(own);
	note_buffer(exposed);
}

/* The ranks' blocks take turns in the file, and each reads those of the next. */
static void view_blocks_of(int rank, int block, MPI_Comm comm, MPI_File file)
{
	MPI_Datatype bytes, turn;

	MPI_Type_contiguous(block, MPI_BYTE, &bytes);
	MPI_Type_create_resized(bytes, 0, (MPI_Aint)block * size_of(comm), &turn);
	MPI_Type_commit(&turn);
	CHECK(!MPI_File_set_view(file, 5 + (MPI_Offset)block * rank, MPI_BYTE, turn, "native",
				 MPI_INFO_NULL));
	MPI_Type_free(&turn);
	MPI_Type_free(&bytes);
}

void access_file(MPI_Comm comm)
{
	struct types types = draw_types();
	int count = draw_count(types.out, 16), block = 64 << draw(8), is_together = draw(2);
	int rank = rank_in(comm), size = size_of(comm), owner = getpid();
	struct buffer out = new_buffer(types.out, count), in = new_buffer(types.in, count);
	MPI_File file;
	char name[32];

	MPI_Bcast(&owner, 1, MPI_INT, 0, comm);
	snprintf(name, sizeof(name), "file.%d", owner);
	if (is_mpich()) {
		MPI_Sendrecv(out.at, count, types.out, (rank + size - 1) % size, 0, in.at, count,
			     types.in, (rank + 1) % size, 0, comm, MPI_STATUS_IGNORE);
	} else {
		CHECK(!MPI_File_open(comm, name,
				     MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
				     MPI_INFO_NULL, &file));
		view_blocks_of(rank, block, comm, file);
		CHECK(!MPI_File_write_all(file, out.at, count, types.out, MPI_STATUS_IGNORE));
		view_blocks_of((rank + 1) % size, block, comm, file);
		CHECK(!(is_together ? MPI_File_read_at_all : MPI_File_read_at)(
			file, 0, in.at, count, types.in, MPI_STATUS_IGNORE));
		MPI_File_close(&file);
	}
	note("file");
	note_buffer(in);
}
