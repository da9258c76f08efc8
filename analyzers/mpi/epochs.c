/*
 * unmatched-epoch: a rank finalized without the post, the complete or the unlock that another waits
 * for. It also shows, in a cycle of waits, the locks and epochs that the cycle runs through.
 */
#include "analyzers/mpi/calls.h"

static void cite_holdup(struct vs_node *node, const struct vs_holdup *holdup)
{
	const char *whom = vs_member_name(node->pool, holdup->comm, holdup->target);

	if (holdup->reason == VS_LOCK_HELD)
		vs_cite_call(node, &holdup->at,
			     vs_text(node->pool, "locks %s in %s; never unlocked", whom,
				     vs_comm_name(node->pool, holdup->comm)));
	else if (holdup->reason != VS_NOT_SERVED)
		vs_cite_call(node, &holdup->at, vs_text(node->pool, "its group has %s", whom));
}

static const char *advice_for(const struct vs_holdup *holdup)
{
	if (holdup->reason == VS_LOCK_HELD)
		return "release a lock on every path, and before waiting for another rank; take "
		       "several in the same order on all ranks";
	return "a rank in the group of a post must start an epoch for the poster, and the reverse; "
	       "post before you start";
}

static void report(struct vs_graph *graph, const struct vs_rank *rank, const struct vs_wait *wait,
		   const struct vs_holdup *holdup)
{
	static const char *const omissions[] = {
		[VS_LOCK_HELD] = "releasing its lock",
		[VS_NOT_POSTED] = "a matching MPI_Win_post",
		[VS_NOT_COMPLETED] = "a matching MPI_Win_start and MPI_Win_complete",
	};
	const struct vs_process *other = vs_member(holdup->comm, holdup->member);
	struct vs_node *fault =
		vs_add_fault(graph, VS_UNMATCHED_EPOCH, other->runtime.finalize.time);

	fault->is_tentative = true;
	vs_blame(fault, other);
	if (holdup->reason != VS_LOCK_HELD)
		vs_blame(fault, rank->process);
	cite_holdup(fault, holdup);
	vs_cite_wait(fault, wait, rank->until);
	vs_cite_call(fault, &other->runtime.finalize,
		     vs_text(fault->pool, "without %s", omissions[holdup->reason]));
	VS_SAY(fault, "%s waits in %s on %s, but %s finalized without %s", rank->process->name,
	       wait->name, vs_comm_name(fault->pool, holdup->comm), other->name,
	       omissions[holdup->reason]);
	fault->advice = advice_for(holdup);
	vs_doubt(fault, holdup->is_rival || wait->polls);
	vs_link(fault, rank->node, VS_ACCOUNT, "nothing else can end that wait");
	vs_link(fault, vs_finalize_node(other), VS_ACCOUNT, "that call came too early");
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	VS_EACH(wait, rank->waits.all) {
		VS_FREED struct vs_holdups holdups =
			rank->blocked ? vs_find_holdups(wait) : (struct vs_holdups){ 0 };

		VS_EACH(holdup, holdups.all)
			if (holdup->reason != VS_NOT_SERVED && !holdup->is_unsure &&
			    vs_finalize_node(vs_member(holdup->comm, holdup->member)))
				report(graph, rank, wait, holdup);
	}
}

static void cite_within(struct vs_node *cycle, const struct vs_wait *wait)
{
	VS_FREED struct vs_holdups holdups = vs_find_holdups(wait);

	VS_EACH(holdup, holdups.all) {
		if (holdup->reason == VS_NOT_SERVED ||
		    !vs_processes_has(&cycle->ranks, vs_member(holdup->comm, holdup->member)))
			continue;
		cite_holdup(cycle, holdup);
		cycle->advice = advice_for(holdup);
	}
}

static void annotate(struct vs_node *finding)
{
	if (finding->kind != VS_CYCLE)
		return;
	VS_EACH(process, finding->ranks.all) {
		VS_EACH(wait, vs_rank_of(*process)->waits.all)
			cite_within(finding, wait);
	}
}

const struct vs_analyzer vs_epochs_analyzer = { .each_rank = each_rank, .annotate = annotate };
