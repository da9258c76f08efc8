/*
 * Computes pi on 2 ranks. The program is right; the start-up code that is linked with it is not.
 *
 * That code stands for a launcher that was ported to a new system, and that hands rank 0 its peer's
 * QP number in the wrong byte order. It sits between the MPI library and verbs.
 */
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <mpi.h>
#include <stdio.h>

static int rank = -1;

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	__typeof__(ibv_modify_qp) *modify_qp = dlsym(RTLD_NEXT, "ibv_modify_qp");

	if (rank == 0 && attr_mask & IBV_QP_DEST_QPN)
		attr->dest_qp_num = htobe16(attr->dest_qp_num); /* The bug. */
	return modify_qp(qp, attr, attr_mask);
}

int main(int argc, char **argv)
{
	int ranks, intervals = 1000;
	double part = 0, pi;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);

	dprintf(1, "rank %d calls MPI_Bcast\n", rank);
	MPI_Bcast(&intervals, 1, MPI_INT, 0, MPI_COMM_WORLD);
	dprintf(1, "rank %d has returned from MPI_Bcast\n", rank);

	for (int i = rank; i < intervals; i += ranks) {
		double x = (i + 0.5) / intervals;

		part += 4 / (1 + x * x) / intervals;
	}
	MPI_Reduce(&part, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
	if (rank == 0)
		printf("pi is about %.6f\n", pi);
	return MPI_Finalize();
}
