/*
 * windows [hang]: three ranks use a window in each kind of epoch, and then a file.
 * `hang`: they stop with a lock, an epoch and accesses open.
 */
#include <mpi.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static int rank, cells[64], mine[16], got[16];
static MPI_Win window;

static MPI_Group group_of(int first, int count)
{
	MPI_Group all, some;

	MPI_Comm_group(WORLD, &all);
	MPI_Group_incl(all, count, (int[]){ first, first + 1 }, &some);
	return some;
}

static void fence(void)
{
	MPI_Win_fence(0, window);
	if (rank == 0)
		MPI_Put(mine, 4, MPI_INT, 1, 2, 4, MPI_INT, window);
	if (rank == 1)
		MPI_Get(got, 2, MPI_INT, 2, 0, 2, MPI_INT, window);
	MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

static void post_and_start(void)
{
	if (rank == 0) {
		MPI_Win_post(group_of(1, 2), 0, window);
		MPI_Win_wait(window);
		return;
	}
	MPI_Win_start(group_of(0, 1), 0, window);
	MPI_Accumulate(mine, 3, MPI_INT, 0, 0, 3, MPI_INT, MPI_SUM, window);
	MPI_Win_complete(window);
}

static void lock(void)
{
	MPI_Request request;

	if (rank == 2) {
		MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
		MPI_Fetch_and_op(mine, got, MPI_INT, 0, 8, MPI_SUM, window);
		MPI_Win_unlock(0, window);
	}
	MPI_Barrier(WORLD);
	if (rank == 1) {
		MPI_Win_lock_all(0, window);
		MPI_Rput(mine, 5, MPI_INT, 2, 8, 5, MPI_INT, window, &request);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
		MPI_Win_unlock_all(window);
	}
}

static void hang(void)
{
	if (rank == 0)
		MPI_Win_post(group_of(1, 2), 0, window);
	if (rank == 1) {
		MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, window);
		MPI_Put(mine, 1, MPI_INT, 2, 0, 1, MPI_INT, window);
		MPI_Win_flush(2, window);
		MPI_Get(got, 2, MPI_INT, 2, 4, 2, MPI_INT, window);
	}
	MPI_Recv(got + 8, 1, MPI_INT, (rank + 1) % 3, 0, WORLD, MPI_STATUS_IGNORE);
}

static void use_file(void)
{
	MPI_Offset own = (MPI_Offset)rank * 64;
	MPI_Request request;
	MPI_File file;

	MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
	MPI_File_write_at_all(file, own, mine, 8, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_read_at_all_begin(file, own, got, 2, MPI_INT);
	MPI_File_read_at_all_end(file, got, MPI_STATUS_IGNORE);
	MPI_File_iwrite_at_all(file, own, mine, 1, MPI_INT, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	if (rank == 0)
		MPI_File_read_at(file, 0, got, 3, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_close(&file);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Win_create(cells, sizeof(cells), sizeof(int), MPI_INFO_NULL, WORLD, &window);
	fence();
	post_and_start();
	MPI_Barrier(WORLD);
	lock();
	MPI_Barrier(WORLD);
	if (!strcmp(mode, "hang"))
		hang();
	MPI_Win_free(&window);
	use_file();
	return MPI_Finalize();
}
