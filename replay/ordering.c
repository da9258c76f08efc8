#include "replay/ordering.h"

#include "replay/layers/mpi/mpi.h"
#include "replay/layers/verbs/verbs.h"
#include "replay/model/hosts.h"

#include <string.h>

/* With this many halves unpaired, only a sample is kept; and never more than twice as many. */
#define MANY_HALVES ((size_t)256 * 1024)
#define SAMPLE 256

enum family { MESSAGE, COLLECTIVE, INIT, SEND };
enum role { CAUSE, EFFECT };

struct half {
	struct vs_key key;
	struct vs_clock *clock;
	int64_t time;
	enum role role;
};

static struct vs_clock *clock_of(const struct vs_process *process)
{
	return process && process->part ? process->part->clock : NULL;
}

/* The key's last part counts up. */
static void add_half(struct vs_causes *causes, struct vs_key key, enum role role,
		     const struct vs_process *process, int64_t time)
{
	struct half half = { key, clock_of(process), time, role };
	struct half *other = vs_map_take(&causes->halves, key);
	size_t count = vs_map_count(&causes->halves);

	if (other && other->role != role) {
		const struct half *cause = role == CAUSE ? &half : other;
		const struct half *effect = role == CAUSE ? other : &half;

		vs_note_cause(causes->clocks, cause->clock, cause->time, effect->clock,
			      effect->time);
	} else if (count < MANY_HALVES || key.part[3] % SAMPLE == 0) {
		struct vs_map_entry *oldest = causes->halves.entries;

		if (count >= 2 * MANY_HALVES)
			free(vs_map_take(&causes->halves,
					 ((struct half *)vs_map_next(&oldest))->key));
		vs_map_put(&causes->halves, key, vs_copy(&half, 1, sizeof(half)));
	}
	free(other);
}

/* Also where the other has not shown itself yet. */
static bool may_be_apart(const struct vs_process *process, const struct vs_process *other)
{
	return clock_of(process) != clock_of(other);
}

static uint64_t pair(int from, int to)
{
	return (uint64_t)(uint32_t)from << 32 | (uint32_t)to;
}

/* Whatever the tags, n messages cannot have been received before n were sent. */
static void note_message(struct vs_causes *causes, const struct vs_op *op, int64_t time)
{
	bool sends = op->kind == VS_SEND;

	if (op->comm && op->channel_seq && op->peer >= 0 &&
	    may_be_apart(op->at.process, vs_member(op->comm, op->peer)))
		add_half(causes,
			 VS_KEY(MESSAGE, op->comm->id,
				sends ? pair(op->self, op->peer) : pair(op->peer, op->self),
				op->channel_seq),
			 sends ? CAUSE : EFFECT, op->at.process, time);
}

/* No member returns before all have entered. Only the pairs with the first member are used. */
struct meeting {
	enum family family;
	uint64_t id, turn;
	int self;
	const struct vs_process *process;
	int64_t entered, returned;
};

static void meet(struct vs_causes *causes, const struct meeting *at, int member,
		 const struct vs_process *other)
{
	if (member == at->self || !may_be_apart(at->process, other))
		return;
	add_half(causes, VS_KEY(at->family, at->id, pair(at->self, member), at->turn), CAUSE,
		 at->process, at->entered);
	add_half(causes, VS_KEY(at->family, at->id, pair(member, at->self), at->turn), EFFECT,
		 at->process, at->returned);
}

static bool synchronizes(const struct vs_op *op)
{
	uint16_t function = op->at.function;

	return function == VS_MPI_Barrier ||
	       ((function == VS_MPI_Allreduce || function == VS_MPI_Allgather ||
		 function == VS_MPI_Alltoall) &&
		op->collective->parts[op->self].send_bytes > 0);
}

static void op_done(void *causes, struct vs_op *op, const struct vs_mark *in)
{
	if (op->error || op->kind == VS_SEND)
		return;
	if (op->kind != VS_COLLECTIVE) {
		note_message(causes, op, in->time);
	} else if (op->collective && synchronizes(op) && op->comm->first_group == op->comm->size) {
		struct meeting meeting = {
			COLLECTIVE, op->comm->id, pair(op->at.function, (int)op->collective->seq),
			op->self,   in->process,  op->at.time,
			in->time
		};

		for (int member = 0; member < (op->self ? 1 : op->comm->size); member++)
			meet(causes, &meeting, member, vs_member(op->comm, member));
	}
}

static void note_init(struct vs_causes *causes, const struct vs_process *process)
{
	const struct vs_mpi_process *mpi = process->mpi;
	struct meeting meeting = { INIT,	   (uintptr_t)mpi->world, 0, mpi->rank, process,
				   mpi->init.time, mpi->initialized.time };

	for (int rank = 0;
	     mpi->world && !vs_has_gaps(process) && rank < (mpi->rank ? 1 : mpi->world->size);
	     rank++)
		meet(causes, &meeting, rank, mpi->world->ranks[rank]);
}

/* QP numbers repeat from host to host, so an end is known by its address too. */
static uint64_t end_key(const struct vs_address *address, const char *gid, uint16_t lid,
			uint32_t qpn)
{
	return (address->is_global ? vs_digest(gid, strlen(gid)) : (uint64_t)lid << 32) + qpn;
}

static void note_transfer(struct vs_causes *causes, const struct vs_qp *qp, enum role role,
			  const struct vs_mark *at)
{
	const struct vs_connection *connection = qp ? qp->connection : NULL;
	uint64_t here, there;

	if (!connection || !connection->has_attributes || !connection->port ||
	    vs_has_gaps(at->process) || qp->connections.len > 1)
		return;
	here = end_key(&connection->address, connection->address.sgid, connection->port->lid,
		       qp->qpn);
	there = end_key(&connection->address, connection->address.dgid, connection->address.dlid,
			connection->dest_qpn);
	add_half(causes,
		 role == CAUSE ? VS_KEY(pair((int)connection->sq_psn, SEND), here, there,
					connection->messages)
			       : VS_KEY(pair((int)connection->rq_psn, SEND), there, here,
					connection->received),
		 role, at->process, at->time);
}

static void note_heartbeat(struct vs_causes *causes, const struct vs_ev_host_heard *heard,
			   const struct vs_mark *at)
{
	const struct vs_host *host = vs_host_named(causes->job, heard->host);

	if (host && host->clock)
		vs_note_cause(causes->clocks, host->clock,
			      vs_clock_time(host->clock, (int64_t)(heard->clock & VS_TIME_MASK)),
			      clock_of(at->process), at->time);
}

static bool is_receive(const struct vs_ev_completion *completion)
{
	return !completion->status && completion->opcode & IBV_WC_RECV;
}

void vs_seek_causes(struct vs_causes *causes, const struct vs_event *event)
{
	const struct vs_joined *joined = &causes->job->joined;
	const struct vs_qp *qp = vs_map_get(&joined->at.process->verbs->qps, VS_KEY(joined->qp));

	if (event->id == VS_EV_mpi_send && joined->op)
		note_message(causes, joined->op, joined->op->at.time);
	else if (event->id == VS_EV_mpi_init)
		note_init(causes, joined->at.process);
	else if (event->id == VS_EV_post_send && qp && vs_takes_a_receive(&qp->sends.latest))
		note_transfer(causes, qp, CAUSE, &joined->at);
	else if (event->id == VS_EV_completion && is_receive(&event->as.completion))
		note_transfer(causes, qp, EFFECT, &joined->at);
	else if (event->id == VS_EV_host_heard)
		note_heartbeat(causes, &event->as.host_heard, &joined->at);
}

void vs_open_causes(struct vs_causes *causes, struct vs_job *job, struct vs_clocks *clocks)
{
	*causes = (struct vs_causes){ .job = job, .clocks = clocks };
	VS_PUSH(job->observers, (struct vs_observer){ .data = causes, .op_done = op_done });
}

void vs_close_causes(struct vs_causes *causes)
{
	vs_map_clear(&causes->halves, free);
}

static const struct vs_process *awaited_in_mpi(const struct vs_process *process,
					       const struct vs_ev_mpi_done *done)
{
	const struct vs_op *op = vs_map_get(&process->mpi->ops, VS_KEY(done->op));
	const struct vs_flow *flow;
	int source;

	if (!op || !op->comm || !done->channel_seq || op->kind == VS_SEND ||
	    op->kind == VS_COLLECTIVE)
		return NULL;
	source = vs_source_of(op->comm, op->self, done->source);
	flow = vs_find_flow(op->comm, source, op->self);
	return flow && vs_no_later(done->channel_seq, flow->sent) ? NULL
								  : vs_member(op->comm, source);
}

static const struct vs_process *awaited_in_verbs(const struct vs_process *process,
						 const struct vs_ev_completion *completion)
{
	const struct vs_qp *qp =
		vs_map_get(&process->verbs->qps_by_qpn, VS_KEY(completion->qpn, completion->cq));

	if (!qp || !qp->connection)
		return NULL;
	if (qp->connection->peer)
		return qp->connection->peer->undelivered.count ? NULL
							       : qp->connection->peer->rtr.process;
	VS_EACH_WQE(datagram, qp->inbox)
		if (datagram->ordinal == completion->src_qp)
			return NULL;
	for (const struct vs_qp *from = vs_qps_numbered(process->job, completion->src_qp);
	     qp->type == IBV_QPT_UD && from; from = from->same_qpn)
		if (from->type == IBV_QPT_UD && may_be_apart(process, from->created.process))
			return from->created.process;
	return NULL;
}

const struct vs_process *vs_awaited_sender(const struct vs_job *job, const struct vs_event *event)
{
	const struct vs_process *process = job->processes.at[event->source];

	if (event->id == VS_EV_mpi_done)
		return awaited_in_mpi(process, &event->as.mpi_done);
	if (event->id == VS_EV_completion && is_receive(&event->as.completion))
		return awaited_in_verbs(process, &event->as.completion);
	return NULL;
}
