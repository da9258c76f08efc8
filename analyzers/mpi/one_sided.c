/* The consequence one-sided-collective: some ranks returned from it, and others never did. */
#include "analyzers/mpi/calls.h"

struct sides {
	const struct vs_collective *collective;
	const struct vs_mark *call; /* the first that returned */
	bool stuck_in_it;
};

/* With `exactly` that collective, and else any by the same function. */
static bool is_in(const struct vs_rank *rank, const struct vs_collective *exactly, int function)
{
	VS_EACH(need, rank->needs)
		if (vs_op_needed(need) && (exactly ? vs_op_needed(need)->collective == exactly
						   : need->at.function == function))
			return true;
	return false;
}

/* Of a rank that lost events, only what it is seen to be in is known. */
static void find_sides(struct sides *sides, struct vs_processes *back, struct vs_processes *never)
{
	const struct vs_collective *collective = sides->collective;
	const struct vs_part *parts = collective->parts;

	for (const struct vs_part *part = parts; part < parts + collective->comm->size; part++) {
		if (!part->left || part->invalid || part->at.process->lost)
			continue;
		sides->call = sides->call ?: &part->at;
		if (part->at.function == sides->call->function)
			vs_processes_add(back, part->at.process);
	}
	for (int member = 0; sides->call && member < collective->comm->size; member++) {
		const struct vs_rank *rank = vs_rank_of(vs_member(collective->comm, member));

		if (!rank || rank->unseen || parts[member].left ||
		    (!parts[member].at.process && vs_has_entered(collective, member)) ||
		    (vs_has_gaps(rank->process) && !is_in(rank, collective, 0)))
			continue;
		if (rank->stuck || rank->finalize || rank->status == VS_DIED)
			vs_processes_add(never, rank->process);
		sides->stuck_in_it |= rank->stuck && is_in(rank, NULL, sides->call->function);
	}
}

static void add(struct vs_graph *graph, struct sides *sides)
{
	struct vs_node *node = vs_node_for(graph, sides->call);
	const char *reason = "it did not get through";
	VS_LOCAL_SET(returned);

	find_sides(sides, &returned, &node->ranks);
	node->time = sides->call->time;
	VS_SAY(node, "%s returned from %s; %s never did", vs_ranks_name(node->pool, &returned),
	       vs_call_name(node->pool, sides->call), vs_ranks_name(node->pool, &node->ranks));
	node->listed_as = "one-sided-collective";
	node->is_headline = sides->stuck_in_it;
	VS_EACH(process, node->ranks.all) {
		vs_link(vs_rank_node(*process), node, VS_FACT, reason);
		vs_link(vs_end_node(*process), node, VS_FACT, reason);
		vs_link(vs_finalize_node(*process), node, VS_FACT, reason);
	}
}

/* On each communicator, the first that ranks are stuck in, or else the first of all. */
static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	struct vs_map by_comm = { 0 };

	VS_EACH_VALUE(struct vs_collective, collective, vs_mpi_job(state->job)->collectives) {
		struct sides *best =
			vs_map_ensure(&by_comm, VS_KEY(collective->comm->id), sizeof(*best));
		struct sides own = { .collective = collective };
		VS_LOCAL_SET(returned);
		VS_LOCAL_SET(never);

		find_sides(&own, &returned, &never);
		if (never.all.len && (!best->call || (own.stuck_in_it != best->stuck_in_it
							      ? own.stuck_in_it
							      : own.call->time < best->call->time)))
			*best = own;
	}
	VS_EACH_VALUE(struct sides, sides, by_comm)
		if (sides->call)
			add(graph, sides);
	vs_map_clear(&by_comm, free);
}

const struct vs_analyzer vs_one_sided_analyzer = { .conclude = conclude };
