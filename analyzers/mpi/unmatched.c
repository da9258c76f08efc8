/*
 * unmatched-message: a send or receive whose partner can no longer come. Where an operation of the
 * opposite kind is left over too, and differs in one thing, that is the reason.
 */
#include "analyzers/core/analyzer.h"
#include "analyzers/mpi/history.h"

#define MAX_LEFTOVERS 1024

/* The better explanations come first. */
enum miss { TAG, COMMUNICATOR, PEER, ABSENT };

struct search {
	const struct vs_state *state;
	const struct vs_history *history;
	struct vs_verdict *verdict;
	struct vs_map explained; /* operations */
};

struct pair {
	enum miss miss;
	const struct vs_op *send, *receive; /* one is NULL if the miss is ABSENT */
};

static const struct vs_process *peer_of(const struct vs_op *op)
{
	return vs_member(op->comm, op->peer);
}

static enum miss miss_between(const struct vs_op *send, const struct vs_op *receive)
{
	bool to_it = peer_of(send) == receive->at.process;
	bool from_it = receive->peer == VS_ANY || peer_of(receive) == send->at.process;
	bool same_tag = receive->tag == VS_ANY || receive->tag == send->tag;

	if (send->comm != receive->comm)
		return to_it && from_it && same_tag ? COMMUNICATOR : ABSENT;
	if (to_it && from_it)
		return same_tag ? ABSENT : TAG;
	return same_tag && (to_it || (from_it && receive->peer != VS_ANY)) ? PEER : ABSENT;
}

/* The other end may have matched it in a gap of its trace, or where nothing is recorded. */
static bool is_doubtful(const struct vs_op *op)
{
	const struct vs_process *peer = peer_of(op);

	return op->cancelling || (op->peer >= 0 && !peer) || vs_is_out_of_sight(op, op->peer) ||
	       op->at.process->mpi->callback.process ||
	       op->at.time <= op->at.process->intact_since ||
	       (peer && (peer->mpi->callback.process || op->at.time <= peer->intact_since));
}

/* A message to a rank that is still at work may yet be received. */
static bool can_still_match(const struct search *search, const struct vs_op *op)
{
	const struct vs_rank *peer = vs_rank_of(search->state, peer_of(op));

	return peer && !vs_cannot_go_on(peer);
}

/* `within`, if not NULL, are the only ranks that the other end may be on. */
static struct pair nearest(const struct search *search, const struct vs_op *op,
			   const struct vs_processes *within)
{
	bool is_send = op->kind == VS_SEND, ambiguous = false;
	struct pair absent = { ABSENT, is_send ? op : NULL, is_send ? NULL : op }, best = absent;
	const struct vs_op *chosen = NULL;

	VS_EACH(each, search->state->unmatched) {
		const struct vs_op *other = *each;
		struct pair pair = { ABSENT, is_send ? op : other, is_send ? other : op };

		if ((other->kind == VS_SEND) == is_send)
			continue;
		pair.miss = miss_between(pair.send, pair.receive);
		if (pair.miss == ABSENT || pair.miss > best.miss || is_doubtful(other) ||
		    can_still_match(search, other) ||
		    (within && !vs_processes_has(within, other->at.process)) ||
		    vs_are_strangers(search->history, pair.send, pair.receive))
			continue;
		if (pair.miss == best.miss) {
			ambiguous |= chosen && other->at.process != chosen->at.process;
			continue;
		}
		best = pair;
		chosen = other;
		ambiguous = false;
	}
	return ambiguous && best.miss == PEER ? absent : best;
}

static const char *near_miss_text(struct vs_pool *pool, const struct pair *pair)
{
	const struct vs_op *send = pair->send, *receive = pair->receive;
	const char *sender = vs_process_name(pool, send->at.process);
	const char *receiver = vs_process_name(pool, receive->at.process);
	const char *to = vs_member_name(pool, send->comm, send->peer);

	if (pair->miss == TAG)
		return vs_text(pool, "%s sent to %s with tag %d, but %s asked for tag %d", sender,
			       to, send->tag, receiver, receive->tag);
	if (pair->miss == COMMUNICATOR)
		return vs_text(pool, "%s sent to %s on %s, but %s asked on %s", sender, to,
			       vs_comm_name(pool, send->comm), receiver,
			       vs_comm_name(pool, receive->comm));
	return vs_text(pool, "%s sent tag %d to %s, but %s asked for it from %s", sender, send->tag,
		       to, receiver, vs_member_name(pool, receive->comm, receive->peer));
}

static void describe_near_miss(const struct search *search, struct vs_finding *finding,
			       const struct pair *pair)
{
	static const char *const advice[] = {
		[TAG] = "make the two tags agree",
		[COMMUNICATOR] =
			"use one communicator at both ends; a duplicate does not match its "
			"original",
		[PEER] = "check how the destination and the source are computed",
	};
	const struct vs_rank *sender = vs_rank_of(search->state, pair->send->at.process);
	const struct vs_rank *receiver = vs_rank_of(search->state, pair->receive->at.process);

	vs_blame(finding, pair->send->at.process);
	vs_blame(finding, pair->receive->at.process);
	vs_cite_op(finding, pair->receive, "never matched");
	vs_cite_op(finding, pair->send, "never received");
	finding->summary = near_miss_text(&finding->verdict->pool, pair);
	finding->advice = advice[pair->miss];
	/* While both ranks have calls to come, each may have had another partner in mind. */
	vs_doubt(finding,
		 pair->miss == PEER || !sender || !receiver || !(sender->done || receiver->done));
}

static void describe_absence(struct vs_finding *finding, const struct vs_op *op)
{
	struct vs_pool *pool = &finding->verdict->pool;
	const char *who = vs_process_name(pool, op->at.process);
	const struct vs_process *peer = op->peer == VS_ANY && op->comm->size == 2
						? vs_member(op->comm, !op->self)
						: peer_of(op);
	const char *other = peer ? vs_process_name(pool, peer) : "every other rank";

	vs_blame(finding, op->at.process);
	vs_blame(finding, peer);
	vs_cite_op(finding, op, op->kind == VS_SEND ? "never received" : "never matched");
	if (peer)
		vs_cite_call(finding, &peer->mpi->finalize, "without a matching call");
	if (op->kind == VS_SEND)
		finding->summary = vs_text(
			pool,
			"%s sent a message with tag %d to %s, which finalized without receiving it",
			who, op->tag, other);
	else
		finding->summary =
			vs_text(pool, "%s asked for %s, but %s finalized without sending it", who,
				vs_op_phrase(pool, op), other);
	finding->advice = "check that both ends count the same number of messages; cancel and "
			  "complete a receive that is no longer needed";
}

static struct vs_finding *report(struct search *search, const struct pair *pair, int64_t time)
{
	static const char *const reasons[] = { "tag", "communicator", "peer", "absent" };
	struct vs_finding *finding = vs_find(search->verdict, "unmatched-message",
					     reasons[pair->miss], VS_IMPASSE, time);

	vs_map_put(&search->explained, VS_KEY((uintptr_t)pair->send), search);
	vs_map_put(&search->explained, VS_KEY((uintptr_t)pair->receive), search);
	if (pair->send && pair->receive)
		describe_near_miss(search, finding, pair);
	else
		describe_absence(finding, pair->send ?: pair->receive);
	return finding;
}

static bool is_all_finalized(const struct vs_state *state, const struct vs_need *need)
{
	VS_EACH(process, need->from.all)
		if (!vs_rank_of(state, *process)->done)
			return false;
	return true;
}

/*
 * Among ranks that wait for each other's messages, one from outside explains nothing: they would
 * wait just the same. It may where a rank is only held in a collective, or has finalized.
 */
static bool is_closed(const struct vs_state *state, const struct vs_processes *cycle)
{
	VS_EACH(process, cycle->all) {
		VS_EACH(need, vs_rank_of(state, *process)->needs)
			if (vs_is_hopeless(state, need) &&
			    (need->op->kind == VS_COLLECTIVE || is_all_finalized(state, need)))
				return false;
	}
	return true;
}

static void explain_cycle(struct search *search, const struct vs_processes *cycle)
{
	const struct vs_state *state = search->state;
	const struct vs_processes *within = is_closed(state, cycle) ? cycle : NULL;

	VS_EACH(process, cycle->all) {
		const struct vs_rank *rank = vs_rank_of(state, *process);

		VS_EACH(need, rank->needs) {
			struct vs_finding *finding;
			struct pair pair;

			if (!vs_is_hopeless(state, need) || need->op->kind == VS_COLLECTIVE ||
			    vs_map_get(&search->explained, VS_KEY((uintptr_t)need->op)))
				continue;
			pair = nearest(search, need->op, within);
			if (pair.miss == ABSENT && !is_all_finalized(state, need))
				continue;
			/*
			 * A wrong envelope comes before the mere absence that it
			 * causes elsewhere.
			 */
			finding = report(search, &pair,
					 vs_cycle_time(state, cycle) - (pair.miss != ABSENT));
			vs_cite_wait(finding, need->wait, rank->until);
			vs_doubt(finding, rank->process->lost || is_doubtful(need->op));
			VS_EACH(member, cycle->all)
				vs_processes_add(&finding->involved, *member);
		}
	}
}

/* When its other end, or for a wildcard every possible one, finalized; or VS_NEVER. */
static int64_t abandoned_at(const struct vs_op *op)
{
	int first = op->peer == VS_ANY ? 0 : op->peer;
	int last = op->peer == VS_ANY ? op->comm->size - 1 : op->peer;
	int64_t time = op->at.time;

	for (int member = first; member <= last; member++) {
		const struct vs_process *peer = vs_member(op->comm, member);

		if (!peer || !peer->mpi->finalize.process || peer->intact_since >= op->at.time)
			return VS_NEVER;
		if (peer->mpi->finalize.time > time)
			time = peer->mpi->finalize.time;
	}
	return time;
}

static void explain_leftovers(struct search *search)
{
	size_t reported = 0;

	VS_EACH(each, search->state->unmatched) {
		const struct vs_op *op = *each;
		const struct vs_rank *owner = vs_rank_of(search->state, op->at.process);
		int64_t time = abandoned_at(op);
		struct pair pair;

		/* A receive that is only posted can still be cancelled. */
		if (time == VS_NEVER || !owner || is_doubtful(op) ||
		    !(op->kind == VS_SEND || owner->done) ||
		    vs_map_get(&search->explained, VS_KEY((uintptr_t)op)))
			continue;
		if (++reported > MAX_LEFTOVERS)
			return;
		pair = nearest(search, op, NULL);
		/* Dated like the cycles, which tell more where both come of one mistake. */
		report(search, &pair, time + search->state->patience);
	}
}

static void matched(void *history, const struct vs_op *send, const struct vs_op *receive)
{
	vs_note_match(history, send, receive);
}

static void conclude(void *history, const struct vs_state *state, struct vs_verdict *verdict)
{
	struct search search = { .state = state, .history = history, .verdict = verdict };

	VS_EACH(cycle, state->cycles)
		explain_cycle(&search, cycle);
	explain_leftovers(&search);
	vs_map_clear(&search.explained, NULL);
}

static void release(void *history)
{
	vs_history_clear(history);
}

const struct vs_analyzer vs_unmatched_analyzer = {
	.state_size = sizeof(struct vs_history),
	.observer = { .matched = matched },
	.conclude = conclude,
	.release = release,
};
