/* deadlock/cycle: ranks that wait for each other. */
#include "analyzers/core/analyzer.h"

#define MAX_LINKS_NAMED 4

/* The first thing that the rank lacks from within the cycle. */
static const struct vs_need *link_of(const struct vs_state *state, const struct vs_processes *cycle,
				     const struct vs_rank *rank, const struct vs_process **next)
{
	VS_EACH(need, rank->needs) {
		if (!vs_is_hopeless(state, need))
			continue;
		VS_EACH(process, need->from.all) {
			*next = *process;
			if (vs_processes_has(cycle, *process))
				return need;
		}
	}
	return NULL;
}

static void report(const struct vs_state *state, const struct vs_processes *cycle,
		   struct vs_verdict *verdict)
{
	struct vs_finding *finding =
		vs_find(verdict, "deadlock", "cycle", VS_IMPASSE, vs_cycle_time(state, cycle));
	struct vs_pool *pool = &verdict->pool;
	const char *links = NULL;
	bool only_sends = true;

	VS_EACH(process, cycle->all) {
		const struct vs_rank *rank = vs_rank_of(state, *process);
		const struct vs_process *next = NULL;
		const struct vs_need *need = link_of(state, cycle, rank, &next);

		vs_blame(finding, *process);
		vs_doubt(finding, vs_might_move(rank));
		if (!need)
			continue;
		only_sends &= need->op->kind == VS_SEND;
		vs_cite_op(finding, need->op,
			   need->op->at.seq == need->wait->at.seq ? "never returned"
								  : "never finished");
		vs_cite_wait(finding, need->wait, rank->until);
		if (finding->ranks.all.len <= MAX_LINKS_NAMED)
			links = vs_join(
				pool, links, ", ",
				vs_text(pool, "%s in %s for %s", vs_process_name(pool, *process),
					need->wait->name,
					need->any ? "any rank" : vs_process_name(pool, next)));
	}
	finding->summary =
		vs_text(pool, "%s %s: %s%s", vs_ranks_name(pool, &finding->ranks),
			vs_agree(&finding->ranks, "waits for itself", "wait for each other"),
			links ?: "", cycle->all.len > MAX_LINKS_NAMED ? ", and so on" : "");
	finding->ruled_out = "a rank that died or is still at work; a message that was sent but "
			     "not delivered";
	finding->advice = only_sends ? "a blocking send may wait for its receive, and a large one "
				       "will; use MPI_Sendrecv, or post the receives first"
				     : "change the order of these calls on one of the ranks, or "
				       "start all operations before waiting for any";
}

static void conclude(void *notes, const struct vs_state *state, struct vs_verdict *verdict)
{
	VS_EACH(cycle, state->cycles) {
		const struct vs_process *next;

		/* A lone rank that waits only for finalized ones is no cycle. */
		if (link_of(state, cycle, vs_rank_of(state, cycle->all.at[0]), &next))
			report(state, cycle, verdict);
	}
}

const struct vs_analyzer vs_deadlock_analyzer = { .conclude = conclude };
