#include "replay/model/waits.h"

#include "replay/layers/mpi/wait_lists.h"
#include "replay/layers/verbs/verbs.h"
#include "replay/model/names.h"
#include "replay/symbols/sites.h"

#include <fnmatch.h>
#include <string.h>

#define MAX_OPS_NAMED 2

static void add_mpi_wait(struct vs_waits *waits, const struct vs_thread *thread, int64_t time)
{
	const struct vs_mpi_info *info = vs_mpi_info(thread->call.at.function);
	bool in_call = thread->call.at.process != NULL;
	struct vs_wait wait = { .thread = thread };

	if (vs_polling_at(&thread->polling, time) && (!in_call || vs_mpi_polls(info))) {
		wait.call = vs_whole_polling(thread);
		wait.polls = true;
		wait.any = wait.call->at.function != VS_MPI_Testall;
	} else if (in_call) {
		wait.call = vs_whole_call(thread);
		wait.any = info->variety == VS_IS_ANY || info->variety == VS_IS_SOME;
	} else {
		return;
	}
	wait.at = wait.call->at;
	wait.name = vs_mpi_info(wait.at.function)->name;
	VS_PUSH(waits->all, wait);
}

static int by_time(const void *a, const void *b)
{
	return VS_COMPARE(((const struct vs_wait *)a)->at.time,
			  ((const struct vs_wait *)b)->at.time);
}

static bool has_a_channel(const struct vs_process *process)
{
	VS_EACH_VALUE(struct vs_cq, cq, process->verbs->cqs)
		if (cq->channel && !cq->destroyed)
			return true;
	return false;
}

/* A program that waits on a channel's descriptor does so out of the hooks' sight. */
static void add_descriptor_wait(struct vs_waits *waits, const struct vs_thread *thread)
{
	const char *call = vs_site_of(&thread->captured).inside;

	if (!thread->latest.process || !call || !has_a_channel(thread->latest.process) ||
	    fnmatch("*(_)?(e)@(poll|ppoll|select|pselect)?(_*)", call, FNM_EXTMATCH))
		return;
	VS_PUSH(waits->all, (struct vs_wait){ .at = thread->latest,
					      .thread = thread,
					      .name = call + strspn(call, "_"),
					      .for_cq_event = true });
}

static void add_verbs_waits(struct vs_waits *waits, const struct vs_process *process, int64_t time)
{
	VS_EACH_VALUE(struct vs_thread, thread, process->threads) {
		if (thread->blocked.process)
			VS_PUSH(waits->all,
				(struct vs_wait){ .at = thread->blocked,
						  .thread = thread,
						  .name = thread->blocked_in,
						  .for_cq_event = !strcmp(thread->blocked_in,
									  "ibv_get_cq_event"),
						  .channel = thread->blocked_on });
		else if (!thread->call.at.process)
			add_descriptor_wait(waits, thread);
	}
	VS_EACH_VALUE(struct vs_cq, cq, process->verbs->cqs)
		if (vs_polling_at(&cq->polling, time))
			VS_PUSH(waits->all, (struct vs_wait){ .at = cq->polling.at,
							      .cq = cq,
							      .name = "ibv_poll_cq",
							      .polls = true });
	VS_EACH_VALUE(struct vs_refusal, refusal, process->verbs->refusals)
		if (vs_is_retried(refusal, time))
			VS_PUSH(waits->all, (struct vs_wait){ .at = refusal->at,
							      .name = refusal->call,
							      .polls = true });
}

void vs_find_waits(struct vs_waits *waits, const struct vs_process *process, int64_t time)
{
	waits->all.len = 0;
	VS_EACH_VALUE(struct vs_thread, thread, process->threads)
		add_mpi_wait(waits, thread, time);
	if (!process->mpi->init.process || process->mpi->finalized)
		add_verbs_waits(waits, process, time);
	VS_SORT(waits->all, by_time);
}

const struct vs_thread *vs_main_thread(const struct vs_process *process)
{
	const struct vs_thread *best = vs_map_get(&process->threads, VS_KEY(process->pid));

	VS_EACH_VALUE(struct vs_thread, thread, process->threads)
		if (thread->last_call.process && (!best || thread->returned > best->returned))
			best = thread;
	return best;
}

static bool has_unmatched(const struct vs_call *call)
{
	VS_EACH(op, call->ops)
		if (!(*op)->done && !(*op)->partner.process)
			return true;
	return false;
}

const char *vs_wait_text(struct vs_pool *pool, const struct vs_wait *wait)
{
	const char *text = vs_text(pool, "%s %s", wait->polls ? "polling" : "in",
				   wait->call ? vs_call_name(pool, &wait->at) : wait->name);
	const char *ops = NULL;
	int open = 0, named = 0;
	bool only_unmatched;

	if (!wait->call)
		return text;
	/* A matched operation is not what holds the call up, though it ends only with the call. */
	only_unmatched = has_unmatched(wait->call);
	VS_EACH(each, wait->call->ops) {
		const struct vs_op *op = *each;

		if (op->kind == VS_COLLECTIVE && op->at.seq == wait->at.seq)
			return vs_text(pool, "%s on %s", text, vs_comm_name(pool, op->comm));
		open += !op->done;
		if (op->done || (only_unmatched && op->partner.process) || named == MAX_OPS_NAMED)
			continue;
		ops = vs_join(pool, ops, wait->any ? " or " : " and ", vs_op_phrase(pool, op));
		named++;
	}
	if (open > named)
		ops = vs_text(pool, "%s, among %d operations", ops, open);
	return vs_join(pool, text, " for ", ops);
}

struct vs_mark vs_wait_mark(const struct vs_wait *wait)
{
	struct vs_mark mark = wait->at;
	const char *line = vs_site_of(&mark).line, *captured;

	if (!wait->thread || !wait->thread->captured.process)
		return mark;
	captured = vs_site_of(&wait->thread->captured).line;
	/* A call from a header's helper, say, is better placed by the whole stack. */
	if (captured && (!line || !wait->polls || !strcmp(line, captured)))
		mark.site = wait->thread->captured.site;
	return mark;
}
