#include "tests/mpi/jobs/calls/calls.h"

/* Two with one peer and tag match in the order of their making, whatever their starts. */
static void check_partitions(int next, int previous)
{
	int out[2][6], in[2][6], has_arrived;
	MPI_Request requests[4];

	for (int i = 0; i < 2; i++) {
		MPI_Psend_init(out[i], 3, 2, MPI_INT, next, 7, WORLD, MPI_INFO_NULL, &requests[i]);
		MPI_Precv_init(in[i], 2, 3, MPI_INT, previous, 7, WORLD, MPI_INFO_NULL,
			       &requests[2 + i]);
	}
	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < 12; i++)
			out[i / 6][i % 6] = round + i;
		MPI_Startall(4, requests);
		MPI_Pready_range(0, 2, requests[1]);
		MPI_Pready_list(2, (int[]){ 2, 0 }, requests[0]);
		MPI_Pready(1, requests[0]);
		do
			MPI_Parrived(requests[2], 1, &has_arrived);
		while (!has_arrived);
		CHECK(in[0][5] == round + 5);
		MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
		CHECK(!memcmp(in, out, sizeof(in)));
	}
	for (int i = 0; i < 4; i++)
		MPI_Request_free(&requests[i]);
}

static void check_large_counts(void)
{
	const MPI_Count many = 3L << 30;
	MPI_Count ints, addresses, large, types, size, contents[3], position = 0;
	MPI_Datatype type, old;
	int combiner, small;
	char packed[8];

	MPI_Type_vector_c(many, 2, 5, MPI_SHORT, &type);
	MPI_Type_size_c(type, &size);
	MPI_Type_size(type, &small);
	CHECK(size == 4 * many && small == MPI_UNDEFINED);
	MPI_Type_get_envelope_c(type, &ints, &addresses, &large, &types, &combiner);
	CHECK(!ints && !addresses && large == 3 && types == 1 && combiner == MPI_COMBINER_VECTOR);
	MPI_Type_get_contents_c(type, 0, 0, 3, 1, NULL, NULL, contents, &old);
	CHECK(contents[0] == many && contents[2] == 5 && old == MPI_SHORT);
	MPI_Type_free(&type);
	MPI_Type_create_subarray_c(1, &many, &(MPI_Count){ 2 }, &(MPI_Count){ 1 }, MPI_ORDER_C,
				   MPI_INT, &type);
	MPI_Type_commit(&type);
	MPI_Pack_c((int[]){ 1, 2, 3 }, 1, type, packed, sizeof(packed), &position, WORLD);
	CHECK(position == 8 && !memcmp(packed, (int[]){ 2, 3 }, sizeof(packed)));
	MPI_Type_free(&type);
}

static void check_session(void)
{
	MPI_Session session;
	MPI_Group group;
	MPI_Comm comm;
	int sum;

	MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
	MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
	MPI_Comm_create_from_group(group, "calls", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
	MPI_Allreduce(&(int){ 1 }, &sum, 1, MPI_INT, MPI_SUM, comm);
	CHECK(sum == size_of(WORLD));
	MPI_Comm_free(&comm);
	MPI_Group_free(&group);
	MPI_Session_finalize(&session);
	CHECK(session == MPI_SESSION_NULL);
}

void check_mpi_4(void)
{
	int rank = rank_in(WORLD), size = size_of(WORLD), value = rank;
	int next = (rank + 1) % size, previous = (rank + size - 1) % size;
	MPI_Request request;

	MPI_Isendrecv_replace(&value, 1, MPI_INT, next, 1, previous, 1, WORLD, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	CHECK(value == previous);
	check_partitions(next, previous);
	check_large_counts();
	check_session();
}
