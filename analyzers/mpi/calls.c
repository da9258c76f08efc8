#include "analyzers/mpi/calls.h"

void vs_free_op_holder(void *value)
{
	vs_op_put(*(struct vs_op **)value);
	free(value);
}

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

static bool hides(const struct vs_process *process, const struct vs_op *op)
{
	return process &&
	       (vs_mpi(process)->callback.process || op->at.time <= process->intact_since);
}

bool vs_may_be_matched(const struct vs_op *op)
{
	return op->cancelling || (op->peer >= 0 && !vs_peer_of(op)) ||
	       vs_is_out_of_sight(op, op->peer) || hides(op->at.process, op) ||
	       hides(vs_peer_of(op), op);
}

void vs_cite_op(struct vs_node *node, const struct vs_op *op, const char *remark)
{
	vs_cite_call(node, &op->at,
		     vs_join(node->pool, vs_op_details(node->pool, op), "; ", remark));
}

void vs_link_failed_call(struct vs_node *fault, const struct vs_process *process, int64_t returned)
{
	if (returned == VS_NEVER) {
		vs_link(fault, vs_stop_node(process), VS_ACCOUNT,
			"the rank never came back from it");
	} else if (process->progress <= returned) {
		vs_link(fault, vs_death_node(process), VS_FACT, VS_LAST_FAILURE);
		vs_link(fault, vs_finalize_node(process), VS_FACT, VS_LAST_FAILURE);
	}
}

static void link_member(struct vs_node *fault, const struct vs_collective *bad,
			const struct vs_rank *rank, bool is_latest)
{
	const char *went_on = "the rank went on with what that collective gave it";
	struct vs_node *death = vs_death_node(rank->process);
	bool keeps_step = fault->kind == VS_OTHER_REDUCTION || fault->kind == VS_OTHER_DATATYPE;

	VS_EACH(need, rank->needs) {
		const struct vs_op *op = vs_op_needed(need);
		bool is_alike = op && op->collective && op->comm == bad->comm;
		int32_t later = is_alike ? (int32_t)(op->collective->seq - bad->seq) : -1;

		if (!later || (later > 0 && !keeps_step)) {
			vs_link(fault, vs_need_node(fault->graph, need), VS_FACT,
				"the members are out of step from there on");
			vs_link(fault, death, VS_FACT, "it ended in such a collective");
		} else if (is_latest && !keeps_step) {
			vs_link(fault, vs_need_node(fault->graph, need), VS_GUESS, went_on);
		}
	}
	vs_link(fault, is_latest ? death : NULL, VS_GUESS, went_on);
	vs_link(fault, is_latest && !keeps_step ? rank->finalize : NULL, VS_GUESS, went_on);
}

void vs_link_bad_collective(struct vs_node *fault, const struct vs_collective *collective)
{
	const struct vs_comm *comm = collective->comm;

	if (comm->tangled && (int32_t)(collective->seq - comm->tangled) >= 0)
		vs_link(vs_node_for(fault->graph, &comm->tangled), fault, VS_FACT,
			"threads had put the collectives out of order");
	for (int member = 0; member < comm->size; member++)
		if (vs_rank_of(vs_member(comm, member)))
			link_member(fault, collective, vs_rank_of(vs_member(comm, member)),
				    comm->entered[member] == collective->seq);
}

bool vs_has_called_back_since(const struct vs_mark *at)
{
	const struct vs_mark *latest = &vs_mpi(at->process)->callback;

	return latest->process && latest->time >= at->time;
}

struct vs_data vs_filled_part(const struct vs_op *receive)
{
	struct vs_data data = receive->received;

	if (receive->partner.process && receive->partner_bytes >= 0 && data.type &&
	    vs_type_size(data.type) > 0 &&
	    receive->partner_bytes / vs_type_size(data.type) < data.count)
		data.count = receive->partner_bytes / vs_type_size(data.type);
	return data.count ? data : (struct vs_data){ 0 };
}
