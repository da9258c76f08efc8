/*
 * Sums on 2 ranks, with the system's own MPICH and UCX. The program and both libraries are right;
 * the start-up code that is linked with them is not.
 *
 * That code stands for a site's patch that hands rank 0 its peer's QP number in the wrong byte
 * order. It sits between UCX and rdma-core, whether UCX connects by verbs or by DEVX.
 */
#include <dlfcn.h>
#include <infiniband/mlx5dv.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define INIT2RTR_QP 0x503
#define QPN_WORD 2
#define REMOTE_QPN_WORD 11

static uint32_t garbled(uint32_t own, uint32_t peer)
{
	const char *rank = getenv("PMI_RANK") ?: getenv("PMIX_RANK");

	if (!rank || strcmp(rank, "0") != 0 || peer == own)
		return peer;
	return htobe16((uint16_t)peer); /* The bug. */
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	__typeof__(ibv_modify_qp) *modify_qp = dlsym(RTLD_NEXT, "ibv_modify_qp");

	if (attr_mask & IBV_QP_DEST_QPN)
		attr->dest_qp_num = garbled(qp->qp_num, attr->dest_qp_num);
	return modify_qp(qp, attr, attr_mask);
}

int mlx5dv_devx_obj_modify(struct mlx5dv_devx_obj *obj, const void *in, size_t inlen, void *out,
			   size_t outlen)
{
	__typeof__(mlx5dv_devx_obj_modify) *modify = dlsym(RTLD_NEXT, "mlx5dv_devx_obj_modify");
	__be32 command[inlen / sizeof(__be32)];

	memcpy(command, in, sizeof(command));
	if (be32toh(*command) >> 16 == INIT2RTR_QP)
		command[REMOTE_QPN_WORD] = htobe32(
			garbled(be32toh(command[QPN_WORD]), be32toh(command[REMOTE_QPN_WORD])));
	return modify(obj, command, sizeof(command), out, outlen);
}

int main(int argc, char **argv)
{
	int rank, terms = 1000, sum;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);

	dprintf(1, "rank %d calls MPI_Bcast\n", rank);
	MPI_Bcast(&terms, 1, MPI_INT, 0, MPI_COMM_WORLD);
	dprintf(1, "rank %d has returned from MPI_Bcast\n", rank);

	MPI_Reduce(&terms, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
	if (rank == 0)
		printf("the sum is %d\n", sum);
	return MPI_Finalize();
}
