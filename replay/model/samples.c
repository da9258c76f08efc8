#include "replay/model/samples.h"

#include "replay/model/layer.h"
#include "replay/model/processes.h"

#include <string.h>
#include <sys/param.h>

/* Nothing tells when a sampled call returns. This leaves time for all hosts' captures. */
#define CURRENT_NS (30 * (int64_t)VS_SECOND)
/* Each costs 4 KiB, and one event can claim a million. */
#define MAX_GONE 4096

static struct vs_samples *samples_of(struct vs_process *process)
{
	return process->samples = process->samples ?: VS_NEW(struct vs_samples);
}

static void add_call(struct vs_process *process, const struct vs_event *event)
{
	const struct vs_ev_sampled_call *said = &event->as.sampled_call;
	struct vs_thread *thread = vs_thread_of(process, said->thread);
	struct vs_samples *samples = samples_of(process);
	struct vs_sampled_call *call =
		vs_map_ensure(&samples->calls, VS_KEY(said->thread), sizeof(*call));

	*call = (struct vs_sampled_call){
		*said,
		{ .process = process,
		  .time = MAX(0, MIN(vs_field_time(event, said->since_ns), event->time)),
		  .seq = said->thread,
		  .site = thread->captured.site }
	};
	call->as.name = vs_text(&samples->pool, "%s", said->name ?: "");
	call->as.world = vs_text(&samples->pool, "%s", said->world ?: "");
	if (said->moves)
		process->progress = event->time;
}

void vs_apply_sample(struct vs_process *process, const struct vs_event *event)
{
	struct vs_samples *samples = samples_of(process);
	struct vs_kernel_qp qp = { event->as.kernel_qp,
				   { .process = process, .time = event->time } };

	if (event->id == VS_EV_sampled_call) {
		add_call(process, event);
	} else if (event->id == VS_EV_ptrace_refused) {
		samples->refusal = event->as.ptrace_refused;
	} else {
		qp.as.device = vs_text(&samples->pool, "%s", qp.as.device ?: "");
		VS_PUSH(samples->qps, qp);
	}
}

void vs_forget_sampled_call(struct vs_process *process, uint32_t tid)
{
	if (process->samples)
		free(vs_map_take(&process->samples->calls, VS_KEY(tid)));
}

void vs_samples_free(struct vs_samples *samples)
{
	if (!samples)
		return;
	vs_map_clear(&samples->calls, free);
	vs_pool_clear(&samples->pool);
	free(samples->qps.at);
	free(samples);
}

void vs_add_gone_ranks(struct vs_job *job)
{
	VS_LOCAL_MAP(found);

	if (!job->attached.hosts_needed || job->attached.hosts < job->attached.hosts_needed)
		return;
	VS_EACH_RANK(process, job)
		vs_map_put(&found, VS_KEY(process->rank), process);
	for (int rank = 0, gone = 0; rank < job->attached.ranks && gone < MAX_GONE; rank++)
		if (!vs_map_get(&found, VS_KEY(rank))) {
			samples_of(vs_add_ended_rank(job, rank))->is_gone = true;
			gone++;
		}
}

/* The one that its main thread stays in, or else any other thread; or NULL. */
static const struct vs_sampled_call *lasting_call(const struct vs_process *process)
{
	const struct vs_thread *first = vs_map_get(&process->threads, VS_KEY(process->pid));
	const struct vs_sampled_call *found = NULL;

	if (!process->samples || vs_passing_call(process))
		return NULL;
	VS_EACH_VALUE(struct vs_sampled_call, call, process->samples->calls)
		if (!found || call->as.thread == process->pid)
			found = call;
	/* A helper may listen all its life, while the main thread works. */
	if (found && found->as.thread != process->pid && first && !vs_is_passive(first) &&
	    first->lock == VS_NO_LOCK)
		return NULL;
	return found;
}

const struct vs_sampled_call *vs_passing_call(const struct vs_process *process)
{
	if (!process->samples)
		return NULL;
	VS_EACH_VALUE(struct vs_sampled_call, call, process->samples->calls)
		if (call->as.moves)
			return call;
	return NULL;
}

bool vs_lacks_stack(const struct vs_process *process)
{
	const struct vs_thread *first = vs_first_thread(process);

	if (process->samples && process->samples->refusal.pid)
		return true;
	return process->job->attached.hosts && process->pid && !(first && first->captured.site);
}

static const struct vs_process *peer_of(const struct vs_sampled_call *call)
{
	return *call->as.world && call->as.peer >= 0
		       ? vs_rank_numbered(call->at.process->job, call->as.peer)
		       : NULL;
}

static bool is_open(int32_t number)
{
	return number == VS_NO_RANK || number == VS_ANY;
}

/* Then it is not the program that keeps them waiting. */
static bool may_match(const struct vs_sampled_call *send, const struct vs_sampled_call *receive)
{
	return send && receive && send->as.kind == VS_SAMPLED_SEND &&
	       receive->as.kind == VS_SAMPLED_RECEIVE &&
	       (is_open(send->as.peer) || send->as.peer == receive->at.process->rank) &&
	       (is_open(receive->as.peer) || receive->as.peer == send->at.process->rank) &&
	       (is_open(send->as.tag) || is_open(receive->as.tag) ||
		send->as.tag == receive->as.tag);
}

static const struct vs_suppliers *absentees(struct vs_needs *needs,
					    const struct vs_sampled_call *call)
{
	const struct vs_job *job = call->at.process->job;
	bool is_new;
	struct vs_suppliers *from = vs_suppliers_of(
		needs, job, 1 | (unsigned)vs_digest(call->as.name, strlen(call->as.name)), &is_new);

	if (!is_new)
		return from;
	from->what = vs_text(&needs->pool, "their call of %s", call->as.name);
	/* Among collectives alone, what matters is which ranks are the odd ones, and not the cycle.
	 */
	from->is_unsure = true;
	VS_EACH_RANK(process, job) {
		const struct vs_sampled_call *other = lasting_call(process);

		if (!other || strcmp(other->as.name, call->as.name) != 0)
			vs_add_supplier(from, process);
		from->is_unsure &= !other || other->as.kind >= VS_SAMPLED_COLLECTIVE;
	}
	return from;
}

static void find_needs(struct vs_needs *needs, const struct vs_wait *wait)
{
	const struct vs_sampled_call *call = wait->object;
	const struct vs_process *peer = peer_of(call);
	struct vs_need need = { wait, .at = wait->at, .is_unsure = true };

	if (peer) {
		need.from = vs_only_supplier(needs, peer);
		need.gives = call->as.kind == VS_SAMPLED_SEND;
		need.loose =
			may_match(call, lasting_call(peer)) || may_match(lasting_call(peer), call);
	} else if (call->as.kind >= VS_SAMPLED_COLLECTIVE) {
		need.from = absentees(needs, call);
		need.loose = !*call->as.world || need.from->is_unsure;
	} else {
		need.from = vs_any_supplier(needs, wait->at.process->job);
		need.any = need.loose = true;
	}
	VS_PUSH(needs->all, need);
}

static const char *awaited_text(struct vs_pool *pool, const struct vs_wait *wait)
{
	const struct vs_ev_sampled_call *call = &vs_sampled_call_of(wait)->as;
	const char *way = call->kind == VS_SAMPLED_SEND ? "to" : "from", *text = "";

	if (call->peer == VS_ANY)
		text = " from any rank";
	else if (call->peer >= 0)
		text = vs_text(pool, " %s rank %d%s", way, call->peer,
			       *call->world ? "" : " of its communicator");
	if (call->tag == VS_ANY)
		text = vs_text(pool, "%s with any tag", text);
	else if (call->tag >= 0)
		text = vs_text(pool, "%s with tag %d", text, call->tag);
	if (call->root >= 0)
		text = vs_text(pool, "%s with root %d", text, call->root);
	return *call->world ? vs_text(pool, "%s on %s", text, call->world) : text;
}

static const struct vs_layer sampled_layer = {
	.number = VS_MAX_LAYERS,
	.name = "process",
	.title = "a library",
	.needs = find_needs,
	.awaited_text = awaited_text,
};

const struct vs_sampled_call *vs_sampled_call_of(const struct vs_wait *wait)
{
	return wait->layer == &sampled_layer ? wait->object : NULL;
}

void vs_add_sampled_waits(struct vs_waits *waits, const struct vs_process *process)
{
	const struct vs_sampled_call *call = process->is_silent ? lasting_call(process) : NULL;
	const struct vs_thread *thread =
		call ? vs_map_get(&process->threads, VS_KEY(call->as.thread)) : NULL;

	if (thread && (process->job->attached.hosts ||
		       process->job->now - thread->captured.time < CURRENT_NS))
		VS_PUSH(waits->all, (struct vs_wait){ .at = call->at,
						      .layer = &sampled_layer,
						      .thread = thread,
						      .name = call->as.name,
						      .polls = call->as.kind == VS_SAMPLED_POLL,
						      .is_followed = true,
						      .object = call });
}

const char *vs_captured_state(struct vs_pool *pool, const struct vs_thread *thread)
{
	if (thread->state == 'R')
		return "running";
	if (thread->state == 'T' || thread->state == 't')
		return "stopped";
	if (thread->state == 'Z')
		return "exited";
	return vs_join(pool, thread->state == 'D' ? "in I/O" : "sleeping", " in ",
		       vs_site_of(&thread->captured).inside ?: thread->sleeps_in);
}
