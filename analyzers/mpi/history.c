#include "analyzers/mpi/history.h"

/* Tags may count up for ever. */
#define MAX_REMEMBERED(job) ((1U << 18) + 16 * (job)->processes.len)
/* One call may both send and receive. No communicator has the id that the last two use. */
#define LINE_OF(op) \
	(((unsigned long long)(op)->at.process->number * 2 + ((op)->kind == VS_SEND)) << 32 | \
	 (op)->at.site)
#define ENVELOPE(op) \
	VS_KEY(LINE_OF(op), (op)->comm->id, (op)->any_source ? VS_ANY : (op)->peer, (op)->tag)
#define COUPLE(send, receive) VS_KEY(LINE_OF(send), -1, 1, LINE_OF(receive))
#define LINE(op) VS_KEY(LINE_OF(op), -1)

void vs_note_match(struct vs_history *history, const struct vs_op *send,
		   const struct vs_op *receive)
{
	struct vs_key keys[] = { ENVELOPE(send), ENVELOPE(receive), COUPLE(send, receive),
				 LINE(send), LINE(receive) };
	size_t count = vs_map_get(&history->last_sent, keys[2]) ? 2 : VS_COUNT(keys);

	for (size_t i = 0; i < count; i++)
		if (vs_map_count(&history->last_sent) <
		    (i < 2 ? 1U : 2U) * MAX_REMEMBERED(send->at.process->job))
			vs_map_put(&history->last_sent, keys[i],
				   (void *)(intptr_t)(send->at.time | 1));
}

int64_t vs_last_matched(const struct vs_history *history, const struct vs_op *op)
{
	return (intptr_t)vs_map_get(&history->last_sent, ENVELOPE(op));
}

bool vs_are_strangers(const struct vs_history *history, const struct vs_op *send,
		      const struct vs_op *receive)
{
	const struct vs_map *seen = &history->last_sent;

	if (vs_last_matched(history, send) && vs_last_matched(history, receive))
		return true;
	/* Between other ranks than usual, the lines cannot have met. */
	return send->peer == receive->self && receive->peer == send->self &&
	       vs_map_get(seen, LINE(send)) && vs_map_get(seen, LINE(receive)) &&
	       !vs_map_get(seen, COUPLE(send, receive));
}
