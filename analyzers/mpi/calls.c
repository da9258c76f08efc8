#include "analyzers/mpi/calls.h"

static void add_op(void *ops, struct vs_op *op)
{
	VS_PUSH(((struct vs_ops *)ops)->all, op);
}

static int by_time(const void *a, const void *b)
{
	return VS_COMPARE((*(struct vs_op *const *)a)->at.time,
			  (*(struct vs_op *const *)b)->at.time);
}

struct vs_ops vs_unmatched_ops(const struct vs_job *job)
{
	struct vs_ops ops = { 0 };

	vs_each_unmatched(job, add_op, &ops);
	VS_SORT(ops.all, by_time);
	return ops;
}

bool vs_may_be_matched(const struct vs_op *op)
{
	const struct vs_process *peer = vs_member(op->comm, op->peer);

	return op->cancelling || (op->peer >= 0 && !peer) || vs_is_out_of_sight(op, op->peer) ||
	       vs_mpi(op->at.process)->callback.process ||
	       op->at.time <= op->at.process->intact_since ||
	       (peer && (vs_mpi(peer)->callback.process || op->at.time <= peer->intact_since));
}

void vs_cite_op(struct vs_node *node, const struct vs_op *op, const char *remark)
{
	vs_cite_call(node, &op->at,
		     vs_join(node->pool, vs_op_details(node->pool, op), "; ", remark));
}

struct vs_node *vs_op_node(struct vs_graph *graph, const struct vs_op *op)
{
	return vs_need_node(graph, vs_need_for(graph->state, op));
}

void vs_link_failed_call(struct vs_node *fault, const struct vs_process *process, int64_t returned)
{
	struct vs_graph *graph = fault->graph;
	const struct vs_rank *rank = vs_rank_of(process);
	struct vs_node *end = rank && rank->status == VS_DIED ? vs_end_node(graph, process) : NULL;

	if (returned == VS_NEVER) {
		vs_link(fault, end ?: vs_rank_node(graph, process), VS_ACCOUNT,
			"the rank never came back from that call");
	} else if (process->progress <= returned) {
		vs_link(fault, end, VS_FACT, "that failure is the last thing that the rank did");
		vs_link(fault, vs_finalize_node(graph, process), VS_FACT,
			"that failure is the last thing that the rank did");
	}
}

void vs_link_bad_collective(struct vs_node *fault, const struct vs_collective *collective)
{
	struct vs_graph *graph = fault->graph;

	for (int member = 0; member < collective->comm->size; member++) {
		const struct vs_rank *rank = vs_rank_of(vs_member(collective->comm, member));
		bool is_latest = collective->comm->entered[member] == collective->seq;
		bool keeps_step = fault->kind == VS_OTHER_REDUCTION;
		struct vs_node *end;

		if (!rank)
			continue;
		end = rank->status == VS_DIED ? vs_end_node(graph, rank->process) : NULL;
		VS_EACH(need, rank->needs) {
			const struct vs_op *op = vs_op_needed(need);
			int32_t later = op && op->collective && op->comm == collective->comm
						? (int32_t)(op->collective->seq - collective->seq)
						: -1;

			if (!later || (later > 0 && !keeps_step)) {
				vs_link(fault, vs_need_node(graph, need), VS_FACT,
					"the members are out of step from there on");
				vs_link(fault, end, VS_FACT, "it ended in such a collective");
			} else if (is_latest && !keeps_step) {
				vs_link(fault, vs_need_node(graph, need), VS_GUESS,
					"the rank went on with what that collective gave it");
			}
		}
		if (!is_latest)
			continue;
		vs_link(fault, end, VS_GUESS, "the rank went on with what that collective gave it");
		if (!keeps_step)
			vs_link(fault, vs_finalize_node(graph, rank->process), VS_GUESS,
				"the rank went on with what that collective gave it");
	}
}
