/*
 * A run of empty polls, of a CQ or by a thread in MPI. The poller writes it and the agent reads it.
 * Threads that poll one CQ together may lose a count, which is cheaper than a locked add.
 */
#ifndef VS_INTERPOSE_POLLING_H
#define VS_INTERPOSE_POLLING_H

#include "base/clock.h"
#include "interpose/status.h"
#include "interpose/writers.h"

#include <sys/param.h>

#define VS_PEEK(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define VS_POKE(variable, value) atomic_store_explicit(&(variable), value, memory_order_relaxed)

struct vs_poll_run {
	_Atomic uint64_t polls; /* 0 when there is no run */
	_Atomic uint64_t reported_polls, ticked_polls;
	_Atomic uint64_t since_ns, latest_ns, due_ns;
	_Atomic uint32_t tick;
};

/* Counts an empty poll if that is all there is to do: the journal has not ticked since the last. */
static inline bool vs_poll_run_repeats(struct vs_poll_run *run)
{
	uint64_t polls = VS_PEEK(run->polls);
	uint32_t tick = VS_PEEK(*vs_tick);

	if (__builtin_expect(!polls || VS_PEEK(run->tick) != tick || vs_self.tick != tick, 0))
		return false;
	VS_POKE(run->polls, polls + 1);
	return true;
}

/* Other threads may write the run meanwhile, so each field is read once. */
static inline void vs_note_poll_gap(struct vs_poll_run *run, uint64_t polls, uint64_t now)
{
	uint64_t latest = VS_PEEK(run->latest_ns), ticked = VS_PEEK(run->ticked_polls);

	if (now > latest && polls > ticked)
		vs_self.status->poll_ns =
			(uint32_t)MIN((now - latest) / (polls - ticked), UINT32_MAX);
}

/* Counts an empty poll, which `is_waiting` or is routine. True if it is time to report the run. */
static inline bool vs_poll_run_extend(struct vs_poll_run *run, bool is_waiting)
{
	uint64_t now, polls = VS_PEEK(run->polls);

	if (vs_poll_run_repeats(run))
		return false;
	/* Without a journal nothing ticks, and every poll comes this way. */
	vs_self.tick = VS_PEEK(*vs_tick) + !vs_self.writer->journal;
	VS_POKE(run->tick, vs_self.tick);
	now = vs_coarse_now();
	if (__builtin_expect(!polls, 0)) {
		VS_POKE(run->since_ns, vs_now());
		VS_POKE(run->due_ns, VS_PEEK(run->since_ns) + VS_POLL_REPORT_NS);
		VS_POKE(run->reported_polls, 0);
	} else if (is_waiting) {
		vs_note_poll_gap(run, polls, now);
	}
	VS_POKE(run->ticked_polls, polls);
	VS_POKE(run->polls, polls + 1);
	VS_POKE(run->latest_ns, now);
	if (is_waiting)
		vs_note_poll(now);
	if (__builtin_expect(now < VS_PEEK(run->due_ns), 1))
		return false;
	VS_POKE(run->due_ns, now + (now - VS_PEEK(run->since_ns)) / VS_POLL_REPORT_GROWTH);
	return true;
}

/* The number of polls to report. */
static inline uint64_t vs_poll_run_report(struct vs_poll_run *run)
{
	uint64_t polls = VS_PEEK(run->polls);

	VS_POKE(run->reported_polls, polls);
	return polls;
}

/*
 * Whether a capture should report the run. One that stopped long ago must stay unreported, or a
 * thread that polled once and fell asleep would seem to be waiting.
 */
static inline bool vs_poll_run_is_live(struct vs_poll_run *run)
{
	uint64_t latest = VS_PEEK(run->latest_ns), since = VS_PEEK(run->since_ns);
	uint64_t length = latest > since ? latest - since : 0;

	return VS_PEEK(run->polls) > VS_PEEK(run->reported_polls) &&
	       vs_coarse_now() <= latest + MAX(VS_SECOND, length / VS_POLL_REPORT_GROWTH);
}

#endif
