/*
 * Ranks 1 and 2 each send 512 MiB to rank 0. The layer that is linked with the program keeps pinned
 * memory under a budget, by giving up the last large region when a new one would not fit. It does
 * not ask whether a peer is still writing there.
 */
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { MIB = 1 << 20, MESSAGE = 512 * MIB, BUDGET = 100 * MIB, SENDERS = 2 };

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				unsigned access)
{
	__typeof__(ibv_reg_mr_iova2) *reg_mr = dlsym(RTLD_NEXT, "ibv_reg_mr_iova2");
	static struct ibv_mr *last;

	if (!(access & IBV_ACCESS_REMOTE_WRITE))
		return reg_mr(pd, addr, length, iova, access);
	if (last && last->length + length > BUDGET)
		ibv_dereg_mr(last); /* The bug. */
	return last = reg_mr(pd, addr, length, iova, access);
}

struct ibv_mr *(ibv_reg_mr)(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	return ibv_reg_mr_iova2(pd, addr, length, (uintptr_t)addr, access);
}

int main(int argc, char **argv)
{
	MPI_Request requests[SENDERS];
	char *data;
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	data = calloc(SENDERS, MESSAGE);

	if (rank == 0) {
		for (int i = 0; i < SENDERS; i++)
			MPI_Probe(i + 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		for (int i = 0; i < SENDERS; i++)
			MPI_Irecv(data + i * MESSAGE, MESSAGE, MPI_BYTE, i + 1, 0, MPI_COMM_WORLD,
				  &requests[i]);
		MPI_Waitall(SENDERS, requests, MPI_STATUSES_IGNORE);
		puts("both messages have arrived");
	} else if (rank <= SENDERS) {
		MPI_Send(data, MESSAGE, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
	}
	free(data);
	return MPI_Finalize();
}
