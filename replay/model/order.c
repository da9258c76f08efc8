#include "replay/model/order.h"

#include "replay/model/hosts.h"
#include "replay/model/layer.h"

/* With this many halves unpaired, only a sample is kept; and never more than twice as many. */
#define MANY_HALVES ((size_t)256 * 1024)
#define SAMPLE 256

struct half {
	struct vs_key key;
	struct vs_clock *clock;
	int64_t time;
	enum vs_role role;
};

static struct vs_clock *clock_of(const struct vs_process *process)
{
	return process && process->part ? process->part->clock : NULL;
}

void vs_add_half(struct vs_key key, enum vs_role role, const struct vs_process *process,
		 int64_t time)
{
	struct vs_order *order = process->job->order;
	struct half half = { key, clock_of(process), time, role };
	struct half *other = vs_map_take(&order->halves, key);
	size_t count = vs_map_count(&order->halves);

	if (other && other->role != role) {
		const struct half *cause = role == VS_IS_CAUSE ? &half : other;
		const struct half *effect = role == VS_IS_CAUSE ? other : &half;

		vs_note_message(order->clocks, cause->clock, cause->time, effect->clock,
				effect->time);
	} else if (count < MANY_HALVES || key.part[3] % SAMPLE == 0) {
		struct vs_map_entry *oldest = order->halves.entries;

		if (count >= 2 * MANY_HALVES)
			free(vs_map_take(&order->halves,
					 ((struct half *)vs_map_next(&oldest))->key));
		vs_map_put(&order->halves, key, vs_copy(&half, 1, sizeof(half)));
	}
	free(other);
}

bool vs_may_be_apart(const struct vs_process *process, const struct vs_process *other)
{
	return clock_of(process) != clock_of(other);
}

void vs_order_heartbeat(const struct vs_ev_host_heard *heard, const struct vs_mark *at)
{
	const struct vs_job *job = at->process->job;
	const struct vs_host *host = vs_host_named(job, heard->host);

	if (job->order && host && host->clock)
		vs_note_cause(job->order->clocks, host->clock,
			      vs_clock_time(host->clock, (int64_t)(heard->clock & VS_TIME_MASK)),
			      clock_of(at->process), at->time);
}

const struct vs_process *vs_awaited_sender(const struct vs_job *job, const struct vs_event *event)
{
	const struct vs_layer *layer = job->events_of[event->id].layer;

	return layer && layer->awaited_sender
		       ? layer->awaited_sender(job->processes.at[event->source], event)
		       : NULL;
}
