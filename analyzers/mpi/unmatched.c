/*
 * unmatched-message: a send or receive whose partner can no longer come. Where an operation of the
 * opposite kind is left over too, and differs in one thing, that is the reason.
 */
#include "analyzers/mpi/calls.h"
#include "analyzers/mpi/history.h"
#include "analyzers/mpi/partners.h"
#include "replay/layers/mpi/partitions.h"

#include <sys/param.h>

/* Of each rank. */
#define MAX_LEFTOVERS 1024

/* The better explanations come first, as in kinds.def. */
enum miss { TAG, COMMUNICATOR, PEER, ABSENT };

struct notes {
	struct vs_history history;
	struct vs_map sent_nowhere; /* each rank's latest send to MPI_PROC_NULL */

	/* At the end. */
	struct vs_graph *graph;
	struct vs_ops unmatched;
	struct vs_partners partners; /* those of them that will stay so */
	struct vs_map paired;	     /* operations that a fault has been made of */
	struct vs_map leavings;	     /* by communicator */
};

struct pair {
	enum miss miss;
	const struct vs_op *send, *receive; /* one is NULL if the miss is ABSENT */
};

static enum miss miss_between(const struct vs_op *send, const struct vs_op *receive)
{
	bool to_it = vs_peer_of(send) == receive->at.process;
	bool from_it = receive->peer == VS_ANY || vs_peer_of(receive) == send->at.process;
	bool same_tag = receive->tag == VS_ANY || receive->tag == send->tag;

	if (vs_is_partitioned(send) != vs_is_partitioned(receive))
		return ABSENT;
	if (send->comm != receive->comm)
		return to_it && from_it && same_tag ? COMMUNICATOR : ABSENT;
	if (to_it && from_it)
		return same_tag ? ABSENT : TAG;
	return same_tag && (to_it || (from_it && receive->peer != VS_ANY)) ? PEER : ABSENT;
}

/* In MPICH a rank of -1 is MPI_PROC_NULL. A sender that means it also has sends that arrive. */
static const struct vs_op *sent_nowhere(const struct notes *notes, const struct vs_op *receive)
{
	const struct vs_process *peer = receive->kind == VS_SEND ? NULL : vs_peer_of(receive);
	const struct vs_op *send =
		peer ? vs_map_get(&notes->sent_nowhere, VS_KEY(peer->number)) : NULL;

	if (!send || vs_last_matched(&notes->history, receive))
		return NULL;
	return send->comm == receive->comm && send->tag == receive->tag &&
			       send->turn == receive->turn
		       ? send
		       : NULL;
}

/* Of two receives that one sender serves in every round, the one that is due was meant. */
static bool is_worse(const struct notes *notes, struct pair pair, struct pair best)
{
	int64_t its = vs_last_matched(&notes->history, pair.receive);
	int64_t other = best.miss == ABSENT ? 0 : vs_last_matched(&notes->history, best.receive);

	if (its && other && its != other && pair.miss != best.miss &&
	    vs_peer_of(pair.receive) == vs_peer_of(best.receive))
		return its > other;
	/* A receive that names the sender and the tag fits better than one that names neither. */
	if (MIN(pair.miss, best.miss) == TAG && MAX(pair.miss, best.miss) == PEER &&
	    pair.receive->any_source != best.receive->any_source &&
	    vs_peer_of(pair.receive->any_source ? best.receive : pair.receive) ==
		    pair.send->at.process)
		return pair.receive->any_source;
	return pair.miss > best.miss;
}

/* Whether `op` may have been meant for `other`. `within` is as for nearest(). */
static bool is_candidate(const struct notes *notes, struct pair pair, const struct vs_op *op,
			 const struct vs_processes *within)
{
	const struct vs_op *other = op == pair.send ? pair.receive : pair.send;
	/* The receive is one of every round, and the send is new. */
	bool is_usual = other == pair.receive && vs_last_matched(&notes->history, other) &&
			!vs_last_matched(&notes->history, op);

	/* A sender that has finalized is cause enough, with no guess that another was meant. */
	if (op == pair.receive && vs_finalize_node(vs_peer_of(op)) &&
	    other->at.process != vs_peer_of(op))
		return false;
	return (!within || is_usual || vs_processes_has(within, other->at.process)) &&
	       !vs_are_strangers(&notes->history, pair.send, pair.receive);
}

/* `within`, if not NULL, are the only ranks that the other end may be on. */
static struct pair nearest(const struct notes *notes, const struct vs_op *op,
			   const struct vs_processes *within)
{
	bool is_send = op->kind == VS_SEND, ambiguous = false;
	struct pair absent = { ABSENT, is_send ? op : NULL, is_send ? NULL : op }, best = absent;
	VS_FREED vs_partner_list partners = vs_partners_of(&notes->partners, op);

	VS_EACH(other, partners) {
		struct pair pair = { ABSENT, is_send ? op : other->op, is_send ? other->op : op };

		pair.miss = miss_between(pair.send, pair.receive);
		if (pair.miss == ABSENT || is_worse(notes, pair, best) ||
		    !is_candidate(notes, pair, op, within))
			continue;
		ambiguous = pair.miss == best.miss &&
			    (ambiguous || other->op->at.process !=
						  (is_send ? best.receive : best.send)->at.process);
		best = pair.miss == best.miss ? best : pair;
	}
	if (best.miss == ABSENT && sent_nowhere(notes, op))
		return (struct pair){ PEER, sent_nowhere(notes, op), op };
	return ambiguous && best.miss == PEER ? absent : best;
}

static void describe_near_miss(struct vs_node *finding, enum miss miss, const struct vs_op *send,
			       const struct vs_op *receive)
{
	const struct vs_process *sender = send->at.process, *receiver = receive->at.process;
	struct vs_pool *pool = finding->pool;
	const char *to = vs_member_name(pool, send->comm, send->peer);

	vs_blame(finding, sender);
	vs_blame(finding, receiver);
	vs_cite_op(finding, receive, "never matched");
	vs_cite_op(finding, send, "never received");
	if (miss == TAG) {
		VS_SAY(finding, "%s sent to %s with tag %d, but %s asked for tag %d", sender->name,
		       to, send->tag, receiver->name, receive->tag);
		finding->advice = "make the two tags agree";
	} else if (miss == COMMUNICATOR) {
		VS_SAY(finding, "%s sent to %s on %s, but %s asked on %s", sender->name, to,
		       vs_comm_name(pool, send->comm), receiver->name,
		       vs_comm_name(pool, receive->comm));
		finding->advice = "use one communicator at both ends, and not its duplicate";
	} else {
		VS_SAY(finding, "%s sent tag %d to %s, but %s asked for it from %s", sender->name,
		       send->tag, to, receiver->name,
		       vs_member_name(pool, receive->comm, receive->peer));
		finding->advice = "check how the destination and the source are computed";
	}
	/* While both ranks have calls to come, each may have had another partner in mind. */
	vs_doubt(finding,
		 miss == PEER || !(vs_finalize_node(sender) || vs_finalize_node(receiver)));
}

static void describe_absence(struct vs_node *finding, const struct vs_op *op)
{
	const struct vs_process *peer = op->peer == VS_ANY && op->comm->size == 2
						? vs_member(op->comm, !op->self)
						: vs_peer_of(op);
	const char *who = op->at.process->name, *other = peer ? peer->name : "every other rank";
	bool is_send = op->kind == VS_SEND;

	vs_blame(finding, op->at.process);
	vs_blame(finding, peer);
	vs_cite_op(finding, op, is_send ? "never received" : "never matched");
	if (peer)
		vs_cite_call(finding, &peer->runtime.finalize, "without a matching call");
	if (is_send)
		VS_SAY(finding,
		       "%s sent a message with tag %d to %s, which finalized without receiving it",
		       who, op->tag, other);
	else
		VS_SAY(finding, "%s asked for %s, but %s finalized without sending it", who,
		       vs_op_phrase(finding->pool, op), other);
	VS_ADVISE(finding, "check its %s, and that both ends count the same number of messages%s",
		  is_send ? "destination" : "source",
		  !is_send && vs_finalize_node(op->at.process)
			  ? "; cancel a receive that is no longer needed"
			  : "");
}

static struct vs_node *report(struct notes *notes, struct pair pair, int64_t time)
{
	struct vs_node *finding = vs_add_fault(notes->graph, VS_UNMATCHED_TAG + pair.miss, time);
	const struct vs_op *ops[] = { pair.send, pair.receive };

	finding->is_tentative = pair.miss == ABSENT;
	if (pair.send && pair.receive)
		describe_near_miss(finding, pair.miss, pair.send, pair.receive);
	else
		describe_absence(finding, pair.send ?: pair.receive);
	for (size_t i = 0; i < VS_COUNT(ops); i++) {
		vs_map_put(&notes->paired, VS_KEY((uintptr_t)ops[i]), notes);
		vs_link(finding, vs_op_node(notes->graph, ops[i]), VS_ACCOUNT,
			"nothing else can meet it");
	}
	return finding;
}

static bool is_all_finalized(const struct vs_need *need)
{
	const struct vs_process *own = need->at.process;
	const struct vs_processes *from = &need->from->ranks;
	bool is_excepted = need->any && !vs_finalize_node(own) && vs_processes_has(from, own);

	return own->job->state->done_suppliers[need->from->number] + is_excepted == from->all.len &&
	       (from->all.len > 1 || from->all.at[0] != own);
}

/*
 * Among ranks that wait for each other's messages, one from outside explains nothing: they would
 * wait just the same. It may where a rank is only held in a collective, or has finalized.
 */
static bool is_closed(const struct vs_processes *cycle)
{
	VS_EACH(process, cycle->all) {
		VS_EACH(need, vs_rank_of(*process)->needs)
			if (vs_op_needed(need) && vs_is_hopeless(need) &&
			    (vs_op_needed(need)->kind == VS_COLLECTIVE || is_all_finalized(need)))
				return false;
	}
	return true;
}

/* `within` is as for nearest(). */
static void explain_need(struct notes *notes, const struct vs_need *need,
			 const struct vs_processes *within)
{
	const struct vs_op *op = vs_op_needed(need);
	struct vs_node *finding;
	struct pair pair;

	if (!op || op->kind == VS_COLLECTIVE || op->partner.process || vs_unready_send(op) ||
	    !vs_is_hopeless(need) || !(is_all_finalized(need) || vs_is_in_cycle(need)) ||
	    vs_map_get(&notes->paired, VS_KEY((uintptr_t)op)))
		return;
	pair = nearest(notes, op, within);
	/* The message may suit another receive better. */
	if (pair.send && op == pair.receive && pair.send->queue &&
	    is_worse(notes, pair, nearest(notes, pair.send, within)))
		pair = (struct pair){ ABSENT, NULL, op };
	if (pair.miss == ABSENT && !is_all_finalized(need))
		return;
	finding = report(notes, pair, op->at.time);
	vs_doubt(finding, vs_may_be_matched(op) || (op->partitions && need->is_unsure));
	if (pair.miss != ABSENT) {
		vs_link(finding, vs_finalize_node(vs_peer_of(op)), VS_GUESS,
			"it took its part to be done");
		return;
	}
	VS_EACH(process, need->from->ranks.all) {
		if (*process == op->at.process)
			continue;
		finding->time = MAX(finding->time, (*process)->runtime.finalize.time);
		vs_link(finding, vs_finalize_node(*process), VS_ACCOUNT,
			"that call came too early");
	}
}

/* The latest times among some members. */
struct leaving {
	int64_t finalized; /* VS_NEVER if one has not */
	int64_t intact_since;
};

static struct leaving leaving_of(const struct vs_comm *comm, int first, int end)
{
	struct leaving all = { INT64_MIN, INT64_MIN };

	for (int member = first; member < end; member++) {
		const struct vs_process *peer = vs_member(comm, member);

		if (!vs_finalize_node(peer))
			return (struct leaving){ VS_NEVER, VS_NEVER };
		all.finalized = MAX(all.finalized, peer->runtime.finalize.time);
		all.intact_since = MAX(all.intact_since, peer->intact_since);
	}
	return all;
}

static struct leaving leaving_of_all(struct notes *notes, const struct vs_comm *comm)
{
	struct leaving *known = vs_map_get(&notes->leavings, VS_KEY(comm->id));

	if (!known) {
		known = vs_map_ensure(&notes->leavings, VS_KEY(comm->id), sizeof(*known));
		*known = leaving_of(comm, 0, comm->size);
	}
	return *known;
}

/* When its other end, or for a wildcard every possible one, finalized; or VS_NEVER. */
static int64_t abandoned_at(struct notes *notes, const struct vs_op *op)
{
	struct leaving peers = op->peer == VS_ANY ? leaving_of_all(notes, op->comm)
						  : leaving_of(op->comm, op->peer, op->peer + 1);

	return peers.intact_since >= op->at.time ? VS_NEVER : MAX(op->at.time, peers.finalized);
}

/* What stops nobody is no account of a rank's early leaving while something else is. */
static void explain_leftovers(struct notes *notes)
{
	VS_LOCAL_MAP(firsts);
	VS_FREED size_t *reported =
		vs_alloc(notes->graph->state->job->processes.len, sizeof(*reported));

	VS_EACH(each, notes->unmatched.all) {
		const struct vs_op *op = *each;
		int64_t time = abandoned_at(notes, op);
		struct vs_node *finding, *first;

		/* A receive that is only posted can still be cancelled. */
		if (time == VS_NEVER || !vs_rank_of(op->at.process) || vs_may_be_matched(op) ||
		    !(op->kind == VS_SEND || vs_finalize_node(op->at.process)) ||
		    vs_map_get(&notes->paired, VS_KEY((uintptr_t)op)))
			continue;
		if (++reported[op->at.process->number] > MAX_LEFTOVERS)
			continue;
		finding = report(notes, nearest(notes, op, NULL), time);
		VS_EACH(process, finding->ranks.all) {
			if (finding->is_tentative)
				vs_link(vs_finalize_node(*process), finding, VS_FACT,
					"nothing can be matched after it");
			first = vs_map_get(&firsts, VS_KEY((*process)->number)) ?: finding;
			vs_map_put(&firsts, VS_KEY((*process)->number), first);
			vs_link(first, finding, VS_GUESS, "the rank was out of step from there on");
		}
	}
}

static void matched(void *notes, const struct vs_op *send, const struct vs_op *receive)
{
	vs_note_match(&((struct notes *)notes)->history, send, receive);
}

static void op_started(void *data, struct vs_op *op)
{
	struct notes *notes = data;

	if (op->kind == VS_SEND && op->peer == VS_PROC_NULL && op->comm)
		vs_op_put(vs_map_put(&notes->sent_nowhere, VS_KEY(op->at.process->number),
				     vs_op_get(op)));
}

static void add_partitioned(struct notes *notes, const struct vs_mpi_job *mpi)
{
	VS_EACH_VALUE(struct vs_op, op, mpi->partitioned)
		if (!mpi->unmodelled[VS_IS_PARTITIONED] && !vs_partitions_are_hidden(op) &&
		    (op->kind == VS_SEND || !op->done))
			VS_PUSH(notes->unmatched.all, op);
}

static void conclude(void *data, const struct vs_state *state, struct vs_graph *graph)
{
	struct notes *notes = data;
	VS_LOCAL_MAP(closed);

	notes->graph = graph;
	notes->unmatched = vs_unmatched_ops(state->job);
	add_partitioned(notes, vs_mpi_job(state->job));
	/* A message to a rank that is still at work may yet be received. */
	VS_EACH(op, notes->unmatched.all)
		if (!vs_may_be_matched(*op) &&
		    (!vs_rank_of(vs_peer_of(*op)) || vs_cannot_go_on(vs_peer_of(*op))))
			vs_add_partner(&notes->partners, *op);
	VS_EACH(cycle, state->cycles)
		if (is_closed(*cycle))
			vs_map_put(&closed, VS_KEY((uintptr_t)*cycle), *cycle);
	VS_EACH(need, state->needs.all) {
		const struct vs_rank *rank = vs_rank_of(need->wait->at.process);

		if (rank->blocked)
			explain_need(notes, need,
				     vs_map_get(&closed, VS_KEY((uintptr_t)rank->cycle)));
	}
	explain_leftovers(notes);
}

static void release(void *data)
{
	struct notes *notes = data;

	VS_EACH_VALUE(struct vs_op, op, notes->sent_nowhere)
		vs_op_put(op);
	vs_map_clear(&notes->sent_nowhere, NULL);
	vs_map_clear(&notes->paired, NULL);
	vs_map_clear(&notes->leavings, free);
	vs_map_clear(&notes->history.last_sent, NULL);
	vs_partners_clear(&notes->partners);
	free(notes->unmatched.all.at);
}

VS_MPI_ANALYZER(unmatched, .op_started = op_started, .matched = matched);
