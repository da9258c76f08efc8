// MPI only starts the job; the program then uses verbs itself, as NCCL and GASNet do, and rank 1
// polls the wrong CQ.
// ranks: 2
// expect: missed-completion/wrong-cq 1
#include "../verbs/rig.h"

#include <mpi.h>

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	rig_open();
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp_init_attr shape = rc_shape(make_cq(16), 4, 4);
	shape.recv_cq = make_cq(16);
	struct ibv_qp *qp = make_qp(shape);
	struct endpoint mine = { qp->qp_num, first_psn(qp), port.lid, gid }, all[2];
	MPI_Allgather(&mine, sizeof mine, MPI_BYTE, all, sizeof mine, MPI_BYTE, MPI_COMM_WORLD);
	connect_qp(qp, all[1 - rank]);
	CHECK(post_recv(qp, head_of(mr, 128)));
	MPI_Barrier(MPI_COMM_WORLD);

	if (rank == 0) {
		CHECK(post_send(qp, head_of(mr, 128)));
		complete(qp->send_cq, 1);
		complete(qp->recv_cq, 1);
	} else {
		complete(qp->send_cq, 1); /* CAUSE */
		CHECK(post_send(qp, head_of(mr, 128)));
		complete(qp->send_cq, 1);
	}
	MPI_Finalize();
}
