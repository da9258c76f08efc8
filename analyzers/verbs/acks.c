/* unacked-event: a call that waits until every event of its object has been acknowledged. */
#include "analyzers/verbs/transfers.h"

#include <string.h>

static bool waits_for_acks(const char *call)
{
	return strstr(call, "_destroy_") || !strcmp(call, "rdma_migrate_id");
}

static void examine(const struct vs_thread *thread, bool is_async, struct vs_graph *graph)
{
	const struct vs_process *process = thread->blocked.process;
	const struct vs_unacked *unacked = vs_map_get(&vs_verbs(process)->unacked,
						      VS_UNACKED_KEY(thread->blocked_on, is_async));
	bool is_cm = !strncmp(thread->blocked_in, "rdma_", 5);
	struct vs_node *finding;

	if (!unacked)
		return;
	finding = vs_add_omission(graph,
				  is_cm	     ? VS_UNACKED_CM
				  : is_async ? VS_UNACKED_ASYNC
					     : VS_UNACKED_CQ,
				  process, thread->blocked.time);
	/* Nothing but the acknowledgement can end that call. */
	finding->is_tentative = false;
	finding->reacts = VS_TO_GROUP;
	vs_link(finding, vs_rank_node(graph, process), VS_FACT,
		"the call waits for the acknowledgement");
	vs_blame(finding, process);
	VS_CITE(finding, &unacked->latest,
		is_cm	   ? "rdma_get_cm_event"
		: is_async ? "ibv_get_async_event"
			   : "ibv_get_cq_event",
		"the latest event: %s", unacked->name);
	vs_cite(finding, &thread->blocked, thread->blocked_in, "never returned");
	VS_SAY(finding, "%s is blocked in %s, because it has not acknowledged %s", process->name,
	       thread->blocked_in, vs_counted(&graph->pool, (int64_t)unacked->count, "event"));
	finding->advice =
		vs_text(&graph->pool, "call %s for every event, and before the object is destroyed",
			is_cm	   ? "rdma_ack_cm_event"
			: is_async ? "ibv_ack_async_event"
				   : "ibv_ack_cq_events");
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH(rank, state->ranks) {
		VS_EACH_VALUE(struct vs_thread, thread, rank->process->threads) {
			if (!thread->blocked.process || !waits_for_acks(thread->blocked_in) ||
			    rank->unseen || rank->until - thread->blocked.time < state->patience)
				continue;
			examine(thread, true, graph);
			examine(thread, false, graph);
		}
	}
}

const struct vs_analyzer vs_acks_analyzer = { .conclude = conclude };
