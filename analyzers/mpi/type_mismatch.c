/* type-mismatch. No library notices it, so it is claimed only where the matching is certain. */
#include "analyzers/mpi/calls.h"

#include <inttypes.h>
#include <sys/param.h>

/* And one more for each process, as all may have made one mistake. */
#define MAX_CLASHES 2048

/* The first of the messages from one line to another whose types differ. */
struct clash {
	struct vs_op *send, *receive;
	struct vs_difference difference;
	uint64_t count;
};

struct notes {
	struct vs_map by_lines;
	struct vs_map probed; /* the sends that matched probes have taken, by their marks */
};

static struct vs_key key_of(const struct vs_mark *send)
{
	return VS_KEY(send->process->number, send->seq);
}

/* After a gap the model may pair a message with the receive of another, until it finds its step. */
static bool is_certain(const struct vs_op *send, const struct vs_op *receive)
{
	const struct vs_flow *flow;

	if (receive->is_guess || vs_may_be_matched(send) || vs_may_be_matched(receive))
		return false;
	if (!vs_has_gaps(send->at.process) && !vs_has_gaps(receive->at.process))
		return true;
	flow = vs_find_flow(send->comm, send->self, send->peer);
	return flow && !flow->out_of_step && send->channel_seq &&
	       send->channel_seq == receive->channel_seq;
}

/* A message that is too long is message-truncated. */
static bool differs(const struct vs_op *send, const struct vs_op *receive,
		    struct vs_difference *difference)
{
	return vs_types_differ(send->sent.type, receive->received.type, send->bytes, difference) &&
	       send->bytes <= receive->bytes;
}

static void note(struct notes *notes, const struct vs_op *send, const struct vs_op *receive,
		 struct vs_difference difference)
{
	struct vs_key key = VS_KEY(send->at.process->number, send->at.site,
				   receive->at.process->number, receive->at.site);
	struct clash *clash;

	if (vs_map_count(&notes->by_lines) >= MAX_CLASHES + send->at.process->job->processes.len &&
	    !vs_map_get(&notes->by_lines, key))
		return;
	clash = vs_map_ensure(&notes->by_lines, key, sizeof(*clash));
	if (!clash->count++)
		*clash = (struct clash){ vs_op_get((struct vs_op *)send),
					 vs_op_get((struct vs_op *)receive), difference, 1 };
}

static void matched(void *data, const struct vs_op *send, const struct vs_op *receive)
{
	struct vs_difference difference;
	struct notes *notes = data;

	if (receive->kind == VS_PROBE && send->sent.type && is_certain(send, receive))
		vs_op_put(vs_map_put(&notes->probed, key_of(&send->at),
				     vs_op_get((struct vs_op *)send)));
	else if (differs(send, receive, &difference) && is_certain(send, receive))
		note(notes, send, receive, difference);
}

/* Only the receive of a probed message has its partner from the start. */
static void op_started(void *data, struct vs_op *op)
{
	struct vs_difference difference;
	struct notes *notes = data;
	struct vs_op *send;

	if (!op->partner.process || op->kind != VS_RECEIVE)
		return;
	send = vs_map_take(&notes->probed, key_of(&op->partner));
	if (send && differs(send, op, &difference))
		note(notes, send, op, difference);
	vs_op_put(send);
}

/* The order of their events need not be the one in which the library saw their calls. */
static bool calls_from_threads(const struct vs_process *process)
{
	int count = 0;

	VS_EACH_VALUE(struct vs_thread, thread, process->threads)
		count += thread->call != NULL;
	return count > 1 && process->runtime.threaded;
}

static void cite(struct vs_node *finding, const struct vs_op *op, const struct vs_data *data)
{
	vs_cite_op(finding, op, vs_data_text(finding->pool, data));
}

static void report(struct vs_graph *graph, const struct clash *clash)
{
	const struct vs_op *send = clash->send, *receive = clash->receive;
	const struct vs_process *sender = send->at.process, *receiver = receive->at.process;
	struct vs_node *finding =
		vs_add_fault(graph, VS_TYPE_MISMATCH, MAX(send->at.time, receive->at.time));

	vs_blame(finding, receiver);
	vs_blame(finding, sender);
	cite(finding, receive, &receive->received);
	cite(finding, send, &send->sent);
	VS_SAY(finding, "%s sent %s, but %s received it as %s", sender->name, clash->difference.one,
	       sender == receiver ? "it" : receiver->name, clash->difference.other);
	if (clash->difference.at)
		VS_SAY_MORE(finding, ", at byte %" PRId64 " of the message", clash->difference.at);
	if (clash->count > 1)
		VS_SAY_MORE(finding, " (%s)", VS_COUNTED(finding, clash->count, "message"));
	finding->advice = "give both ends the same sequence of predefined types; MPI converts "
			  "nothing, and for raw bytes there is MPI_BYTE";
	if (receiver->ending.words.mpi_error == VS_ERR_TYPE && !receive->done)
		vs_link_failed_call(finding, receiver, VS_NEVER);
	else if (!vs_has_survived(receiver, finding->time))
		vs_link(finding, vs_death_node(receiver), VS_GUESS,
			"the rank went on with what that message gave it");
}

static void conclude(void *data, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH_VALUE(struct clash, clash, ((struct notes *)data)->by_lines)
		if (!clash->send->cancelling && !calls_from_threads(clash->send->at.process) &&
		    !calls_from_threads(clash->receive->at.process))
			report(graph, clash);
}

static void free_clash(void *clash)
{
	vs_op_put(((struct clash *)clash)->receive);
	vs_free_op_holder(clash);
}

static void put_op(void *op)
{
	vs_op_put(op);
}

static void release(void *data)
{
	struct notes *notes = data;

	vs_map_clear(&notes->by_lines, free_clash);
	vs_map_clear(&notes->probed, put_op);
}

VS_MPI_ANALYZER(type_mismatch, .op_started = op_started, .matched = matched);
