/*
 * A shim, linked into a job. Just before MPI_Bcast it takes rank 0's connected QPs through RESET,
 * INIT, RTR and RTS again, with the library's own attributes but for a wrong dest_qp_num.
 *
 * It reports on stderr what it did and who returned, so that tests need not take the trace's word.
 */
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_QPS = 16, WRONG_BY = 1000, ACK_WAIT_US = 300000 };

static struct connection {
	struct ibv_qp *qp;
	/* By the state that they led to. */
	struct ibv_qp_attr attrs[IBV_QPS_RTS + 1];
	int masks[IBV_QPS_RTS + 1];
} connections[MAX_QPS];

static int next_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	__typeof__(ibv_modify_qp) *next = dlsym(RTLD_NEXT, "ibv_modify_qp");

	return next(qp, attr, mask);
}

static struct connection *connection_of(struct ibv_qp *qp)
{
	for (int i = 0; i < MAX_QPS; i++)
		if (!connections[i].qp || connections[i].qp == qp)
			return &connections[i];
	abort();
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	if (qp->qp_type == IBV_QPT_RC && mask & IBV_QP_STATE && attr->qp_state <= IBV_QPS_RTS) {
		struct connection *connection = connection_of(qp);

		connection->qp = qp;
		connection->attrs[attr->qp_state] = *attr;
		connection->masks[attr->qp_state] = mask;
	}
	return next_modify_qp(qp, attr, mask);
}

/* Libraries also connect a process to itself. Another host may use the same QP numbers. */
static bool leads_elsewhere(const struct connection *connection)
{
	const struct ibv_ah_attr *address = &connection->attrs[IBV_QPS_RTR].ah_attr;
	union ibv_gid own;

	if (!connection->masks[IBV_QPS_RTS])
		return false;
	if (address->is_global &&
	    !ibv_query_gid(connection->qp->context, address->port_num, address->grh.sgid_index,
			   &own) &&
	    memcmp(own.raw, address->grh.dgid.raw, sizeof(own.raw)) != 0)
		return true;
	for (int i = 0; i < MAX_QPS; i++)
		if (connections[i].masks[IBV_QPS_RTS] &&
		    connections[i].qp->qp_num == connection->attrs[IBV_QPS_RTR].dest_qp_num)
			return false;
	return true;
}

static void repoint(struct connection *connection)
{
	uint32_t *peer = &connection->attrs[IBV_QPS_RTR].dest_qp_num;

	fprintf(stderr, "shim: QP %#x pointed at %#x instead of %#x\n", connection->qp->qp_num,
		*peer + WRONG_BY, *peer);
	*peer += WRONG_BY;
	connection->masks[IBV_QPS_RESET] = IBV_QP_STATE;
	for (int state = IBV_QPS_RESET; state <= IBV_QPS_RTS; state++)
		if (next_modify_qp(connection->qp, &connection->attrs[state],
				   connection->masks[state]))
			abort();
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
	int rank;

	PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
	/* Lets the device acknowledge the last message, so that only the broadcast is lost. */
	usleep(ACK_WAIT_US);
	for (int i = 0; rank == 0 && i < MAX_QPS; i++)
		if (leads_elsewhere(&connections[i]))
			repoint(&connections[i]);

	int result = PMPI_Bcast(buffer, count, type, root, comm);

	fprintf(stderr, "shim: rank %d returned\n", rank);
	return result;
}
