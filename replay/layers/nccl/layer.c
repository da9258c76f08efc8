#include "replay/layers/nccl/layer.h"

#include "base/environment.h"

static void clear_job(struct vs_job *job)
{
	struct vs_nccl_job *nccl = vs_nccl_job(job);

	VS_EACH(comm, nccl->comms)
		vs_nccl_comm_free(*comm);
	free(nccl->comms.at);
	vs_map_clear(&nccl->by_key, NULL);
	vs_map_clear(&nccl->uses_of_key, free);
}

static void clear_process(struct vs_process *process)
{
	vs_map_clear(&vs_nccl(process)->members, vs_nccl_member_free);
	vs_map_clear(&vs_nccl(process)->steps, free);
	free(vs_nccl(process)->recent);
	free(vs_nccl(process)->unknown_version);
}

static void clear_thread(struct vs_thread *thread)
{
	free(vs_nccl_thread(thread)->ops.at);
	*vs_nccl_thread(thread) = (struct vs_nccl_thread){ 0 };
}

static size_t count_objects(const struct vs_process *process)
{
	return vs_map_count(&vs_nccl(process)->members) + vs_map_count(&vs_nccl(process)->steps);
}

static bool is_report(enum vs_event_id id)
{
	return id == VS_EV_nccl_recent_op || id == VS_EV_nccl_open_step;
}

/* Their ends may be lost. Those that go on will be restated. */
static void note_gap(struct vs_process *process)
{
	VS_EACH_VALUE(struct vs_nccl_step, step, vs_nccl(process)->steps)
		vs_nccl_end_step(process, step->id);
}

static void note_progress(const struct vs_mark *at)
{
	at->process->progress = at->process->job->progress = at->time;
}

static void enter(struct vs_thread *thread, enum vs_nccl_function function,
		  const struct vs_mark *at)
{
	struct vs_nccl_thread *own = vs_nccl_thread(thread);

	own->call = *at;
	own->function = function;
	for (size_t i = 0; function == VS_NCCL_GROUP_END && i < own->ops.len; i++)
		vs_nccl_launch(&own->ops.at[i]);
}

static void note_call(const struct vs_ev_nccl_enter *event, const struct vs_mark *at)
{
	struct vs_nccl_member *member = vs_nccl_member(at->process, event->comm);

	vs_nccl(at->process)->has_unknown_comm |= !member && event->function <= VS_NCCL_RECV;
	if (member && !member->closing.process &&
	    (event->function == VS_NCCL_FINALIZE || event->function == VS_NCCL_DESTROY)) {
		member->closing = *at;
		member->closed_by = event->function;
	}
}

static void post(struct vs_thread *thread, const struct vs_event *event, const struct vs_mark *at)
{
	const struct vs_ev_nccl_post *post = &event->as.nccl_post;
	struct vs_nccl_op op = vs_nccl_op_of(event, at);

	if (!op.member)
		return;
	op.member->is_ready = true;
	op.member->thread = thread;
	vs_nccl_remember(&op);
	if (!post->held)
		vs_nccl_launch(&op);
	if (!post->hooked) {
		vs_nccl_accept(&op);
		note_progress(at);
		return;
	}
	VS_PUSH(vs_nccl_thread(thread)->ops, op);
	if (!post->held)
		enter(thread, post->function, at);
}

static void note_made(const struct vs_thread *thread, const struct vs_process *process)
{
	VS_EACH_MEMBER(member, vs_nccl(process))
		member->is_ready |= member->thread == thread;
}

static void leave(struct vs_thread *thread, const struct vs_ev_nccl_return *event,
		  const struct vs_mark *at)
{
	struct vs_nccl_thread *own = vs_nccl_thread(thread);
	bool has_failed = event->result != VS_NCCL_SUCCESS && event->result != VS_NCCL_IN_PROGRESS;
	bool is_discarded = has_failed || event->function == VS_NCCL_GROUP_SIMULATE_END;
	bool is_group = event->function == VS_NCCL_GROUP_END ||
			event->function == VS_NCCL_GROUP_SIMULATE_END;

	/* An abort leaves the thread's group as it is, and an error within one shows at its end. */
	if (event->function == VS_NCCL_ABORT || !own->call.process) {
		own->call.process = NULL;
		return;
	}
	VS_EACH(op, own->ops) {
		(is_discarded ? vs_nccl_withdraw : vs_nccl_accept)(op);
		op->member->has_lost_count |= is_discarded && is_group;
	}
	if (event->result == VS_NCCL_SUCCESS && event->function >= VS_NCCL_GROUP_END &&
	    event->function <= VS_NCCL_SPLIT)
		note_made(thread, at->process);
	if (!has_failed && own->ops.len)
		note_progress(at);
	own->ops.len = 0;
	own->call.process = NULL;
}

static void note_error(const struct vs_ev_nccl_error *event, const struct vs_mark *at)
{
	struct vs_nccl_error *error = &vs_nccl(at->process)->error;

	if (!error->at.process || error->at.time < at->process->progress)
		*error = (struct vs_nccl_error){ *at, event->function, event->result };
}

static void end_member(const struct vs_ev_nccl_comm_end *event, const struct vs_mark *at)
{
	struct vs_nccl_member *member = vs_nccl_member(at->process, event->comm);

	if (member) {
		member->ended = *at;
		member->ended_by = event->function;
	}
}

static void restate_op(const struct vs_event *event, const struct vs_mark *at)
{
	struct vs_nccl_op op = vs_nccl_op_of(event, at);

	if (!op.member || event->as.nccl_recent_op.held)
		return;
	op.member->thread = vs_thread_of(at->process, event->as.nccl_recent_op.thread);
	vs_nccl_recover(&op, at->time);
}

static void note_library(struct vs_nccl_process *nccl, const struct vs_ev_nccl_library *event)
{
	nccl->is_skipped |= event->is_skipped;
	if (!event->is_known && !nccl->unknown_version)
		nccl->unknown_version = vs_strdup(event->version ?: "");
}

static void apply(struct vs_thread *thread, const struct vs_event *event, struct vs_mark *at)
{
	const union vs_payload *as = &event->as;

	vs_nccl_job(at->process->job)->joined.id = 0;
	switch (event->id) {
	case VS_EV_nccl_library:
		note_library(vs_nccl(at->process), &as->nccl_library);
		break;
	case VS_EV_nccl_comm:
		vs_nccl_note_comm(thread, &as->nccl_comm, at);
		break;
	case VS_EV_nccl_comm_end:
		end_member(&as->nccl_comm_end, at);
		break;
	case VS_EV_nccl_error:
		note_error(&as->nccl_error, at);
		break;
	case VS_EV_nccl_enter:
		note_call(&as->nccl_enter, at);
		enter(thread, as->nccl_enter.function, at);
		break;
	case VS_EV_nccl_return:
		leave(thread, &as->nccl_return, at);
		break;
	case VS_EV_nccl_post:
		post(thread, event, at);
		break;
	case VS_EV_nccl_recent_op:
		restate_op(event, at);
		break;
	case VS_EV_nccl_step_done:
		vs_nccl_end_step(at->process, as->nccl_step_done.step);
		note_progress(at);
		break;
	default:
		vs_nccl_begin_step(event, at);
	}
}

static void list_links(const struct vs_job *job, vs_link_visitor *visit, void *data)
{
	VS_EACH(comm, vs_nccl_job(job)->comms) {
		const struct vs_nccl_member *first = vs_map_first(&(*comm)->members);

		VS_EACH_MEMBER(member, *comm)
			visit(data, first->made.process, member->made.process, false);
	}
}

enum blindness { UNPROFILED, UNKNOWN_COMM, UNNUMBERED, STRANGERS, BLINDNESSES };

static void cover_process(struct vs_processes *blind, const struct vs_process *process)
{
	bool is_profiled = false, has_peers = false;

	VS_EACH_MEMBER(member, vs_nccl(process)) {
		const struct vs_nccl_comm *comm = member->comm;

		is_profiled |= member->profiler;
		if (!comm || !member->is_ready)
			continue;
		has_peers |= comm->size > 1;
		if (comm->is_unsure)
			vs_processes_add(&blind[UNNUMBERED], process);
		if (vs_map_count(&comm->members) < (size_t)comm->size && member->collectives.called)
			vs_processes_add(&blind[STRANGERS], process);
	}
	if (!is_profiled && has_peers)
		vs_processes_add(&blind[UNPROFILED], process);
	if (!is_profiled && vs_nccl(process)->has_unknown_comm)
		vs_processes_add(&blind[UNKNOWN_COMM], process);
}

static void cover_unknown(struct vs_coverage *coverage, const struct vs_job *job)
{
	const char *version = NULL;
	bool is_skipped = false;
	VS_LOCAL_SET(ranks);

	VS_EACH(process, job->processes) {
		is_skipped |= vs_nccl(*process)->is_skipped;
		if (!vs_nccl(*process)->unknown_version)
			continue;
		version = version ?: vs_nccl(*process)->unknown_version;
		vs_processes_add(&ranks, *process);
	}
	if (is_skipped)
		VS_BLIND_SPOT(coverage, VS_CALLS_UNCHECKED, "NCCL: " VS_WAS_SKIPPED);
	else if (version)
		VS_BLIND_SPOT(coverage, VS_CALLS_UNCHECKED,
			      "%s: NCCL %s is not a version that is known, and is not recorded",
			      vs_ranks_name(coverage->pool, &ranks), version);
}

static bool cover(struct vs_coverage *coverage, const struct vs_job *job)
{
	static const char *const texts[BLINDNESSES] = {
		"only NCCL's calls are seen, as it has another profiler plug-in, or none",
		"calls on an NCCL communicator whose making was not seen are not compared",
		"calls on an NCCL communicator with a CUDA graph or failed group are not compared",
		"an NCCL communicator has members that are not in the trace",
	};
	struct vs_processes blind[BLINDNESSES] = { 0 };
	bool is_used = vs_nccl_job(job)->comms.len, has_steps = false;

	VS_EACH(process, job->processes) {
		cover_process(blind, *process);
		has_steps |= vs_nccl(*process)->steps_seen > 0;
	}
	cover_unknown(coverage, job);
	if (is_used && !has_steps && !blind[UNPROFILED].all.len)
		VS_BLIND_SPOT(coverage, VS_TRAFFIC_UNSEEN,
			      "the layer below NCCL: nothing went over its network transport, and "
			      "NVLink and shared memory are not traced; " VS_ENV_NCCL_KERNELS
			      "=1 shows when kernels start and end");
	for (int i = 0; i < BLINDNESSES; vs_processes_clear(&blind[i++]))
		if (blind[i].all.len)
			VS_BLIND_SPOT(coverage,
				      i == UNPROFILED ? VS_TRAFFIC_UNSEEN : VS_CALLS_UNCHECKED,
				      "%s: %s", vs_ranks_name(coverage->pool, &blind[i]), texts[i]);
	return is_used;
}

const struct vs_layer vs_nccl_layer = {
	.number = VS_LAYER_nccl,
	.name = "nccl",
	.title = "NCCL",
	.first_event = VS_EV_nccl_library,
	.last_event = VS_EV_nccl_open_step,
	.job_size = sizeof(struct vs_nccl_job),
	.process_size = sizeof(struct vs_nccl_process),
	.thread_size = sizeof(struct vs_nccl_thread),
	.clear_job = clear_job,
	.clear_process = clear_process,
	.clear_thread = clear_thread,
	.count_objects = count_objects,
	.apply = apply,
	.is_report = is_report,
	.note_gap = note_gap,
	.describe = vs_nccl_describe,
	.waits = vs_nccl_find_waits,
	.needs = vs_nccl_find_needs,
	.awaited_text = vs_nccl_awaited_text,
	.links = list_links,
	.state = vs_nccl_list_members,
	.state_key = "nccl_communicators",
	.state_noun = "NCCL communicators",
	.coverage = cover,
};
