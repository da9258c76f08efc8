/*
 * unmatched-message: a send or receive whose partner can no longer come. Where an operation of the
 * opposite kind is left over too, and differs in one thing, that is the reason.
 */
#include "analyzers/mpi/calls.h"
#include "analyzers/mpi/history.h"

#include <sys/param.h>

#define MAX_LEFTOVERS 1024

/* The better explanations come first, as in kinds.def. */
enum miss { TAG, COMMUNICATOR, PEER, ABSENT };

struct notes {
	struct vs_history history;
	struct vs_map sent_nowhere; /* each rank's latest send to MPI_PROC_NULL */
};

struct search {
	const struct notes *notes;
	const struct vs_state *state;
	struct vs_graph *graph;
	struct vs_ops unmatched;
	struct vs_map paired;	 /* operations that a fault has been made of */
	struct vs_map leftovers; /* each rank's first such fault that nobody waits for */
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

/* A message to a rank that is still at work may yet be received. */
static bool can_still_match(const struct search *search, const struct vs_op *op)
{
	const struct vs_rank *peer = vs_rank_of(peer_of(op));

	return peer && !vs_cannot_go_on(peer);
}

/*
 * A rank that has finalized is cause enough, and no guess is made that another was meant. So the
 * message must be its own, or the receive.
 */
static bool passes_over_finalized(const struct search *search, const struct vs_op *op,
				  const struct vs_op *other)
{
	const struct vs_rank *peer = vs_rank_of(peer_of(op));

	return op->kind != VS_SEND && peer && peer->done && other->at.process != peer->process;
}

/* In MPICH a rank of -1 is MPI_PROC_NULL. A sender that means it also has sends that arrive. */
static const struct vs_op *sent_nowhere(const struct search *search, const struct vs_op *receive)
{
	const struct vs_op *send =
		peer_of(receive) && receive->kind != VS_SEND
			? vs_map_get(&search->notes->sent_nowhere, VS_KEY(peer_of(receive)->number))
			: NULL;

	return send && send->comm == receive->comm && send->tag == receive->tag &&
			       send->turn == receive->turn &&
			       !vs_last_matched(&search->notes->history, receive)
		       ? send
		       : NULL;
}

/* Of two receives that one sender serves in every round, its message was meant for the one that is
 * due. */
static bool is_worse(const struct search *search, const struct pair *pair, const struct pair *best)
{
	const struct vs_history *history = &search->notes->history;
	int64_t its = vs_last_matched(history, pair->receive);
	int64_t other = best->miss == ABSENT ? 0 : vs_last_matched(history, best->receive);

	if (its && other && its != other && pair->miss != best->miss &&
	    peer_of(pair->receive) == peer_of(best->receive))
		return its > other;
	return pair->miss > best->miss;
}

/* The receive is one of every round, and the send is new. */
static bool is_usual(const struct search *search, const struct pair *pair,
		     const struct vs_op *receive)
{
	return receive == pair->receive && vs_last_matched(&search->notes->history, receive) &&
	       !vs_last_matched(&search->notes->history, pair->send);
}

/* `within`, if not NULL, are the only ranks that the other end may be on. */
static struct pair nearest(const struct search *search, const struct vs_op *op,
			   const struct vs_processes *within)
{
	bool is_send = op->kind == VS_SEND, ambiguous = false;
	struct pair absent = { ABSENT, is_send ? op : NULL, is_send ? NULL : op }, best = absent;
	const struct vs_op *chosen = NULL;

	VS_EACH(each, search->unmatched.all) {
		const struct vs_op *other = *each;
		struct pair pair = { ABSENT, is_send ? op : other, is_send ? other : op };

		if ((other->kind == VS_SEND) == is_send)
			continue;
		pair.miss = miss_between(pair.send, pair.receive);
		if (pair.miss == ABSENT || is_worse(search, &pair, &best) ||
		    vs_may_be_matched(other) || can_still_match(search, other) ||
		    passes_over_finalized(search, op, other) ||
		    (within && !vs_processes_has(within, other->at.process) &&
		     !is_usual(search, &pair, other)) ||
		    vs_are_strangers(&search->notes->history, pair.send, pair.receive))
			continue;
		if (pair.miss == best.miss) {
			ambiguous |= chosen && other->at.process != chosen->at.process;
			continue;
		}
		best = pair;
		chosen = other;
		ambiguous = false;
	}
	if (best.miss == ABSENT && sent_nowhere(search, op))
		return (struct pair){ PEER, sent_nowhere(search, op), op };
	return ambiguous && best.miss == PEER ? absent : best;
}

static const char *near_miss_text(struct vs_pool *pool, const struct pair *pair)
{
	const struct vs_op *send = pair->send, *receive = pair->receive;
	const char *sender = send->at.process->name;
	const char *receiver = receive->at.process->name;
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

static void describe_near_miss(const struct search *search, struct vs_node *finding,
			       const struct pair *pair)
{
	static const char *const advice[] = {
		[TAG] = "make the two tags agree",
		[COMMUNICATOR] = "use one communicator at both ends, and not its duplicate",
		[PEER] = "check how the destination and the source are computed",
	};
	const struct vs_rank *sender = vs_rank_of(pair->send->at.process);
	const struct vs_rank *receiver = vs_rank_of(pair->receive->at.process);

	vs_blame(finding, pair->send->at.process);
	vs_blame(finding, pair->receive->at.process);
	vs_cite_op(finding, pair->receive, "never matched");
	vs_cite_op(finding, pair->send, "never received");
	finding->summary = near_miss_text(finding->pool, pair);
	finding->advice = advice[pair->miss];
	/* While both ranks have calls to come, each may have had another partner in mind. */
	vs_doubt(finding,
		 pair->miss == PEER || !sender || !receiver || !(sender->done || receiver->done));
}

static void describe_absence(struct vs_node *finding, const struct vs_op *op)
{
	const char *who = op->at.process->name;
	const struct vs_process *peer = op->peer == VS_ANY && op->comm->size == 2
						? vs_member(op->comm, !op->self)
						: peer_of(op);
	const char *other = peer ? peer->name : "every other rank";

	vs_blame(finding, op->at.process);
	vs_blame(finding, peer);
	vs_cite_op(finding, op, op->kind == VS_SEND ? "never received" : "never matched");
	if (peer)
		vs_cite_call(finding, &peer->runtime.finalize, "without a matching call");
	if (op->kind == VS_SEND)
		VS_SAY(finding,
		       "%s sent a message with tag %d to %s, which finalized without receiving it",
		       who, op->tag, other);
	else
		VS_SAY(finding, "%s asked for %s, but %s finalized without sending it", who,
		       vs_op_phrase(finding->pool, op), other);
	finding->advice =
		vs_text(finding->pool,
			"check its %s, and that both ends count the same number of messages%s",
			op->kind == VS_SEND ? "destination" : "source",
			op->kind == VS_SEND || !vs_rank_of(op->at.process)->done
				? ""
				: "; cancel a receive that is no longer needed");
}

static struct vs_node *report(struct search *search, const struct pair *pair, int64_t time)
{
	struct vs_graph *graph = search->graph;
	struct vs_node *finding = vs_add_fault(graph, VS_UNMATCHED_TAG + pair->miss, time);
	const struct vs_op *ops[] = { pair->send, pair->receive };

	finding->is_tentative = pair->miss == ABSENT;
	if (pair->send && pair->receive)
		describe_near_miss(search, finding, pair);
	else
		describe_absence(finding, pair->send ?: pair->receive);
	for (size_t i = 0; i < VS_COUNT(ops); i++) {
		vs_map_put(&search->paired, VS_KEY((uintptr_t)ops[i]), search);
		vs_link(finding, vs_op_node(graph, ops[i]), VS_ACCOUNT, "nothing else can meet it");
	}
	return finding;
}

static bool is_all_finalized(const struct vs_need *need)
{
	VS_EACH(process, need->from->ranks.all)
		if (!vs_rank_of(*process)->done && (!need->any || *process != need->at.process))
			return false;
	return need->from->ranks.all.len > 1 || need->from->ranks.all.at[0] != need->at.process;
}

/*
 * Among ranks that wait for each other's messages, one from outside explains nothing: they would
 * wait just the same. It may where a rank is only held in a collective, or has finalized.
 */
static bool is_closed(const struct vs_processes *cycle)
{
	VS_EACH(process, cycle->all) {
		VS_EACH(need, vs_rank_of(*process)->needs)
			if (vs_is_hopeless(need) &&
			    (vs_op_needed(need)->kind == VS_COLLECTIVE || is_all_finalized(need)))
				return false;
	}
	return true;
}

/* `within` is as for nearest(). */
static void explain_need(struct search *search, const struct vs_need *need,
			 const struct vs_processes *within)
{
	const struct vs_op *op = vs_op_needed(need);
	bool is_left_alone = is_all_finalized(need);
	struct vs_node *finding;
	struct pair pair;

	if (!(is_left_alone || vs_is_in_cycle(need)) ||
	    vs_map_get(&search->paired, VS_KEY((uintptr_t)op)))
		return;
	pair = nearest(search, op, within);
	/* The message may suit another receive better. */
	if (pair.miss != ABSENT && op == pair.receive && pair.send->queue &&
	    is_worse(search, &pair, (struct pair[]){ nearest(search, pair.send, within) }))
		pair = (struct pair){ ABSENT, NULL, op };
	if (pair.miss == ABSENT && !is_left_alone)
		return;
	finding = report(search, &pair, op->at.time);
	vs_doubt(finding, vs_may_be_matched(op));
	VS_EACH(process, need->from->ranks.all) {
		if (pair.miss != ABSENT || *process == op->at.process)
			continue;
		finding->time = MAX(finding->time, (*process)->runtime.finalize.time);
		vs_link(finding, vs_finalize_node(search->graph, *process), VS_ACCOUNT,
			"that call came too early");
	}
	/* Having sent it, a rank may leave in good faith. */
	if (pair.miss != ABSENT)
		vs_link(finding, vs_finalize_node(search->graph, peer_of(op)), VS_GUESS,
			"it took its part to be done");
}

static void explain_waits(struct search *search)
{
	struct vs_map closed = { 0 };

	VS_EACH(cycle, search->state->cycles)
		if (is_closed(*cycle))
			vs_map_put(&closed, VS_KEY((uintptr_t)*cycle), *cycle);
	VS_EACH(rank, search->state->ranks) {
		VS_EACH(need, rank->needs)
			if (rank->blocked && vs_op_needed(need) && vs_is_hopeless(need) &&
			    vs_op_needed(need)->kind != VS_COLLECTIVE)
				explain_need(search, need,
					     vs_map_get(&closed, VS_KEY((uintptr_t)rank->cycle)));
	}
	vs_map_clear(&closed, NULL);
}

/* When its other end, or for a wildcard every possible one, finalized; or VS_NEVER. */
static int64_t abandoned_at(const struct vs_op *op)
{
	int first = op->peer == VS_ANY ? 0 : op->peer;
	int last = op->peer == VS_ANY ? op->comm->size - 1 : op->peer;
	int64_t time = op->at.time;

	for (int member = first; member <= last; member++) {
		const struct vs_process *peer = vs_member(op->comm, member);

		if (!peer || !peer->runtime.finalize.process || peer->intact_since >= op->at.time)
			return VS_NEVER;
		if (peer->runtime.finalize.time > time)
			time = peer->runtime.finalize.time;
	}
	return time;
}

/* What stops nobody is no account of a rank's early leaving while something else is. */
static void link_leftover(struct search *search, struct vs_node *finding)
{
	VS_EACH(process, finding->ranks.all) {
		struct vs_key key = VS_KEY((*process)->number);

		if (finding->is_tentative)
			vs_link(vs_finalize_node(search->graph, *process), finding, VS_FACT,
				"nothing can be matched after it");
		if (vs_map_get(&search->leftovers, key))
			vs_link(vs_map_get(&search->leftovers, key), finding, VS_GUESS,
				"the rank was out of step from there on");
		else
			vs_map_put(&search->leftovers, key, finding);
	}
}

static void explain_leftovers(struct search *search)
{
	size_t reported = 0;

	VS_EACH(each, search->unmatched.all) {
		const struct vs_op *op = *each;
		const struct vs_rank *owner = vs_rank_of(op->at.process);
		int64_t time = abandoned_at(op);
		struct pair pair;

		/* A receive that is only posted can still be cancelled. */
		if (time == VS_NEVER || !owner || vs_may_be_matched(op) ||
		    !(op->kind == VS_SEND || owner->done) ||
		    vs_map_get(&search->paired, VS_KEY((uintptr_t)op)))
			continue;
		if (++reported > MAX_LEFTOVERS)
			return;
		pair = nearest(search, op, NULL);
		link_leftover(search, report(search, &pair, time));
	}
}

static void matched(void *notes, const struct vs_op *send, const struct vs_op *receive)
{
	vs_note_match(&((struct notes *)notes)->history, send, receive);
}

static void op_started(void *notes, struct vs_op *op)
{
	if (op->kind == VS_SEND && op->peer == VS_PROC_NULL && op->comm)
		vs_op_put(vs_map_put(&((struct notes *)notes)->sent_nowhere,
				     VS_KEY(op->at.process->number), vs_op_get(op)));
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	struct search search = { notes, state, graph, .unmatched = vs_unmatched_ops(state->job) };

	explain_waits(&search);
	explain_leftovers(&search);
	vs_map_clear(&search.paired, NULL);
	vs_map_clear(&search.leftovers, NULL);
	free(search.unmatched.all.at);
}

static void put_op(void *op)
{
	vs_op_put(op);
}

static void release(void *data)
{
	struct notes *notes = data;

	vs_history_clear(&notes->history);
	vs_map_clear(&notes->sent_nowhere, put_op);
}

VS_MPI_ANALYZER(unmatched, .op_started = op_started, .matched = matched);
