/*
 * An all-to-all, with VERBSCOPE_MPI_CONNECT=cm. The layer that is linked with it means to keep a
 * rank from having two connections to one peer. So it turns down a request from a peer that it has
 * dialled itself, and when two dial at once, that leaves them with none.
 */
#include <dlfcn.h>
#include <mpi.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK = 1024 };

static bool *has_dialled;

/* The bundled MPI's private data begins with its own rank and the peer's. */
static int peer_of(const struct rdma_conn_param *conn_param)
{
	return ((const int *)conn_param->private_data)[1];
}

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *conn_param)
{
	__typeof__(rdma_connect) *dial = dlsym(RTLD_NEXT, "rdma_connect");

	has_dialled[peer_of(conn_param)] = true;
	return dial(id, conn_param);
}

int rdma_accept(struct rdma_cm_id *id, struct rdma_conn_param *conn_param)
{
	__typeof__(rdma_accept) *answer = dlsym(RTLD_NEXT, "rdma_accept");

	if (has_dialled[peer_of(conn_param)]) /* The bug: the peer does the same. */
		return rdma_reject(id, conn_param->private_data, conn_param->private_data_len);
	return answer(id, conn_param);
}

int main(int argc, char **argv)
{
	int rank, ranks;
	char *blocks;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	has_dialled = calloc(ranks, sizeof(*has_dialled));
	blocks = calloc(ranks, BLOCK);

	MPI_Alltoall(MPI_IN_PLACE, 0, MPI_BYTE, blocks, BLOCK, MPI_BYTE, MPI_COMM_WORLD);
	if (rank == 0)
		printf("%d ranks have exchanged their blocks\n", ranks);
	free(blocks);
	return MPI_Finalize();
}
