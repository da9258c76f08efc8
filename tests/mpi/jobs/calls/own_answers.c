/* What MPICH 4.0 lacks, or leaves unchecked. */
#include "tests/mpi/jobs/calls/calls.h"

static void check_hints(void)
{
	MPI_Info given, in_use;
	MPI_Comm comm;
	char value[8];
	int has;

	MPI_Info_create(&given);
	MPI_Info_set(given, "colour", "green");
	MPI_Info_set(given, "mpi_assert_no_any_tag", "true");
	MPI_Comm_dup_with_info(WORLD, given, &comm);
	MPI_Comm_get_info(comm, &in_use);
	MPI_Info_get_string(in_use, "colour", &(int){ sizeof(value) }, value, &has);
	CHECK(!has);
	MPI_Info_get_string(in_use, "mpi_assert_no_any_tag", &(int){ sizeof(value) }, value, &has);
	CHECK(has && !strcmp(value, "true"));
	MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
	CHECK(class_of(MPI_Iprobe(0, MPI_ANY_TAG, comm, &has, MPI_STATUS_IGNORE)) == MPI_ERR_TAG);
	MPI_Comm_free(&comm);
	MPI_Info_free(&in_use);
	MPI_Info_free(&given);
}

static void check_ranges(void)
{
	int cells[4];
	MPI_Aint address;
	MPI_Win win;

	MPI_Win_create(cells, sizeof(cells), sizeof(int), MPI_INFO_NULL, WORLD, &win);
	MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
	MPI_Win_lock_all(0, win);
	CHECK(class_of(MPI_Get(cells, 2, MPI_INT, 0, 3, 2, MPI_INT, win)) == MPI_ERR_RMA_RANGE);
	CHECK(class_of(MPI_Win_free(&win)) == MPI_ERR_RMA_SYNC);
	MPI_Win_unlock_all(win);
	MPI_Win_lock(MPI_LOCK_SHARED, MPI_PROC_NULL, 0, win);
	CHECK(!MPI_Win_flush_all(win) && !MPI_Win_unlock(MPI_PROC_NULL, win));
	MPI_Win_free(&win);
	MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
	MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
	MPI_Win_attach(win, cells, sizeof(cells));
	CHECK(class_of(MPI_Win_attach(win, cells + 1, 1)) == MPI_ERR_RMA_ATTACH);
	MPI_Get_address(cells + 4, &address);
	MPI_Bcast(&address, 1, MPI_AINT, 0, WORLD);
	MPI_Win_lock_all(0, win);
	CHECK(class_of(MPI_Get(&(int){ 0 }, 1, MPI_INT, 0, address, 1, MPI_INT, win)) ==
	      MPI_ERR_RMA_RANGE);
	MPI_Win_unlock_all(win);
	MPI_Win_free(&win);
}

static int as_byte(void *user, MPI_Datatype type, int count, void *file, MPI_Offset at, void *state)
{
	for (int i = 0; i < count; i++)
		((char *)file)[i] = (char)((long *)user)[at + i];
	return MPI_SUCCESS;
}

static int one_byte(MPI_Datatype type, MPI_Aint *extent, void *state)
{
	*extent = 1;
	return MPI_SUCCESS;
}

/* Writes two longs, one long apart, and compares the file's bytes. */
static void check_datarep(const char *datarep, const char *expected, int bytes)
{
	MPI_Datatype apart;
	MPI_Offset size;
	MPI_File file;
	char got[16];

	MPI_Type_vector(2, 1, 2, MPI_LONG, &apart);
	MPI_Type_commit(&apart);
	CHECK(!MPI_File_open(WORLD, "converted",
			     MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
			     MPI_INFO_NULL, &file));
	CHECK(!MPI_File_set_view(file, 0, MPI_LONG, apart, datarep, MPI_INFO_NULL));
	CHECK(!MPI_File_write_all(file, (long[]){ 1, 2 }, rank_in(WORLD) ? 0 : 2, MPI_LONG,
				  MPI_STATUS_IGNORE));
	MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
	MPI_File_get_size(file, &size);
	MPI_File_read(file, got, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
	CHECK(size == bytes && !memcmp(got, expected, (size_t)bytes));
	MPI_File_close(&file);
	MPI_Type_free(&apart);
}

static void check_short_read(void)
{
	long got[4] = { 0 };
	MPI_Datatype four;
	MPI_Status status;
	MPI_File file;
	int elements;

	MPI_Type_contiguous(4, MPI_LONG, &four);
	MPI_Type_commit(&four);
	MPI_File_open(WORLD, "short", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
		      MPI_INFO_NULL, &file);
	MPI_File_set_view(file, 0, MPI_LONG, MPI_LONG, "external32", MPI_INFO_NULL);
	MPI_File_write_all(file, (long[]){ 1, -2, 3 }, 3, MPI_LONG, MPI_STATUS_IGNORE);
	MPI_File_read_at(file, 0, got, 1, four, &status);
	MPI_Get_elements(&status, four, &elements);
	CHECK(elements == 3 && got[1] == -2 && got[2] == 3 && !got[3]);
	MPI_File_close(&file);
	MPI_Type_free(&four);
}

/* Both requests are freed, so only the disconnect says that the message is there. */
static void check_disconnect(void)
{
	static int out[1 << 18], in[COUNT(out)];
	int rank = rank_in(WORLD), size = size_of(WORLD);
	MPI_Request request;
	MPI_Comm comm;

	out[COUNT(out) - 1] = 1;
	MPI_Comm_dup(WORLD, &comm);
	MPI_Irecv(in, COUNT(in), MPI_INT, (rank + size - 1) % size, 0, comm, &request);
	MPI_Request_free(&request);
	MPI_Isend(out, COUNT(out), MPI_INT, (rank + 1) % size, 0, comm, &request);
	MPI_Request_free(&request);
	MPI_Comm_disconnect(&comm);
	CHECK(in[COUNT(in) - 1] == 1);
}

/* The other ranks' calls succeed. */
static void check_failure_of_one(void)
{
	MPI_File file;

	CHECK(!MPI_File_open(WORLD, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
	CHECK(class_of(MPI_File_write_all(file, "x", !rank_in(WORLD), MPI_CHAR,
					  MPI_STATUS_IGNORE)) ==
	      (rank_in(WORLD) ? MPI_SUCCESS : MPI_ERR_NO_SPACE));
	CHECK(class_of(MPI_File_write_at_all(file, rank_in(WORLD) ? 0 : -4, "", 0, MPI_CHAR,
					     MPI_STATUS_IGNORE)) ==
	      (rank_in(WORLD) ? MPI_SUCCESS : MPI_ERR_ARG));
	MPI_File_close(&file);
}

#if defined(VERBSCOPE_MPI) || MPI_VERSION > 4
static void check_mpi_4_1(void)
{
	static int out[1 << 16], in[COUNT(out)];
	int rank = rank_in(WORLD), is_done, index, size, tag;
	MPI_Request requests[2];
	MPI_Datatype pair;
	MPI_Status status;
	void *buffer;

	MPI_Comm_attach_buffer(WORLD, MPI_BUFFER_AUTOMATIC, 0);
	MPI_Bsend(out, COUNT(out), MPI_INT, rank, 4, WORLD);
	MPI_Comm_iflush_buffer(WORLD, &requests[0]);
	MPI_Request_get_status_all(1, requests, &is_done, MPI_STATUSES_IGNORE);
	CHECK(!is_done);
	MPI_Irecv(in, COUNT(in), MPI_INT, rank, 4, WORLD, &requests[1]);
	MPI_Request_get_status_any(1, &requests[1], &index, &is_done, &status);
	MPI_Status_get_tag(&status, &tag);
	CHECK(is_done && !index && tag == 4 && requests[1] != MPI_REQUEST_NULL);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	MPI_Comm_detach_buffer(WORLD, &buffer, &size);
	CHECK(buffer == MPI_BUFFER_AUTOMATIC);
	MPI_Type_get_value_index(MPI_SHORT, MPI_INT, &pair);
	CHECK(MPI_Type_fromint(MPI_Type_toint(pair)) == MPI_SHORT_INT);
}
#endif

void check_own_answers(void)
{
	check_hints();
	check_ranges();
	check_datarep("external32", "\0\0\0\1\0\0\0\0\0\0\0\2", 12);
	CHECK(!MPI_Register_datarep("bytes", MPI_CONVERSION_FN_NULL, as_byte, one_byte, NULL));
	check_datarep("bytes", "\1\0\2", 3);
	check_short_read();
	check_failure_of_one();
	check_disconnect();
#if defined(VERBSCOPE_MPI) || MPI_VERSION > 4
	check_mpi_4_1();
#endif
}
