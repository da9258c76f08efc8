/* collective-mismatch/threads: two threads of a rank were in collectives of one communicator. */
#include "analyzers/mpi/calls.h"

/* A rank's first on a communicator. */
struct meeting {
	struct vs_op *later; /* which it holds */
	struct vs_mark earlier;
	uint32_t tids[2];
};

struct notes {
	struct vs_map meetings; /* by communicator and process */
};

static void threads_met(void *data, const struct vs_thread *thread, uint32_t other_tid)
{
	const struct vs_call *call = &vs_mpi_thread(thread)->call;
	struct vs_op *op = call->at.process && call->ops.len ? call->ops.at[0] : NULL;
	const struct vs_thread *other;
	struct meeting *meeting;
	uint32_t first;

	/* With one member there is no order to agree on. */
	if (!op || !op->collective || op->comm->size == 1 || other_tid == thread->tid)
		return;
	meeting = vs_map_ensure(&((struct notes *)data)->meetings,
				VS_KEY(op->comm->id, op->at.process->number), sizeof(*meeting));
	if (meeting->later)
		return;
	*meeting = (struct meeting){ vs_op_get(op), .tids = { other_tid, thread->tid } };
	other = vs_map_get(&op->at.process->threads, VS_KEY(other_tid));
	if (other)
		meeting->earlier = vs_present_call(other) ? *other->call : other->last_call;
	first = op->collective->seq > 1 ? op->collective->seq - 1 : 1;
	if (!op->comm->tangled || (int32_t)(first - op->comm->tangled) < 0)
		op->comm->tangled = first;
}

/* The other thread's collective may be the one that a member is stuck in. */
static void link_stuck(struct vs_node *finding, const struct vs_comm *comm)
{
	for (int member = 0; member < comm->size; member++) {
		const struct vs_rank *rank = vs_rank_of(vs_member(comm, member));

		for (size_t i = 0; rank && i < rank->needs.len; i++) {
			const struct vs_op *op = vs_op_needed(&rank->needs.at[i]);

			if (!op || !op->collective || op->comm != comm ||
			    (int32_t)(op->collective->seq - comm->tangled) < 0)
				continue;
			vs_link(finding, vs_need_node(finding->graph, &rank->needs.at[i]), VS_FACT,
				"the library cannot tell the two collectives apart");
			vs_link(finding, vs_death_node(rank->process), VS_FACT,
				"it ended in such a collective");
		}
	}
}

static void describe(struct vs_node *finding, const struct vs_op *op)
{
	finding->kind = VS_TWO_THREADS;
	finding->type = VS_FAULT;
	finding->time = op->at.time;
	finding->predicate = vs_text(finding->pool, "had two threads in collectives on %s at once",
				     vs_comm_name(finding->pool, op->comm));
	VS_SAY(finding, "%s %s", op->at.process->name, finding->predicate);
	finding->advice = "give each thread its own duplicate, from MPI_Comm_dup; or let one "
			  "thread make all the collective calls";
	vs_link_bad_collective(finding, op->collective);
	link_stuck(finding, op->comm);
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH_VALUE(struct meeting, meeting, ((struct notes *)notes)->meetings) {
		const struct vs_op *op = meeting->later;
		struct vs_node *finding = vs_node_for(graph, &op->comm->tangled);

		if (!finding->kind)
			describe(finding, op);
		vs_blame(finding, op->at.process);
		vs_cite_op(finding, op, vs_text(finding->pool, "thread %u", meeting->tids[1]));
		vs_cite_call(finding, &meeting->earlier,
			     vs_text(finding->pool, "thread %u had not returned from it by then",
				     meeting->tids[0]));
	}
}

static void release(void *notes)
{
	vs_map_clear(&((struct notes *)notes)->meetings, vs_free_op_holder);
}

VS_MPI_ANALYZER(threads, .threads_met = threads_met);
