#include "analyzers/mpi/history.h"

/* Tags may count up for ever. */
#define MAX_REMEMBERED (1U << 18)

static unsigned long long line_of(const struct vs_op *op)
{
	return (unsigned long long)op->at.process->number << 32 | op->at.site;
}

static struct vs_key envelope_of(const struct vs_op *op)
{
	return VS_KEY(line_of(op), op->comm->id, op->any_source ? VS_ANY : op->peer, op->tag);
}

static void remember(struct vs_map *set, struct vs_key key)
{
	if (vs_map_count(set) < MAX_REMEMBERED)
		vs_map_put(set, key, set);
}

void vs_note_match(struct vs_history *history, const struct vs_op *send,
		   const struct vs_op *receive)
{
	struct vs_key couple = VS_KEY(line_of(send), line_of(receive));

	remember(&history->envelopes, envelope_of(send));
	remember(&history->envelopes, envelope_of(receive));
	if (vs_map_get(&history->couples, couple) ||
	    vs_map_count(&history->couples) >= MAX_REMEMBERED)
		return;
	remember(&history->couples, couple);
	remember(&history->lines, VS_KEY(line_of(send)));
	remember(&history->lines, VS_KEY(line_of(receive)));
}

bool vs_are_strangers(const struct vs_history *history, const struct vs_op *send,
		      const struct vs_op *receive)
{
	if (vs_map_get(&history->envelopes, envelope_of(send)) &&
	    vs_map_get(&history->envelopes, envelope_of(receive)))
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
