#include "base/log.h"
#include "replay/layers/mpi/mpi.h"

bool vs_has_entered(const struct vs_collective *collective, int member)
{
	return (int32_t)(collective->comm->entered[member] - collective->seq) >= 0;
}

struct vs_collective *vs_collective_get(struct vs_collective *collective)
{
	collective->refs++;
	return collective;
}

void vs_collective_put(struct vs_collective *collective)
{
	if (!collective || --collective->refs)
		return;
	for (int member = 0; member < collective->comm->size; member++) {
		free(collective->parts[member].send_sizes);
		free(collective->parts[member].recv_sizes);
	}
	vs_comm_put(collective->comm);
	free(collective);
}

static struct vs_collective *open_collective(struct vs_job *job, struct vs_comm *comm, uint32_t seq)
{
	struct vs_collective *collective =
		vs_map_ensure(&vs_mpi_job(job)->collectives, VS_KEY(comm->id, seq),
			      sizeof(*collective) + (size_t)comm->size * sizeof(struct vs_part));

	if (collective->refs)
		return collective;
	collective->refs = 1;
	collective->comm = vs_comm_get(comm);
	collective->seq = seq;
	for (int member = 0; member < comm->size; member++)
		collective->unseen += vs_has_entered(collective, member);
	return collective;
}

static void announce(struct vs_job *job, struct vs_collective *collective)
{
	if (!collective->announced)
		VS_NOTIFY(job, collective, collective);
	collective->announced = true;
}

static void review(struct vs_job *job, struct vs_collective *collective)
{
	VS_ASSERT(collective->arrived <= collective->comm->size && collective->left >= 0);
	if (collective->arrived + collective->unseen < collective->comm->size)
		return;
	announce(job, collective);
	if (collective->left == collective->arrived)
		vs_collective_put(vs_map_take(&vs_mpi_job(job)->collectives,
					      VS_KEY(collective->comm->id, collective->seq)));
}

/* The member went through all collectives before `seq` in a gap of its trace. */
static void skip_to(struct vs_job *job, const struct vs_op *op, uint32_t seq)
{
	VS_EACH_VALUE(struct vs_collective, open, vs_mpi_job(job)->collectives) {
		if (open->comm != op->comm || vs_has_entered(open, op->self) ||
		    (int32_t)(seq - open->seq) <= 0)
			continue;
		open->unseen++;
		review(job, open);
	}
}

static int64_t *sizes(const int64_t *from, size_t length, const struct vs_comm *comm)
{
	return length == (size_t)comm->size ? vs_copy(from, length, sizeof(*from)) : NULL;
}

/* The member had entered it before a gap, and turns out to be in it still. */
static void return_to(struct vs_job *job, struct vs_op *op, uint32_t seq)
{
	struct vs_collective *collective =
		vs_map_get(&vs_mpi_job(job)->collectives, VS_KEY(op->comm->id, seq));

	if (!collective || !collective->parts[op->self].left)
		return;
	collective->parts[op->self].left = false;
	collective->left--;
	op->collective = vs_collective_get(collective);
}

void vs_read_collective_data(struct vs_op *op, const struct vs_ev_mpi_collective *entry)
{
}

void vs_enter_collective(struct vs_op *op, const struct vs_ev_mpi_collective *entry)
{
	struct vs_job *job = op->at.process->job;
	int32_t step = (int32_t)(entry->coll_seq - op->comm->entered[op->self]);
	struct vs_collective *collective;

	if (step <= 0 && op->is_restated)
		return_to(job, op, entry->coll_seq);
	if (step <= 0)
		return;
	if (step > 1)
		skip_to(job, op, entry->coll_seq);
	collective = open_collective(job, op->comm, entry->coll_seq);
	op->comm->entered[op->self] = entry->coll_seq;
	op->collective = vs_collective_get(collective);
	if (collective->parts[op->self].at.process)
		return;
	collective->parts[op->self] = (struct vs_part){
		.at = op->at,
		.invalid = op->invalid != NULL,
		.root = entry->root,
		.op = entry->op,
		.send_bytes = entry->send_bytes,
		.recv_bytes = entry->recv_bytes,
		.send_sizes = sizes(entry->send_sizes, entry->send_sizes_len, op->comm),
		.recv_sizes = sizes(entry->recv_sizes, entry->recv_sizes_len, op->comm),
	};
	collective->arrived++;
	review(job, collective);
}

void vs_leave_collective(struct vs_op *op)
{
	if (!op->collective || op->collective->parts[op->self].left)
		return;
	op->collective->parts[op->self].left = true;
	op->collective->left++;
	review(op->at.process->job, op->collective);
}

void vs_finish_collectives(struct vs_job *job)
{
	VS_EACH_VALUE(struct vs_collective, open, vs_mpi_job(job)->collectives)
		announce(job, open);
}
