/* unacked-event: a call that waits until every event of its object has been acknowledged. */
#include "analyzers/core/analyzer.h"
#include "analyzers/verbs/transfers.h"

#include <string.h>

static bool waits_for_acks(const char *call)
{
	return strstr(call, "_destroy_") || !strcmp(call, "rdma_migrate_id");
}

static void examine(const struct vs_state *state, const struct vs_thread *thread, bool is_async,
		    struct vs_verdict *verdict)
{
	const struct vs_process *process = thread->blocked.process;
	const struct vs_unacked *unacked =
		vs_map_get(&process->verbs->unacked, VS_UNACKED_KEY(thread->blocked_on, is_async));
	bool is_cm = !strncmp(thread->blocked_in, "rdma_", 5);
	struct vs_pool *pool = &verdict->pool;
	struct vs_finding *finding;

	if (!unacked)
		return;
	finding = vs_find_lapse(state, verdict, "unacked-event",
				is_cm	   ? "cm"
				: is_async ? "async"
					   : "cq",
				thread->blocked.time);
	vs_blame(finding, process);
	vs_cite(finding, &unacked->latest,
		is_cm	   ? "rdma_get_cm_event"
		: is_async ? "ibv_get_async_event"
			   : "ibv_get_cq_event",
		vs_text(pool, "the latest event: %s", unacked->name));
	vs_cite(finding, &thread->blocked, thread->blocked_in, "never returned");
	finding->summary = vs_text(pool, "%s is blocked in %s, because it has not acknowledged %s",
				   vs_process_name(pool, process), thread->blocked_in,
				   vs_counted(pool, (int64_t)unacked->count, "event"));
	finding->advice =
		vs_text(pool, "call %s for every event, and before the object is destroyed",
			is_cm	   ? "rdma_ack_cm_event"
			: is_async ? "ibv_ack_async_event"
				   : "ibv_ack_cq_events");
}

static void conclude(void *notes, const struct vs_state *state, struct vs_verdict *verdict)
{
	VS_EACH(rank, state->ranks) {
		VS_EACH_VALUE(struct vs_thread, thread, rank->process->threads) {
			if (!thread->blocked.process || !waits_for_acks(thread->blocked_in) ||
			    rank->unseen || rank->until - thread->blocked.time < state->patience)
				continue;
			examine(state, thread, true, verdict);
			examine(state, thread, false, verdict);
		}
	}
}

const struct vs_analyzer vs_acks_analyzer = { .conclude = conclude };
