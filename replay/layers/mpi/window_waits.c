/* What keeps a call on a window from returning: a lock, a post, a complete, or an idle target. */
#include "replay/layers/mpi/names.h"

/* Apart from the suppliers that others keep for the same owner. */
#define LOCK_RIVALS 3

static const struct vs_window_call *present_call(const struct vs_thread *thread)
{
	const struct vs_mpi_thread *own = vs_mpi_thread(thread);
	const struct vs_window_call *call = &own->windows.latest;

	return own->call.at.process && call->comm && call->seq == own->call.at.seq ? call : NULL;
}

static bool is_in_mpi(const struct vs_process *process)
{
	if (!process)
		return false;
	VS_EACH_VALUE(struct vs_thread, thread, process->threads)
		if (vs_present_call(thread) ||
		    vs_polling_at(&vs_mpi_thread(thread)->polling, process->job->now))
			return true;
	return false;
}

static bool covers(int a, int b)
{
	return a == b || a == VS_ANY || b == VS_ANY;
}

/* Its owner is itself in a call that needs the lock, and so no likelier to have it. */
static bool is_awaited(const struct vs_comm *comm, const struct vs_lock *lock, int target)
{
	VS_EACH_VALUE(struct vs_thread, thread, lock->at.process->threads) {
		const struct vs_window_call *call = present_call(thread);

		if (call && call->comm == comm && covers(call->target, target))
			return true;
	}
	return false;
}

static bool stands_in_way(const struct vs_window_call *call, const struct vs_lock *other)
{
	int target = other->target == VS_ANY ? call->target : other->target;
	const struct vs_lock *own = vs_lock_on(call->comm->window, call->self, target);

	return own && other->origin != call->self && covers(call->target, other->target) &&
	       (own->exclusive || other->exclusive) && !own->is_granted && !own->no_check &&
	       !other->no_check && (other->is_granted || !is_awaited(call->comm, other, target));
}

static struct vs_holdup holdup_of(const struct vs_window_call *call, int reason, int member)
{
	return (struct vs_holdup){ .reason = reason,
				   .comm = call->comm,
				   .self = call->self,
				   .member = member,
				   .target = member };
}

/* Returns whether there are any. A lock that is known to be granted leaves no doubt. */
static bool add_locks(struct vs_holdups *holdups, const struct vs_window_call *call, bool granted)
{
	size_t before = holdups->all.len;

	VS_EACH_VALUE(struct vs_lock, other, call->comm->window->locks) {
		struct vs_holdup holdup = holdup_of(call, VS_LOCK_HELD, other->origin);

		if (other->is_granted != granted || !stands_in_way(call, other))
			continue;
		holdup.target = other->target == VS_ANY ? call->target : other->target;
		holdup.at = other->at;
		holdup.is_rival = !granted || call->target == VS_ANY;
		holdup.is_unsure = !granted && !is_in_mpi(vs_member(call->comm, holdup.target));
		VS_PUSH(holdups->all, holdup);
	}
	return holdups->all.len > before;
}

static bool is_behind(uint32_t turn, uint32_t other)
{
	return (int32_t)(turn - other) < 0;
}

/* `turn` is the latest of the peer's that the trace has. */
static void add_peer(struct vs_holdups *holdups, struct vs_holdup holdup,
		     const struct vs_group_epoch *epoch, uint32_t turn)
{
	const struct vs_process *peer = vs_member(holdup.comm, holdup.member);

	holdup.at = epoch->at;
	holdup.is_unsure = !peer || peer->lost || peer->intact_since == VS_NEVER ||
			   (peer->wrapped && !turn) ||
			   holdup.comm->window->members[holdup.member].has_unlisted_group;
	VS_PUSH(holdups->all, holdup);
}

static bool add_posts(struct vs_holdups *holdups, const struct vs_window_call *call)
{
	const struct vs_rma_window *window = call->comm->window;
	const struct vs_group_epoch *epoch = &window->members[call->self].access;
	size_t before = holdups->all.len;

	VS_EACH(peer, epoch->peers) {
		const struct vs_epoch_pair *pair =
			vs_map_get(&window->pairs, VS_KEY(call->self, *peer));

		if (covers(call->target, *peer) && is_behind(pair->posted, pair->started))
			add_peer(holdups, holdup_of(call, VS_NOT_POSTED, *peer), epoch,
				 pair->posted);
	}
	return holdups->all.len > before;
}

static void add_completes(struct vs_holdups *holdups, const struct vs_window_call *call)
{
	const struct vs_rma_window *window = call->comm->window;
	const struct vs_group_epoch *epoch = &window->members[call->self].exposure;

	VS_EACH(peer, epoch->peers) {
		const struct vs_epoch_pair *pair =
			vs_map_get(&window->pairs, VS_KEY(*peer, call->self));

		if (is_behind(pair->completing, pair->posted))
			add_peer(holdups, holdup_of(call, VS_NOT_COMPLETED, *peer), epoch,
				 pair->started);
		else if (is_behind(pair->completed, pair->posted))
			VS_PUSH(holdups->all, holdup_of(call, VS_NOT_SERVED, *peer));
	}
}

/* Many libraries serve an access only while its target is inside MPI. */
static void add_targets(struct vs_holdups *holdups, const struct vs_window_call *call)
{
	const struct vs_window_member *own = &call->comm->window->members[call->self];

	if (call->target != VS_ANY && call->target != call->self)
		VS_PUSH(holdups->all, holdup_of(call, VS_NOT_SERVED, call->target));
	for (int member = 0;
	     call->target == VS_ANY && vs_map_count(&own->pending) && member < call->comm->size;
	     member++)
		if (member != call->self && vs_has_pending(own, member))
			VS_PUSH(holdups->all, holdup_of(call, VS_NOT_SERVED, member));
}

static void add_for_origin(struct vs_holdups *holdups, const struct vs_window_call *call)
{
	if (add_posts(holdups, call) || add_locks(holdups, call, true))
		return;
	if (!add_locks(holdups, call, false) || holdups->all.at[holdups->all.len - 1].is_unsure)
		add_targets(holdups, call);
}

struct vs_holdups vs_find_holdups(const struct vs_wait *wait)
{
	const struct vs_window_call *call = vs_call_of(wait) ? present_call(wait->thread) : NULL;
	struct vs_holdups holdups = { 0 };

	if (!vs_call_of(wait))
		return holdups;
	if (wait->polls) {
		VS_EACH_VALUE(struct vs_window_call, test,
			      vs_mpi_thread(wait->thread)->windows.tests)
			if (!is_behind(test->seq, wait->at.seq))
				add_completes(&holdups, test);
	} else if (call && wait->at.function == VS_MPI_Win_wait) {
		add_completes(&holdups, call);
	} else if (call && wait->at.function != VS_MPI_Win_post) {
		add_for_origin(&holdups, call);
	}
	VS_EACH(op, vs_call_of(wait)->ops) {
		const struct vs_rma *access = (*op)->access;

		if (access && !(*op)->done && !call)
			add_for_origin(&holdups,
				       &(struct vs_window_call){ access->comm, 0, access->origin,
								 access->target, NULL });
	}
	return holdups;
}

/* Those of one wait make one need, which any of them may meet. */
static void need_rivals(struct vs_needs *needs, struct vs_need need,
			const struct vs_holdups *holdups)
{
	struct vs_suppliers *from = NULL;
	size_t count = 0;
	bool is_new;

	VS_EACH(holdup, holdups->all) {
		if (!holdup->is_rival)
			continue;
		from = from ?: vs_suppliers_of(needs, need.wait, LOCK_RIVALS, &is_new);
		vs_add_supplier(from, vs_member(holdup->comm, holdup->member));
		need.loose |= holdup->is_unsure;
		count++;
	}
	if (!from)
		return;
	vs_processes_settle(&from->ranks);
	need.from = from;
	need.any = need.is_unsure = count > 1;
	need.loose |= from->has_strangers;
	VS_PUSH(needs->all, need);
}

void vs_window_needs(struct vs_needs *needs, const struct vs_wait *wait)
{
	VS_FREED struct vs_holdups holdups = vs_find_holdups(wait);
	const struct vs_need blank = { .wait = wait, .at = wait->at };

	need_rivals(needs, blank, &holdups);
	VS_EACH(holdup, holdups.all) {
		struct vs_need need = blank;

		if (holdup->is_rival)
			continue;
		need.from = vs_only_supplier(needs, vs_member(holdup->comm, holdup->member));
		need.undriven = holdup->reason == VS_NOT_SERVED ? "MPI" : NULL;
		need.loose = need.undriven || holdup->is_unsure || need.from->has_strangers;
		VS_PUSH(needs->all, need);
	}
}

const char *vs_window_awaited_text(struct vs_pool *pool, const struct vs_wait *wait)
{
	VS_FREED struct vs_holdups holdups = vs_find_holdups(wait);
	const struct vs_holdup *first = holdups.all.at;
	const char *who;
	VS_LOCAL_SET(ranks);

	if (!first)
		return NULL;
	VS_EACH(holdup, holdups.all)
		if (holdup->reason == first->reason)
			vs_processes_add(&ranks, vs_member(holdup->comm, holdup->member));
	who = ranks.all.len ? vs_ranks_name(pool, &ranks) : "an unknown rank";
	switch (first->reason) {
	case VS_LOCK_HELD:
		return vs_text(pool, " for the lock of %s on %s", who,
			       vs_member_name(pool, first->comm, first->target));
	case VS_NOT_POSTED:
		return vs_text(pool, " for MPI_Win_post of %s", who);
	case VS_NOT_COMPLETED:
		return vs_text(pool, " for MPI_Win_complete of %s", who);
	default:
		return vs_text(pool, " for %s", who);
	}
}
