/* Cancelled, persistent, ready, synchronous and generalized requests. */
#include "tests/mpi/jobs/calls/calls.h"

static void check_cancel(void)
{
	int number, is_cancelled;
	MPI_Request request;
	MPI_Status status;

	MPI_Irecv(&number, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &request);
	MPI_Cancel(&request);
	MPI_Wait(&request, &status);
	MPI_Test_cancelled(&status, &is_cancelled);
	CHECK(is_cancelled);
}

static void check_persistent(int left, int right)
{
	MPI_Request requests[2];
	MPI_Status statuses[2];
	int out, in;

	MPI_Recv_init(&in, 1, MPI_INT, left, 2, WORLD, &requests[0]);
	MPI_Rsend_init(&out, 1, MPI_INT, right, 2, WORLD, &requests[1]);
	for (int round = 0; round < 3; round++) {
		out = 10 * rank_in(WORLD) + round;
		MPI_Start(&requests[0]);
		MPI_Barrier(WORLD);
		MPI_Start(&requests[1]);
		MPI_Waitall(2, requests, statuses);
		CHECK(in == 10 * left + round && statuses[0].MPI_SOURCE == left);
	}
	MPI_Request_free(&requests[0]);
	MPI_Request_free(&requests[1]);
}

static void check_synchronous(int left, int right)
{
	int out = rank_in(WORLD), in, is_done, count;
	MPI_Request request;
	MPI_Status status;

	MPI_Issend(&out, 1, MPI_INT, right, 3, WORLD, &request);
	MPI_Probe(left, MPI_ANY_TAG, WORLD, &status);
	MPI_Get_count(&status, MPI_INT, &count);
	MPI_Barrier(WORLD);
	MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
	CHECK(!is_done && status.MPI_TAG == 3 && count == 1);
	MPI_Barrier(WORLD);
	MPI_Recv(&in, 1, MPI_INT, left, 3, WORLD, MPI_STATUS_IGNORE);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Sendrecv_replace(&in, 1, MPI_INT, left, 4, right, 4, WORLD, MPI_STATUS_IGNORE);
	CHECK(in == out);
}

static int query(void *state, MPI_Status *status)
{
	status->MPI_TAG = 5;
	return MPI_Status_set_cancelled(status, false);
}

static int release(void *is_released)
{
	*(bool *)is_released = true;
	return MPI_SUCCESS;
}

static int cancel(void *state, int is_complete)
{
	return MPI_SUCCESS;
}

static void check_generalized(void)
{
	bool is_released = false;
	MPI_Request request;
	MPI_Status status;
	int is_done;

	MPI_Grequest_start(query, release, cancel, &is_released, &request);
	MPI_Test(&request, &is_done, &status);
	CHECK(!is_done);
	MPI_Grequest_complete(request);
	MPI_Wait(&request, &status);
	CHECK(is_released && status.MPI_TAG == 5);
}

void check_requests(void)
{
	int size = size_of(WORLD), right = (rank_in(WORLD) + 1) % size;
	int left = (rank_in(WORLD) + size - 1) % size;

	check_cancel();
	check_persistent(left, right);
	check_synchronous(left, right);
	check_generalized();
}
