/* host-lost: a host fell silent, while the job went on to fail or hang on the others. */
#include "replay/model/hosts.h"

#include "analyzers/core/analyzer.h"

static struct vs_node *add_host(struct vs_graph *graph, const struct vs_rank *rank)
{
	const struct vs_host *host = rank->process->part;
	struct vs_node *node = vs_add_fault(graph, VS_HOST_LOST, rank->gone);
	struct vs_mark seen = { .process = rank->process, .time = host->last_sign };

	node->confidence = VS_LIKELY;
	node->is_unfelt = !host->clock || !graph->state->has_errors;
	node->is_failure = true;
	node->reacts = VS_TO_JOB;
	VS_CITE(node, &seen, "heartbeat", "the last sign of life from %s", host->name);
	node->identity = host->name;
	node->advice =
		"see whether it crashed, lost power, or lost the trace's file system; if it is "
		"still up, 'verbscope diagnose' there recovers its last events";
	return node;
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	struct vs_pool *pool = &graph->pool;
	VS_LOCAL_MAP(by_host);

	VS_EACH(rank, state->ranks) {
		struct vs_key key = VS_KEY((uintptr_t)rank->process->part);
		struct vs_node *host;

		if (rank->status != VS_ALIVE || !rank->end)
			continue;
		host = vs_map_get(&by_host, key) ?: add_host(graph, rank);
		vs_map_put(&by_host, key, host);
		vs_blame(host, rank->process);
		vs_link(host, rank->end, VS_FACT, "it ran on that host");
		vs_link(rank->end, rank->node, VS_FACT, "it is gone");
	}
	VS_EACH_VALUE(struct vs_node, node, by_host) {
		const struct vs_host *host = node->ranks.all.at[0]->part;
		const char *when = host->clock ? vs_duration(pool, host->last_sign) : NULL;

		VS_SAY(node, "host %s, with %s, %s while the other hosts went on", host->name,
		       vs_ranks_name(pool, &node->ranks),
		       vs_join(pool, "fell silent", " at ", when));
	}
}

const struct vs_analyzer vs_hosts_analyzer = { .conclude = conclude };
