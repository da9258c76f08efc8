/*
 * message-truncated. The library must have noticed too, or else our
 * matching may be what is wrong.
 */
#include "analyzers/mpi/calls.h"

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
	struct overflow *overflow = vs_map_ensure(
		&notes->by_line, VS_KEY(receive->at.process->number, receive->at.site),
		sizeof(*overflow));

	if (!overflow->receive)
		overflow->receive = vs_op_get((struct vs_op *)receive);
	if (returned)
		overflow->returned = returned;
	if (overflow->receive == receive && send->process && bytes > receive->bytes) {
		overflow->send = *send;
		overflow->bytes = bytes;
	}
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

/*
 * Which message an unfinished wildcard took is a guess, and the error says
 * that it was a long one.
 */
static const struct vs_op *longer_message(const struct vs_state *state, const struct vs_op *receive)
{
	struct vs_ops ops = vs_unmatched_ops(state->job);
	const struct vs_op *found = NULL;

	VS_EACH(each, ops.all) {
		const struct vs_op *send = *each;

		if (!found && send->kind == VS_SEND && send->comm == receive->comm &&
		    send->peer == receive->self && send->bytes > receive->bytes &&
		    (receive->tag == VS_ANY || receive->tag == send->tag))
			found = send;
	}
	free(ops.all.at);
	return found;
}

static void examine_last_call(struct notes *notes, const struct vs_state *state,
			      const struct vs_rank *rank)
{
	const struct vs_end *end = &rank->process->ending;
	bool told = end->said.process && end->words.mpi_error == VS_ERR_TRUNCATE;

	if (!told && (rank->status != VS_DIED || end->words.mpi_error))
		return;

	VS_EACH_VALUE(struct vs_op, op, vs_mpi(rank->process)->ops) {
		const struct vs_op *send;

		if (op->kind != VS_RECEIVE || op->bytes < 0 || !(told || vs_need_for(state, op)))
			continue;
		send = told && op->any_source ? longer_message(state, op) : NULL;
		if (op->partner.process && op->partner_bytes > op->bytes)
			note(notes, op, &op->partner, op->partner_bytes, VS_NEVER);
		else if (send)
			note(notes, op, &send->at, send->bytes, VS_NEVER);
	}
}

static void report(const struct overflow *overflow, struct vs_graph *graph)
{
	const struct vs_op *receive = overflow->receive;
	const struct vs_mark *send = &overflow->send;
	struct vs_node *finding = vs_add_fault(
		graph, VS_TRUNCATED, send->time > receive->at.time ? send->time : receive->at.time);
	struct vs_pool *pool = &graph->pool;
	const char *receiver = receive->at.process->name;
	const char *sent = vs_counted(pool, overflow->bytes, "byte");

	vs_blame(finding, receive->at.process);
	vs_blame(finding, send->process);
	vs_cite_op(finding, receive, receive->done ? "ended with MPI_ERR_TRUNCATE" : NULL);
	vs_cite_call(finding, send, vs_text(pool, "%s to %s", sent, receiver));
	VS_SAY(finding, "%s, but %s had room for %s",
	       send->process ? vs_text(pool, "%s sent %s", send->process->name, sent)
			     : "a longer message came",
	       receiver, vs_counted(pool, receive->bytes, "byte"));
	finding->advice =
		"compare count and datatype at both ends, or ask for the size with MPI_Probe "
		"and MPI_Get_count";
	vs_link_failed_call(finding, receive->at.process, overflow->returned);
	vs_doubt(finding,
		 !send->process || (receive->comm && vs_is_out_of_sight(receive, receive->peer)));
}

static void conclude(void *data, const struct vs_state *state, struct vs_graph *graph)
{
	struct notes *notes = data;

	VS_EACH(rank, state->ranks)
		examine_last_call(notes, state, rank);
	VS_EACH_VALUE(struct overflow, overflow, notes->by_line)
		report(overflow, graph);
}

static void free_overflow(void *overflow)
{
	vs_op_put(((struct overflow *)overflow)->receive);
	free(overflow);
}

static void release(void *notes)
{
	vs_map_clear(&((struct notes *)notes)->by_line, free_overflow);
}

VS_MPI_ANALYZER(truncation, .op_done = op_done, .matched = matched);
