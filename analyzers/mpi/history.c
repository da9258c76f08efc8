#include "analyzers/mpi/history.h"

/* Tags may count up for ever. */
#define MAX_REMEMBERED (1U << 18)

static unsigned long long line_of(const struct vs_op *op)
{
	/* One call may both send and receive. */
	return ((unsigned long long)op->at.process->number * 2 + (op->kind == VS_SEND)) << 32 |
	       op->at.site;
}

static struct vs_key envelope_of(const struct vs_op *op)
{
	return VS_KEY(line_of(op), op->comm->id, op->any_source ? VS_ANY : op->peer, op->tag);
}

static void remember(struct vs_map *set, struct vs_key key, const struct vs_op *send)
{
	if (vs_map_count(set) < MAX_REMEMBERED)
		vs_map_put(set, key, (void *)(intptr_t)(send->at.time | 1));
}

void vs_note_match(struct vs_history *history, const struct vs_op *send,
		   const struct vs_op *receive)
{
	struct vs_key couple = VS_KEY(line_of(send), line_of(receive));

	remember(&history->envelopes, envelope_of(send), send);
	remember(&history->envelopes, envelope_of(receive), send);
	if (vs_map_get(&history->couples, couple) ||
	    vs_map_count(&history->couples) >= MAX_REMEMBERED)
		return;
	remember(&history->couples, couple, send);
	remember(&history->lines, VS_KEY(line_of(send)), send);
	remember(&history->lines, VS_KEY(line_of(receive)), send);
}

int64_t vs_last_matched(const struct vs_history *history, const struct vs_op *op)
{
	return (intptr_t)vs_map_get(&history->envelopes, envelope_of(op));
}

bool vs_are_strangers(const struct vs_history *history, const struct vs_op *send,
		      const struct vs_op *receive)
{
	if (vs_last_matched(history, send) && vs_last_matched(history, receive))
		return true;
	/* Between other ranks than usual, the lines cannot have met. */
	return send->peer == receive->self && receive->peer == send->self &&
	       vs_map_get(&history->lines, VS_KEY(line_of(send))) &&
	       vs_map_get(&history->lines, VS_KEY(line_of(receive))) &&
	       !vs_map_get(&history->couples, VS_KEY(line_of(send), line_of(receive)));
}

void vs_history_clear(struct vs_history *history)
{
	vs_map_clear(&history->envelopes, NULL);
	vs_map_clear(&history->couples, NULL);
	vs_map_clear(&history->lines, NULL);
}
