/*
 * wildcard-race: a wildcard took one message where it was meant for another. That other message is
 * left over, and either a named receive lacks the one that was taken, or its sender is never
 * answered.
 */
#include "analyzers/mpi/calls.h"

#define MAX_LINES 4096
/* To each rank. */
#define MAX_MESSAGES 1024

/* What one line's wildcards have taken from one sender. */
struct taken {
	struct vs_op *latest;
	int tag;      /* as asked for, perhaps VS_ANY */
	uint64_t run; /* the latest in which it was served */
};

/* A run is a line's receives with no other blocking receive or collective between them. */
struct line {
	struct vs_map senders;
	struct taken *latest,
		*twice; /* the second was served twice in the present run, or is NULL */
	uint64_t run, length, shortest;
};

struct receiver {
	struct vs_map lines;
	struct line *running; /* or NULL */
	size_t examined;      /* of the messages that it has left over */
};

struct notes {
	struct vs_map receivers;
	size_t lines;
};

static void op_done(void *data, struct vs_op *op, const struct vs_mark *in)
{
	struct notes *notes = data;
	struct vs_key own = VS_KEY(op->at.process->number);
	struct receiver *receiver;
	struct taken *taken;
	struct line *line;

	if (op->kind == VS_SEND || !op->comm)
		return;
	if (op->kind != VS_RECEIVE || !(op->any_source || op->any_tag) || op->peer < 0) {
		receiver = notes->lines ? vs_map_get(&notes->receivers, own) : NULL;
		if (receiver && op->kind != VS_PROBE)
			receiver->running = NULL;
		return;
	}
	receiver = vs_map_ensure(&notes->receivers, own, sizeof(*receiver));
	if (vs_map_count(&receiver->lines) >= MAX_LINES)
		return;
	line = vs_map_ensure(&receiver->lines, VS_KEY(op->at.site, op->comm->id), sizeof(*line));
	notes->lines += !line->run;
	if (receiver->running != line) {
		if (line->run++ && (!line->shortest || line->length < line->shortest))
			line->shortest = line->length;
		line->length = 0;
		line->twice = NULL;
	}
	receiver->running = line;
	line->length++;
	line->latest = taken = vs_map_ensure(&line->senders, VS_KEY(op->peer), sizeof(*taken));
	line->twice = taken->run == line->run ? taken : line->twice;
	vs_op_put(taken->latest);
	*taken = (struct taken){ vs_op_get(op), op->any_tag ? VS_ANY : op->tag, line->run };
}

/* A message that was sent after a later collective could not have been there in time. */
static bool could_have_taken(const struct taken *taken, const struct vs_op *send)
{
	const struct vs_op *wildcard = taken->latest;

	return wildcard->comm == send->comm &&
	       (wildcard->any_source || wildcard->peer == send->self) &&
	       (taken->tag == VS_ANY || taken->tag == send->tag) &&
	       (wildcard->peer != send->self || wildcard->tag != send->tag) &&
	       (int32_t)(send->turn - wildcard->turn) <= 0;
}

static void report(struct vs_graph *graph, const struct taken *taken, const struct vs_op *send,
		   const struct vs_need *need)
{
	const struct vs_op *wildcard = taken->latest;
	struct vs_node *node = vs_add_fault(graph, VS_WILDCARD_RACE, wildcard->at.time);

	node->confidence = VS_LIKELY;
	vs_blame(node, wildcard->at.process);
	vs_cite_op(node, wildcard, NULL);
	vs_cite_call(node, &wildcard->partner, "the message that it took");
	vs_cite_op(node, send, "never received");
	vs_cite_op(node, vs_op_needed(need), "never finished");
	VS_SAY(node, "a wildcard of %s took the message of %s with tag %d, and left that of %s",
	       wildcard->at.process->name,
	       vs_member_name(&graph->pool, wildcard->comm, wildcard->peer), wildcard->tag,
	       send->at.process->name);
	node->advice = "name the source, or give each exchange and each round a tag of its own";
	vs_link(node, vs_need_node(graph, need), VS_FACT,
		"it needed the match to go the other way");
	vs_link(node, vs_op_node(graph, send), VS_FACT, "the wildcard was its receive");
	vs_link(node, vs_finalize_node(wildcard->at.process), VS_GUESS, "it had all its messages");
}

static bool robs_a_receive(struct vs_graph *graph, const struct vs_rank *rank,
			   const struct line *line, const struct vs_op *send)
{
	VS_EACH(need, rank->needs) {
		const struct vs_op *op = vs_op_needed(need);
		const struct taken *taken = op && op->kind != VS_SEND && op->kind != VS_COLLECTIVE
						    ? vs_map_get(&line->senders, VS_KEY(op->peer))
						    : NULL;

		if (taken && vs_is_hopeless(need) && op->comm == send->comm && !op->partitions &&
		    (op->tag == VS_ANY || op->tag == taken->latest->tag) &&
		    could_have_taken(taken, send)) {
			report(graph, taken, send, need);
			return true;
		}
	}
	return false;
}

/* A run that is shorter than any before has too few receives, which is no race. */
static bool leaves_a_sender(struct vs_graph *graph, const struct vs_rank *rank,
			    const struct line *line, const struct vs_op *send)
{
	const struct vs_rank *sender = vs_rank_of(send->at.process);
	const struct taken *usual = vs_map_get(&line->senders, VS_KEY(send->self));
	const struct taken *taken = line->twice ?: line->latest;

	if (!sender || !rank->cycle || sender->cycle != rank->cycle ||
	    (usual && usual->run == line->run) ||
	    !(line->twice || (usual && line->length >= line->shortest)) ||
	    !could_have_taken(taken, send))
		return false;
	VS_EACH(need, sender->needs) {
		if (vs_is_in_cycle(need)) {
			report(graph, taken, send, need);
			return true;
		}
	}
	return false;
}

static void examine(const struct notes *notes, struct vs_graph *graph, const struct vs_op *send)
{
	const struct vs_rank *rank = vs_rank_of(vs_member(send->comm, send->peer));
	struct receiver *receiver =
		rank && rank->blocked ? vs_map_get(&notes->receivers, VS_KEY(rank->process->number))
				      : NULL;

	if (!receiver || vs_may_be_matched(send) || ++receiver->examined > MAX_MESSAGES)
		return;
	VS_EACH_VALUE(struct line, line, receiver->lines)
		if (line->latest->latest->at.time > rank->process->intact_since &&
		    (robs_a_receive(graph, rank, line, send) ||
		     leaves_a_sender(graph, rank, line, send)))
			return;
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_FREED struct vs_ops ops = vs_unmatched_ops(state->job);

	for (size_t i = 0; i < ops.all.len; i++)
		if (ops.all.at[i]->kind == VS_SEND)
			examine(notes, graph, ops.all.at[i]);
}

static void release(void *data)
{
	struct notes *notes = data;

	VS_EACH_VALUE(struct receiver, receiver, notes->receivers) {
		VS_EACH_VALUE(struct line, line, receiver->lines)
			vs_map_clear(&line->senders, vs_free_op_holder);
		vs_map_clear(&receiver->lines, free);
	}
	vs_map_clear(&notes->receivers, free);
}

VS_MPI_ANALYZER(wildcards, .op_done = op_done);
