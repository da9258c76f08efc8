/* NCCL's events and objects in words. */
#include "replay/layers/nccl/layer.h"
#include "replay/layers/verbs/verbs.h"
#include "tracepoints/schema.h"

#include <inttypes.h>

const char *vs_nccl_comm_name(struct vs_pool *pool, const struct vs_nccl_member *member)
{
	const struct vs_nccl_comm *comm = member ? member->comm : NULL;

	if (!comm)
		return member ? "a new communicator" : "an unknown communicator";
	if (comm->name)
		return vs_text(pool, "communicator %zu \"%s\"", comm->number, comm->name);
	return vs_text(pool, "communicator %zu", comm->number);
}

/* By the job's own numbers, where the trace has that member. */
static const char *peer_name(struct vs_pool *pool, const struct vs_nccl_member *member, int rank)
{
	const struct vs_nccl_member *peer = member ? vs_nccl_peer(member, rank) : NULL;

	return peer ? peer->made.process->name : vs_text(pool, "member %d", rank);
}

/* " #3", " #1 to rank 2". */
static const char *op_suffix(struct vs_pool *pool, const struct vs_nccl_op *op)
{
	const char *number = op->number ? vs_text(pool, " #%u", op->number) : "";

	if (!vs_nccl_is_message(op))
		return number;
	return vs_text(pool, "%s %s %s", number, op->function == VS_NCCL_SEND ? "to" : "from",
		       peer_name(pool, op->member, op->peer));
}

const char *vs_nccl_op_name(struct vs_pool *pool, const struct vs_nccl_op *op)
{
	return vs_text(pool, "%s%s", vs_nccl_function_of(&(struct vs_nccl_lack){ .op = op }),
		       op_suffix(pool, op));
}

const char *vs_nccl_arguments(struct vs_pool *pool, const struct vs_nccl_op *op)
{
	const char *text =
		vs_text(pool, "%" PRIu64 " x %s", op->count, vs_nccl_datatype_name(op->datatype));

	if (op->reduction < VS_NCCL_OTHER_REDUCTION)
		text = vs_join(pool, text, ", ", vs_nccl_reduction_name(op->reduction));
	if (op->peer != -1 && !vs_nccl_is_message(op))
		text = vs_text(pool, "%s, root %d", text, op->peer);
	return text;
}

static const char *lack_suffix(struct vs_pool *pool, const struct vs_nccl_lack *lack)
{
	if (lack->op)
		return vs_text(pool, "%s on %s", op_suffix(pool, lack->op),
			       vs_nccl_comm_name(pool, lack->member));
	return vs_text(pool, " of %s",
		       vs_nccl_comm_name(pool, lack->member->parent ?: lack->member));
}

const char *vs_nccl_lack_name(struct vs_pool *pool, const struct vs_nccl_lack *lack)
{
	return vs_text(pool, "%s%s", vs_nccl_function_of(lack), lack_suffix(pool, lack));
}

static const char *step_text(struct vs_pool *pool, const struct vs_nccl_step *step)
{
	if (step->type == VS_NCCL_STEP_KERNEL)
		return vs_text(pool, "the kernel on channel %u", step->channel);
	return vs_text(pool, "%s %s on channel %u",
		       step->type == VS_NCCL_STEP_SEND ? "sending to" : "receiving from",
		       peer_name(pool, step->op.member, step->peer), step->channel);
}

/* What goes on from its name. */
static const char *lack_detail(struct vs_pool *pool, const struct vs_nccl_lack *lack)
{
	const struct vs_nccl_comm *comm = lack->member->comm;

	if (lack->step)
		return vs_text(pool, ", %s", step_text(pool, lack->step));
	if (lack->op || lack->member->parent)
		return "";
	return vs_text(pool, ", which %zu of its %d members have joined",
		       vs_map_count(&comm->members), comm->size);
}

const char *vs_nccl_awaited_text(struct vs_pool *pool, const struct vs_wait *wait)
{
	VS_FREED struct vs_nccl_lacks lacks = { 0 };
	const struct vs_nccl_lack *lack;
	const char *text;

	vs_nccl_lacks_of(&lacks, wait);
	if (!lacks.all.len)
		return NULL;
	lack = lacks.all.at;
	text = vs_same_text(wait->name, vs_nccl_function_of(lack))
		       ? lack_suffix(pool, lack)
		       : vs_text(pool, " for %s", vs_nccl_lack_name(pool, lack));
	return vs_text(pool, "%s%s", text, lack_detail(pool, lack));
}

const char *vs_nccl_member_text(struct vs_pool *pool, const struct vs_nccl_member *member)
{
	const char *text = vs_nccl_comm_name(pool, member);

	if (member->comm)
		text = vs_text(pool, "%s, member %d of %d", text, member->rank, member->comm->size);
	if (member->parent)
		text = vs_text(pool, "%s, split from %s", text,
			       vs_nccl_comm_name(pool, member->parent));
	return text;
}

static const char *comm_text(struct vs_pool *pool, const struct vs_process *process,
			     const struct vs_ev_nccl_comm *event)
{
	const struct vs_nccl_member *member = vs_nccl_member(process, event->comm);
	const char *text =
		member ? vs_nccl_member_text(pool, member) : vs_nccl_comm_name(pool, NULL);

	if (event->profiler)
		text = vs_text(pool, "%s, profiler interface v%u", text, event->profiler);
	return vs_join(pool, text, ", ", event->in_graph ? "used in a CUDA graph" : NULL);
}

const char *vs_nccl_op_text(struct vs_pool *pool, const struct vs_nccl_op *op)
{
	const char *suffix = op_suffix(pool, op);

	return vs_text(pool, "%s%son %s: %s", suffix + !!*suffix, *suffix ? " " : "",
		       vs_nccl_comm_name(pool, op->member), vs_nccl_arguments(pool, op));
}

static const char *op_text(struct vs_pool *pool, const struct vs_nccl_op *op, bool is_held)
{
	return vs_join(pool, vs_nccl_op_text(pool, op), ", ", is_held ? "in a group" : NULL);
}

static const char *joined_step_text(struct vs_pool *pool, const struct vs_job *job)
{
	const struct vs_nccl_step *step = &vs_nccl_job(job)->joined;

	return vs_text(pool, "%s, for %s on %s", step_text(pool, step),
		       vs_nccl_op_name(pool, &step->op), vs_nccl_comm_name(pool, step->op.member));
}

#define SAY(call, text) ((struct vs_description){ call, text })
#define COMM(event) vs_nccl_comm_name(pool, vs_nccl_member(at->process, as->event.comm))
#define FUNCTION(event) vs_nccl_function_name(as->event.function)

struct vs_description vs_nccl_describe(struct vs_pool *pool, const struct vs_job *job,
				       const struct vs_event *event)
{
	const struct vs_mark *at = &job->joined.at;
	const union vs_payload *as = &event->as;
	struct vs_nccl_op op;

	switch (event->id) {
	case VS_EV_nccl_library:
		return SAY("NCCL", vs_join(pool, as->nccl_library.version, ", ",
					   as->nccl_library.is_known ? NULL : "not recorded"));
	case VS_EV_nccl_comm:
		return SAY("NCCL", comm_text(pool, at->process, &as->nccl_comm));
	case VS_EV_nccl_comm_end:
		return SAY("NCCL", vs_text(pool, "%s ends", COMM(nccl_comm_end)));
	case VS_EV_nccl_error:
		return SAY(FUNCTION(nccl_error),
			   vs_text(pool, "failed with %s",
				   vs_nccl_result_name(as->nccl_error.result)));
	case VS_EV_nccl_enter:
		return SAY(FUNCTION(nccl_enter), as->nccl_enter.comm ? COMM(nccl_enter) : NULL);
	case VS_EV_nccl_return:
		return SAY(
			FUNCTION(nccl_return),
			vs_text(pool, "returned %s", vs_nccl_result_name(as->nccl_return.result)));
	case VS_EV_nccl_post:
		op = vs_nccl_op_of(event, at);
		return SAY(FUNCTION(nccl_post), op_text(pool, &op, as->nccl_post.held));
	case VS_EV_nccl_recent_op:
		op = vs_nccl_op_of(event, at);
		return SAY("NCCL restates",
			   vs_text(pool, "%s %s, called at %.6f s", FUNCTION(nccl_recent_op),
				   op_text(pool, &op, as->nccl_recent_op.held),
				   (double)op.at.time / 1e9));
	default:
		if (!vs_nccl_job(job)->joined.id)
			return SAY("NCCL step", "whose beginning is not in the trace");
		return SAY(event->id == VS_EV_nccl_step	       ? "NCCL step"
			   : event->id == VS_EV_nccl_step_done ? "NCCL step done"
							       : "NCCL restates",
			   joined_step_text(pool, job));
	}
}

static struct vs_open_item item_of(struct vs_pool *pool, const struct vs_nccl_member *member)
{
	VS_FREED struct vs_nccl_lacks lacks = { 0 };
	json_t *open = json_array(), *qps = json_array();
	const char *text = vs_text(pool, "NCCL %s: %s called", vs_nccl_member_text(pool, member),
				   vs_counted(pool, member->collectives.called, "collective"));
	const char *numbers = NULL;

	vs_nccl_find_lacks(&lacks, member);
	VS_EACH(lack, lacks.all) {
		const char *what = vs_text(pool, "%s%s",
					   lack->op ? vs_nccl_op_name(pool, lack->op)
						    : vs_nccl_function_of(lack),
					   lack_detail(pool, lack));

		json_array_append_new(open, json_string(what));
		text = vs_text(pool, "%s; open: %s", text, what);
	}
	VS_EACH_QP(qp, member->made.process) {
		if (!vs_nccl_uses_qp(member, qp))
			continue;
		json_array_append_new(qps, json_integer(qp->qpn));
		numbers = vs_join(pool, numbers, ", ", vs_text(pool, "QP 0x%x", qp->qpn));
	}
	return (struct vs_open_item){
		vs_join(pool, text, "; over ", numbers),
		json_pack("{s:o?, s:o?, s:o?, s:I, s:I, s:o, s:o}", "communicator",
			  member->comm ? json_integer((json_int_t)member->comm->number) : NULL,
			  "member", member->comm ? json_integer(member->rank) : NULL, "size",
			  member->comm ? json_integer(member->comm->size) : NULL, "collectives",
			  (json_int_t)member->collectives.called, "steps",
			  (json_int_t)vs_map_count(&member->steps), "open", open, "qps", qps)
	};
}

void vs_nccl_list_members(struct vs_open_items *items, const struct vs_process *process)
{
	VS_EACH_MEMBER(member, vs_nccl(process))
		if (!member->ended.process)
			VS_PUSH(items->all, item_of(items->pool, member));
}
