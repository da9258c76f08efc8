/* An MPI job of two ranks with each kind of traffic. It prints a checksum of all that arrived. */
#include "finalize.h"

#include <mpi.h>
#include <stdio.h>

enum { LARGEST = 4 << 20, WINDOW = 1 << 16 };

static unsigned char out[LARGEST], in[LARGEST];
static unsigned long checksum;
static int rank, peer;

static void take(const unsigned char *bytes, int count)
{
	for (int at = 0; at < count; at++)
		checksum = checksum * 31 + bytes[at];
}

static void exchange(int bytes)
{
	MPI_Request request;

	MPI_Isend(out, bytes, MPI_BYTE, peer, 1, MPI_COMM_WORLD, &request);
	MPI_Recv(in, bytes, MPI_BYTE, peer, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	take(in, bytes);
}

static void probe_and_cancel(void)
{
	MPI_Request request;
	MPI_Message message;
	MPI_Datatype sparse;

	MPI_Type_vector(4096, 8, 16, MPI_BYTE, &sparse);
	MPI_Type_commit(&sparse);
	MPI_Issend(out, 1, sparse, peer, 2, MPI_COMM_WORLD, &request);
	MPI_Mprobe(peer, 2, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
	MPI_Mrecv(in, 1, sparse, &message, MPI_STATUS_IGNORE);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Type_free(&sparse);
	take(in, 4096 * 16);

	MPI_Irecv(in, 1, MPI_BYTE, peer, 3, MPI_COMM_WORLD, &request);
	MPI_Cancel(&request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void put_and_get(void)
{
	unsigned char *memory;
	MPI_Win window;

	MPI_Win_allocate(WINDOW, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
	MPI_Win_fence(0, window);
	MPI_Put(out, WINDOW, MPI_BYTE, peer, 0, WINDOW, MPI_BYTE, window);
	MPI_Win_fence(0, window);
	MPI_Get(in, WINDOW, MPI_BYTE, peer, 0, WINDOW, MPI_BYTE, window);
	MPI_Win_fence(0, window);
	take(memory, WINDOW);
	take(in, WINDOW);
	MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	peer = 1 - rank;
	for (int at = 0; at < LARGEST; at++)
		out[at] = (unsigned char)(at + at / 251 + rank);
	for (int bytes = 0; bytes <= LARGEST; bytes = bytes ? 2 * bytes : 1)
		exchange(bytes);
	probe_and_cancel();
	put_and_get();
	MPI_Allreduce(MPI_IN_PLACE, &checksum, 1, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD);
	if (!rank)
		printf("checksum %lx\n", checksum);
	finalize_together(rank);
	return 0;
}
