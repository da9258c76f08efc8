/*
 * The start-up of a library that passes every rank's address around a ring of its own QPs. It posts
 * one receive for each rank, into a queue of fixed depth. That holds for up to 300 ranks.
 */
#include <infiniband/verbs.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEPTH = 300, ADDRESS_BYTES = 64 };

static void *needed(void *object, const char *what)
{
	if (!object) {
		perror(what);
		MPI_Abort(MPI_COMM_WORLD, 1);
		exit(1);
	}
	return object;
}

static struct ibv_qp *make_ring_qp(struct ibv_pd *pd)
{
	struct ibv_cq *cq = needed(ibv_create_cq(pd->context, 2 * DEPTH, NULL, NULL, 0), "CQ");
	struct ibv_qp_init_attr wanted = { .send_cq = cq,
					   .recv_cq = cq,
					   .cap = { DEPTH, DEPTH, 1, 1, 0 },
					   .qp_type = IBV_QPT_RC };
	struct ibv_qp *qp = needed(ibv_create_qp(pd, &wanted), "QP");

	ibv_modify_qp(qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_INIT, .port_num = 1 },
		      IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
	return qp;
}

static void start_ring(int ranks)
{
	struct ibv_device **devices = needed(ibv_get_device_list(NULL), "devices");
	struct ibv_context *context =
		needed(ibv_open_device(needed(*devices, "devices")), "device");
	struct ibv_pd *pd = needed(ibv_alloc_pd(context), "PD");
	struct ibv_qp *qp = make_ring_qp(pd);
	size_t bytes = (size_t)ranks * ADDRESS_BYTES;
	struct ibv_mr *table =
		needed(ibv_reg_mr(pd, malloc(bytes), bytes, IBV_ACCESS_LOCAL_WRITE), "MR");

	for (int i = 0; i < ranks; i++) { /* The bug: the demand grows, and the queue does not. */
		struct ibv_sge slot = { (uintptr_t)table->addr + i * ADDRESS_BYTES, ADDRESS_BYTES,
					table->lkey };
		struct ibv_recv_wr receive = { .wr_id = i, .sg_list = &slot, .num_sge = 1 },
				   *refused;

		if (ibv_post_recv(qp, &receive, &refused)) {
			fputs("Error posting recv\n", stderr);
			exit(1);
		}
	}
}

int main(int argc, char **argv)
{
	int rank, ranks;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	start_ring(ranks);
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank == 0)
		printf("%d ranks have posted their receives\n", ranks);
	return MPI_Finalize();
}
