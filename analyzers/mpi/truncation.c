/* message-truncated. The library must have noticed too, or else our matching may be wrong. */
#include "analyzers/mpi/calls.h"

#include <sys/param.h>

struct overflow {
	struct vs_op *receive;
	struct vs_mark send;
	int64_t bytes;
	int64_t returned; /* the latest time at this line; VS_NEVER if it did not */
};

struct notes {
	struct vs_map by_line;
};

static void note(struct notes *notes, const struct vs_op *receive, const struct vs_mark *send,
		 int64_t bytes, int64_t returned)
{
	struct vs_key key = VS_KEY(receive->at.process->number, receive->at.site);
	struct overflow *overflow = vs_map_ensure(&notes->by_line, key, sizeof(*overflow));

	overflow->receive = overflow->receive ?: vs_op_get((struct vs_op *)receive);
	overflow->returned = returned ?: overflow->returned;
	if (overflow->receive == receive && send->process && bytes > receive->bytes)
		*overflow =
			(struct overflow){ overflow->receive, *send, bytes, overflow->returned };
}

/* A receive may learn its partner before it ends, or after. */
static void op_done(void *notes, struct vs_op *op, const struct vs_mark *in)
{
	if (op->kind == VS_RECEIVE && op->error == VS_ERR_TRUNCATE)
		note(notes, op, &op->partner, op->partner_bytes, in->time);
}

static void matched(void *notes, const struct vs_op *send, const struct vs_op *receive)
{
	if (receive->kind == VS_RECEIVE && receive->error == VS_ERR_TRUNCATE)
		note(notes, receive, &send->at, send->bytes, 0);
}

struct search {
	const struct vs_op *receive, *earliest;
};

static void consider(void *data, struct vs_op *op)
{
	struct search *search = data;
	const struct vs_op *receive = search->receive;

	if (op->kind == VS_SEND && op->bytes > receive->bytes &&
	    (receive->tag == VS_ANY || receive->tag == op->tag) &&
	    (!search->earliest || op->at.time < search->earliest->at.time))
		search->earliest = op;
}

/* Which message an unfinished wildcard took is a guess, and the error says that it was long. */
static const struct vs_op *longer_message(const struct vs_op *receive)
{
	struct search search = { .receive = receive };

	if (receive->comm)
		vs_each_unmatched_at(receive->comm, receive->self, consider, &search);
	return search.earliest;
}

static void examine_last_call(struct notes *notes, const struct vs_process *process)
{
	const struct vs_end *end = &process->ending;
	bool told = end->said.process && end->words.mpi_error == VS_ERR_TRUNCATE;
	const struct vs_op *send;

	if (!told && (!vs_has_died(process) || end->words.mpi_error))
		return;
	VS_EACH_VALUE(struct vs_op, op, vs_mpi(process)->ops) {
		if (op->kind != VS_RECEIVE || op->bytes < 0 ||
		    !(told || vs_need_for(process->job->state, op)))
			continue;
		if (op->partner.process && op->partner_bytes > op->bytes)
			note(notes, op, &op->partner, op->partner_bytes, VS_NEVER);
		else if (told && op->any_source && (send = longer_message(op)))
			note(notes, op, &send->at, send->bytes, VS_NEVER);
	}
}

static void report(struct vs_graph *graph, const struct overflow *overflow)
{
	const struct vs_op *receive = overflow->receive;
	const struct vs_process *sender = overflow->send.process, *receiver = receive->at.process;
	struct vs_node *finding =
		vs_add_fault(graph, VS_TRUNCATED, MAX(overflow->send.time, receive->at.time));
	const char *sent = VS_COUNTED(finding, overflow->bytes, "byte");

	vs_blame(finding, receiver);
	vs_blame(finding, sender);
	vs_cite_op(finding, receive, receive->done ? "ended with MPI_ERR_TRUNCATE" : NULL);
	vs_cite_call(finding, &overflow->send,
		     vs_join(finding->pool, sent, " to ", receiver->name));
	VS_SAY(finding, "%s, but %s had room for %s",
	       sender ? vs_join(finding->pool, sender->name, " sent ", sent)
		      : "a longer message came",
	       receiver->name, VS_COUNTED(finding, receive->bytes, "byte"));
	finding->advice = "compare count and datatype at both ends, or ask for the size with "
			  "MPI_Probe and MPI_Get_count";
	vs_link_failed_call(finding, receiver, overflow->returned);
	vs_doubt(finding, !sender || (receive->comm && vs_is_out_of_sight(receive, receive->peer)));
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH(rank, state->ranks)
		examine_last_call(notes, rank->process);
	VS_EACH_VALUE(struct overflow, overflow, ((struct notes *)notes)->by_line)
		report(graph, overflow);
}

static void release(void *notes)
{
	vs_map_clear(&((struct notes *)notes)->by_line, vs_free_op_holder);
}

VS_MPI_ANALYZER(truncation, .op_done = op_done, .matched = matched);
