/* The consequence one-sided-collective: some ranks returned from a collective, and others never
 * did. */
#include "analyzers/mpi/calls.h"

struct sides {
	struct vs_processes returned, never;
	const struct vs_mark *call;
	bool stuck_in_it;
};

static void free_sides(void *value)
{
	struct sides *sides = value;

	if (!sides)
		return;
	vs_processes_clear(&sides->returned);
	vs_processes_clear(&sides->never);
	free(sides);
}

/* With `exactly` that collective, and else any by the same function. */
static bool is_in(const struct vs_rank *rank, const struct vs_collective *exactly,
		  uint16_t function)
{
	VS_EACH(need, rank->needs) {
		const struct vs_op *op = vs_op_needed(need);

		if (op && (exactly ? op->collective == exactly : op->at.function == function))
			return true;
	}
	return false;
}

/* Of a rank that lost events, only what it is seen to be in is known. */
static struct sides *sides_of(const struct vs_collective *collective)
{
	struct sides *sides = VS_NEW(struct sides);

	for (int member = 0; member < collective->comm->size; member++) {
		const struct vs_part *part = &collective->parts[member];

		if (!part->left || part->invalid || part->at.process->lost)
			continue;
		sides->call = sides->call ?: &part->at;
		if (part->at.function == sides->call->function)
			vs_processes_add(&sides->returned, part->at.process);
	}
	for (int member = 0; sides->call && member < collective->comm->size; member++) {
		const struct vs_part *part = &collective->parts[member];
		const struct vs_rank *rank = vs_rank_of(vs_member(collective->comm, member));

		if (!rank || rank->unseen || part->left ||
		    (!part->at.process && vs_has_entered(collective, member)) ||
		    (vs_has_gaps(rank->process) && !is_in(rank, collective, 0)))
			continue;
		if (rank->stuck || rank->done || rank->status == VS_DIED)
			vs_processes_add(&sides->never, rank->process);
		sides->stuck_in_it |= rank->stuck && is_in(rank, NULL, sides->call->function);
	}
	return sides;
}

static bool tells_more(const struct sides *a, const struct sides *b)
{
	if (!a->never.all.len || !b)
		return a->never.all.len > 0;
	return a->stuck_in_it != b->stuck_in_it ? a->stuck_in_it : a->call->time < b->call->time;
}

static void add(struct vs_graph *graph, struct sides *sides)
{
	struct vs_node *node = vs_node_for(graph, sides->call, 0, NULL);
	struct vs_pool *pool = &graph->pool;

	node->time = sides->call->time;
	VS_SAY(node, "%s returned from %s; %s never did", vs_ranks_name(pool, &sides->returned),
	       vs_call_name(pool, sides->call), vs_ranks_name(pool, &sides->never));
	node->listed_as = "one-sided-collective";
	node->is_headline = sides->stuck_in_it;
	VS_EACH(process, sides->never.all) {
		vs_blame(node, *process);
		vs_link(vs_rank_node(graph, *process), node, VS_FACT, "it did not get through");
		vs_link(vs_end_node(graph, *process), node, VS_FACT, "it did not get through");
		vs_link(vs_finalize_node(graph, *process), node, VS_FACT, "it did not get through");
	}
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	struct vs_map by_comm = { 0 };

	VS_EACH_VALUE(struct vs_collective, collective, vs_mpi_job(state->job)->collectives) {
		struct vs_key key = VS_KEY(collective->comm->id);
		struct sides *sides = sides_of(collective);

		free_sides(tells_more(sides, vs_map_get(&by_comm, key))
				   ? vs_map_put(&by_comm, key, sides)
				   : sides);
	}
	VS_EACH_VALUE(struct sides, sides, by_comm)
		add(graph, sides);
	vs_map_clear(&by_comm, free_sides);
}

const struct vs_analyzer vs_one_sided_analyzer = { .conclude = conclude };
