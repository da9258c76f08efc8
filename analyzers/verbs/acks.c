/* unacked-event: a call that waits until every event of its object has been acknowledged. */
#include "analyzers/verbs/transfers.h"

#include <string.h>

static const struct source {
	enum vs_kind kind;
	const char *get, *ack;
} cq = { VS_UNACKED_CQ, "ibv_get_cq_event", "ibv_ack_cq_events" },
  async = { VS_UNACKED_ASYNC, "ibv_get_async_event", "ibv_ack_async_event" },
  cm = { VS_UNACKED_CM, "rdma_get_cm_event", "rdma_ack_cm_event" };

static void examine(struct vs_graph *graph, const struct vs_thread *thread, bool is_async)
{
	const struct vs_process *process = thread->blocked.process;
	const struct vs_unacked *unacked = vs_map_get(&vs_verbs(process)->unacked,
						      VS_UNACKED_KEY(thread->blocked_on, is_async));
	const struct source *source = !strncmp(thread->blocked_in, "rdma_", 5) ? &cm
				      : is_async			       ? &async
									       : &cq;
	struct vs_node *finding;

	if (!unacked)
		return;
	finding = vs_add_omission(graph, source->kind, process, thread->blocked.time);
	/* Nothing but the acknowledgement can end that call. */
	finding->is_tentative = false;
	finding->reacts = VS_TO_GROUP;
	vs_link(finding, vs_rank_node(process), VS_FACT, "the call waits for the acknowledgement");
	vs_blame(finding, process);
	VS_CITE(finding, &unacked->latest, source->get, "the latest event: %s", unacked->name);
	vs_cite(finding, &thread->blocked, thread->blocked_in, "never returned");
	VS_SAY(finding, "%s is blocked in %s, because it has not acknowledged %s", process->name,
	       thread->blocked_in, VS_COUNTED(finding, unacked->count, "event"));
	VS_ADVISE(finding, "call %s for every event, and before the object is destroyed",
		  source->ack);
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	VS_EACH_VALUE(struct vs_thread, thread, rank->process->threads) {
		if (!thread->blocked.process || rank->unseen ||
		    rank->until - thread->blocked.time < graph->state->patience ||
		    !(strstr(thread->blocked_in, "_destroy_") ||
		      !strcmp(thread->blocked_in, "rdma_migrate_id")))
			continue;
		examine(graph, thread, true);
		examine(graph, thread, false);
	}
}

const struct vs_analyzer vs_acks_analyzer = { .each_rank = each_rank };
