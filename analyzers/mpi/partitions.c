/*
 * request-misuse/never-ready: a rank hangs for a partition that its sender never marked ready.
 * request-misuse/total-size: the two ends of a partitioned message differ in size.
 */
#include "replay/layers/mpi/partitions.h"

#include "analyzers/mpi/calls.h"

#include <sys/param.h>

struct misfit {
	struct vs_op *send, *receive;
};

struct notes {
	struct vs_map misfits; /* by the line of the send */
};

static void matched(void *data, const struct vs_op *send, const struct vs_op *receive)
{
	struct notes *notes = data;
	struct misfit *misfit;

	if (!send->partitions || send->bytes == receive->bytes || send->bytes < 0 ||
	    receive->bytes < 0)
		return;
	misfit = vs_map_ensure(&notes->misfits, VS_KEY(send->at.process->number, send->at.site),
			       sizeof(*misfit));
	if (!misfit->send)
		*misfit = (struct misfit){ vs_op_get((struct vs_op *)send),
					   vs_op_get((struct vs_op *)receive) };
}

static void link_end(struct vs_node *node, const struct vs_op *op)
{
	const struct vs_process *process = op->at.process;

	vs_blame(node, process);
	vs_cite_op(node, op, NULL);
	vs_link(node, vs_op_node(node->graph, op), VS_FACT, "the other end does not fit it");
	if (!op->done)
		vs_link(node, vs_death_node(process), VS_FACT, "it ended with that request open");
	else if (op->error)
		vs_link(node, vs_death_node(process), VS_GUESS, "that request failed");
}

static void report_misfit(struct vs_graph *graph, const struct misfit *misfit)
{
	const struct vs_op *send = misfit->send, *receive = misfit->receive;
	struct vs_node *node;

	/* That is message-truncated. */
	if (receive->error == VS_ERR_TRUNCATE ||
	    receive->at.process->ending.words.mpi_error == VS_ERR_TRUNCATE)
		return;
	node = vs_add_fault(graph, VS_OTHER_TOTAL, MAX(send->at.time, receive->at.time));
	link_end(node, send);
	link_end(node, receive);
	VS_SAY(node, "the partitions of %s come to %s, but those of %s to %s",
	       send->at.process->name, VS_COUNTED(node, send->bytes, "byte"),
	       receive->at.process->name, VS_COUNTED(node, receive->bytes, "byte"));
	node->advice = "make partitions times count the same at both ends; the count is for one "
		       "partition";
}

static struct vs_node *report_unready(struct vs_graph *graph, const struct vs_op *send)
{
	const struct vs_partitions *partitions = send->partitions;
	const struct vs_process *sender = send->at.process;
	struct vs_node *node = vs_add_fault(graph, VS_NEVER_READY, partitions->as_of);

	vs_blame(node, sender);
	vs_cite_op(node, send, NULL);
	vs_cite_call(node, &partitions->marked, "the last to mark any of them");
	VS_SAY(node, "%s never marked partition %u of its send to %s as ready", sender->name,
	       partitions->first_unready, vs_member_name(node->pool, send->comm, send->peer));
	if (partitions->unready > 1)
		VS_SAY_MORE(node, ", nor %u more of the %u", partitions->unready - 1,
			    partitions->count);
	node->advice = "call MPI_Pready for every partition after each start; both ends of "
		       "MPI_Pready_range are included";
	vs_link(node, vs_finalize_node(sender), VS_ACCOUNT, "it took its part to be done");
	/* Another thread might yet do it. */
	vs_doubt(node, sender->runtime.threaded && !vs_finalize_node(sender));
	return node;
}

/* A sender that is stuck in something else might have marked the partition afterwards. */
static void find_unready(const struct vs_state *state, struct vs_graph *graph)
{
	VS_LOCAL_MAP(faults);

	VS_EACH(need, state->needs.all) {
		const struct vs_op *send =
			vs_op_needed(need) ? vs_unready_send(vs_op_needed(need)) : NULL;
		struct vs_node *node;

		if (!send || !vs_is_hopeless(need) || !vs_is_held(need->at.process) ||
		    !(vs_finalize_node(send->at.process) || vs_need_for(state, send)))
			continue;
		node = vs_map_get(&faults, VS_KEY((uintptr_t)send)) ?: report_unready(graph, send);
		vs_map_put(&faults, VS_KEY((uintptr_t)send), node);
		vs_doubt(node, need->wait->polls && need->at.process == send->at.process);
		vs_link(node, vs_need_node(graph, need), VS_FACT, "it needs every partition");
	}
}

static void conclude(void *data, const struct vs_state *state, struct vs_graph *graph)
{
	const struct notes *notes = data;

	find_unready(state, graph);
	VS_EACH_VALUE(struct misfit, misfit, notes->misfits)
		report_misfit(graph, misfit);
}

static void release(void *data)
{
	struct notes *notes = data;

	VS_EACH_VALUE(struct misfit, misfit, notes->misfits)
		vs_op_put(misfit->receive);
	vs_map_clear(&notes->misfits, vs_free_op_holder);
}

VS_MPI_ANALYZER(partitions, .matched = matched);
