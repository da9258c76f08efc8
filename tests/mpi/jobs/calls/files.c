#include "tests/mpi/jobs/calls/calls.h"

#include <unistd.h>

#define NEW_FILE (MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE)

static int count_in(const MPI_Status *status, MPI_Datatype type)
{
	int count;

	MPI_Get_count(status, type, &count);
	return count;
}

static void check_refusals(void)
{
	MPI_File file;

	CHECK(class_of(MPI_File_open(WORLD, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file)) ==
	      MPI_ERR_NO_SUCH_FILE);
	CHECK(class_of(MPI_File_open(WORLD, "absent", MPI_MODE_RDONLY | MPI_MODE_CREATE,
				     MPI_INFO_NULL, &file)) == MPI_ERR_AMODE);
	CHECK(class_of(MPI_File_delete("absent", MPI_INFO_NULL)) == MPI_ERR_NO_SUCH_FILE);
	CHECK(!MPI_File_open(WORLD, "a name",
			     MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE,
			     MPI_INFO_NULL, &file));
	CHECK(class_of(MPI_File_read(file, &(int){ 0 }, 1, MPI_INT, MPI_STATUS_IGNORE)) ==
	      MPI_ERR_ACCESS);
	CHECK(class_of(MPI_File_seek(file, -1, MPI_SEEK_SET)) == MPI_ERR_ARG);
	CHECK(class_of(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "unheard of", MPI_INFO_NULL)) ==
	      MPI_ERR_UNSUPPORTED_DATAREP);
	MPI_File_close(&file);
	MPI_Barrier(WORLD);
	CHECK(file == MPI_FILE_NULL && access("a name", F_OK));
}

/* First the ranks in order, and then once more in any. */
static void check_shared_pointer(void)
{
	int rank = rank_in(WORLD), size = size_of(WORLD), all[64], sum = 0;
	MPI_Request request;
	MPI_Offset position;
	MPI_Status status;
	MPI_File file;

	CHECK(!MPI_File_open(WORLD, "shared", NEW_FILE, MPI_INFO_NULL, &file));
	MPI_File_set_view(file, 3, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
	MPI_File_set_atomicity(file, true);
	MPI_File_write_ordered_begin(file, &rank, 1, MPI_INT);
	MPI_File_write_ordered_end(file, &rank, &status);
	CHECK(count_in(&status, MPI_INT) == 1);
	MPI_Barrier(WORLD);
	MPI_File_iwrite_shared(file, &rank, 1, MPI_INT, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Barrier(WORLD);
	MPI_File_get_position_shared(file, &position);
	CHECK(position == 2 * size);
	/* A collective need not wait for anyone: MPICH's first rank would move the pointer at once.
	 */
	MPI_Barrier(WORLD);
	MPI_File_read_at(file, 0, all, COUNT(all), MPI_INT, &status);
	CHECK(count_in(&status, MPI_INT) == 2 * size);
	for (int i = 0; i < size; sum += all[size + i++])
		CHECK(all[i] == i);
	CHECK(sum == size * (size - 1) / 2);
	MPI_File_seek_shared(file, -2 * size, MPI_SEEK_END);
	MPI_File_read_ordered(file, all, 1, MPI_INT, &status);
	CHECK(*all == rank);
	MPI_File_close(&file);
}

/* Two ints of every three, from byte 10 on. */
static void check_view(void)
{
	MPI_Datatype two, tile;
	MPI_Offset offset;
	MPI_File file;

	MPI_Type_contiguous(2, MPI_INT, &two);
	MPI_Type_create_resized(two, 0, 3 * sizeof(int), &tile);
	MPI_Type_commit(&tile);
	CHECK(!MPI_File_open(WORLD, "view", NEW_FILE, MPI_INFO_NULL, &file));
	MPI_File_set_size(file, 38);
	MPI_File_set_view(file, 10, MPI_INT, tile, "native", MPI_INFO_NULL);
	MPI_File_get_byte_offset(file, 3, &offset);
	CHECK(offset == 26);
	MPI_File_seek(file, 0, MPI_SEEK_END);
	MPI_File_get_position(file, &offset);
	CHECK(offset == 5);
	MPI_File_close(&file);
	MPI_Type_free(&tile);
	MPI_Type_free(&two);
}

void check_files(void)
{
	check_refusals();
	check_shared_pointer();
	check_view();
}
