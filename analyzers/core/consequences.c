/* What the rest of the job went through because of the root cause. */
#include "analyzers/core/diagnose.h"
#include "replay/layers/verbs/verbs.h"
#include "replay/symbols/sites.h"

#include <string.h>

#define MAX_GROUPS 5

struct sides {
	struct vs_processes returned, never;
	const struct vs_mark *call;
	bool stuck_in_it;
};

static void clear_sides(struct sides *sides)
{
	vs_processes_clear(&sides->returned);
	vs_processes_clear(&sides->never);
}

static bool is_stuck_in(const struct vs_rank *rank, uint16_t function)
{
	VS_EACH(need, rank->needs)
		if (need->op && need->op->at.function == function)
			return rank->stuck;
	return false;
}

static struct sides sides_of(const struct vs_state *state, const struct vs_collective *collective)
{
	struct sides sides = { 0 };

	for (int member = 0; member < collective->comm->size; member++) {
		if (!collective->parts[member].left || collective->parts[member].invalid)
			continue;
		sides.call = sides.call ?: &collective->parts[member].at;
		if (collective->parts[member].at.function == sides.call->function)
			vs_processes_add(&sides.returned, collective->parts[member].at.process);
	}
	for (int member = 0; sides.call && member < collective->comm->size; member++) {
		const struct vs_part *part = &collective->parts[member];
		const struct vs_rank *rank = vs_rank_of(state, vs_member(collective->comm, member));

		if (!rank || rank->unseen || part->left ||
		    (!part->at.process && vs_has_entered(collective, member)))
			continue;
		if (rank->stuck || rank->done || rank->status == VS_DIED)
			vs_processes_add(&sides.never, rank->process);
		sides.stuck_in_it |= is_stuck_in(rank, sides.call->function);
	}
	return sides;
}

static bool tells_more(const struct sides *a, const struct sides *b)
{
	if (!a->never.all.len || !b->never.all.len)
		return a->never.all.len > 0;
	return a->stuck_in_it != b->stuck_in_it ? a->stuck_in_it : a->call->time < b->call->time;
}

static const char *add_one_sided(const struct vs_state *state, struct vs_finding *root)
{
	struct vs_pool *pool = &root->verdict->pool;
	struct sides best = { 0 };
	const char *text = NULL;

	VS_EACH_VALUE(struct vs_collective, collective, state->job->mpi->collectives) {
		struct sides sides = sides_of(state, collective);

		if (tells_more(&sides, &best)) {
			clear_sides(&best);
			best = sides;
		} else {
			clear_sides(&sides);
		}
	}
	if (best.never.all.len) {
		text = vs_text(pool, "%s returned from %s; %s never did",
			       vs_ranks_name(pool, &best.returned), vs_call_name(pool, best.call),
			       vs_ranks_name(pool, &best.never));
		vs_follows(root, "one-sided-collective", &best.never, text);
	}
	clear_sides(&best);
	return best.stuck_in_it ? text : NULL;
}

struct group {
	const struct vs_wait *wait;
	struct vs_processes ranks;
};

static void add_group(struct vs_finding *root, struct group *group)
{
	struct vs_pool *pool = &root->verdict->pool;
	const struct vs_wait *wait = group->wait;
	const char *what = "in other calls";

	if (wait) {
		struct vs_mark at = vs_wait_mark(wait);

		what = group->ranks.all.len == 1 && !wait->polls
			       ? vs_wait_text(pool, wait)
			       : vs_text(pool, "in %s",
					 wait->call ? vs_call_name(pool, &wait->at) : wait->name);
		what = vs_placed(pool, what, &at);
	}
	vs_follows(root, "waiting", &group->ranks,
		   vs_text(pool, "%s %s %s", vs_ranks_name(pool, &group->ranks),
			   vs_agree(&group->ranks, "waits", "wait"), what));
}

static bool is_same_wait(const struct vs_wait *a, const struct vs_wait *b)
{
	return !strcmp(a->name, b->name) && a->at.coll_seq == b->at.coll_seq &&
	       vs_same_text(vs_site_of(&a->at).line, vs_site_of(&b->at).line);
}

static bool is_part_of_the_cause(const struct vs_finding *root, const struct vs_rank *rank)
{
	return vs_cites(root, &rank->waits.all.at[0].at) ||
	       (root->standing == VS_IMPASSE && vs_processes_has(&root->ranks, rank->process) &&
		root->evidence_omitted);
}

static void add_waiting(const struct vs_state *state, struct vs_finding *root)
{
	struct group groups[MAX_GROUPS + 1] = { 0 };

	VS_EACH(rank, state->ranks) {
		const struct vs_wait *wait = rank->waits.all.at;
		size_t i = 0;

		if (!rank->stuck || is_part_of_the_cause(root, rank))
			continue;
		while (i < MAX_GROUPS && groups[i].wait && !is_same_wait(groups[i].wait, wait))
			i++;
		if (i < MAX_GROUPS && !groups[i].wait)
			groups[i].wait = wait;
		vs_processes_add(&groups[i].ranks, rank->process);
	}
	for (size_t i = 0; i <= MAX_GROUPS && groups[i].ranks.all.len; i++)
		add_group(root, &groups[i]);
}

static void add_aftermath(const struct vs_state *state, struct vs_finding *root)
{
	struct vs_processes killed = { 0 }, flushed = { 0 }, drained = { 0 };
	struct vs_pool *pool = &root->verdict->pool;
	uint64_t flushes = 0;

	VS_EACH(rank, state->ranks) {
		if (rank->status == VS_KILLED && state->first_death != VS_NEVER)
			vs_processes_add(&killed, rank->process);
		if (rank->process->verbs->flushes)
			vs_processes_add(&flushed, rank->process);
		if (rank->process->verbs->last_wqe_events)
			vs_processes_add(&drained, rank->process);
		flushes += rank->process->verbs->flushes;
	}
	if (flushes)
		vs_follows(root, "flushed", &flushed,
			   vs_text(pool, "%s on %s",
				   vs_counted(pool, (int64_t)flushes, "flushed work request"),
				   vs_ranks_name(pool, &flushed)));
	if (drained.all.len)
		vs_follows(root, "last-wqe-reached", &drained,
			   vs_text(pool,
				   "IBV_EVENT_QP_LAST_WQE_REACHED on %s, as on any QP with an "
				   "SRQ that enters the error state",
				   vs_ranks_name(pool, &drained)));
	if (killed.all.len)
		vs_follows(root, "killed", &killed,
			   vs_text(pool, "%s %s killed in the clean-up",
				   vs_ranks_name(pool, &killed), vs_agree(&killed, "was", "were")));
}

const char *vs_add_consequences(const struct vs_state *state, struct vs_finding *root)
{
	const char *one_sided = add_one_sided(state, root);

	add_waiting(state, root);
	add_aftermath(state, root);
	return one_sided;
}
