#include "interpose/mpi/pace.h"

#include <sys/resource.h>

#define USUAL_STRETCH_NS UINT64_C(20000)
/* In a longer one, something has come between polls that were not timed. */
#define LONG_STRETCH_NS (10 * USUAL_STRETCH_NS)
#define MAX_STRIDE 4096
/* A spinning thread spends at least this part of its time in its polls. */
#define SPIN_SHARE 3
/* About what a test of a finished request takes, with its hook. */
#define IDLE_TEST_NS 100

void vs_pace_begin(struct vs_pace *pace, uint64_t now)
{
	pace->stride = pace->stride ?: 1;
	pace->due = pace->stride;
	pace->stretch_ns = now;
	pace->stretch_polls = 1;
	pace->spun_ns = pace->idle_tests = pace->usage.wall_ns = 0;
	VS_POKE(pace->away_ns, 0);
}

static void read_usage(struct vs_usage *usage, uint64_t now)
{
	struct rusage used = { 0 };

	getrusage(RUSAGE_THREAD, &used);
	*usage = (struct vs_usage){ now, vs_read_clock(CLOCK_THREAD_CPUTIME_ID), used.ru_nvcsw };
}

/* Whether a stretch was long only because another thread had the processor. */
static bool was_preempted(struct vs_pace *pace, uint64_t length, uint64_t now)
{
	struct vs_usage before = pace->usage;

	read_usage(&pace->usage, now);
	return before.wall_ns && before.sleeps == pace->usage.sleeps &&
	       length + (pace->usage.cpu_ns - before.cpu_ns) <=
		       now - before.wall_ns + LONG_STRETCH_NS;
}

static bool has_spun(struct vs_pace *pace, uint64_t polls, uint64_t length, uint64_t now)
{
	if (polls == 1 && pace->entered_ns && length <= SPIN_SHARE * pace->poll_ns)
		return true;
	if (length > LONG_STRETCH_NS)
		return pace->was_spinning && was_preempted(pace, length, now);
	return length <= SPIN_SHARE * (polls * MIN(pace->poll_ns, USUAL_STRETCH_NS) +
				       pace->idle_tests * IDLE_TEST_NS);
}

void vs_pace_measure(struct vs_pace *pace, uint64_t polls)
{
	uint64_t now = vs_now(), length = now - pace->stretch_ns;

	if (pace->entered_ns)
		pace->poll_ns = now - pace->entered_ns;
	pace->was_spinning = has_spun(pace, polls - pace->stretch_polls, length, now);
	if (pace->was_spinning) {
		pace->spun_ns += length;
		pace->until_ns = now;
	} else {
		VS_POKE(pace->away_ns, VS_PEEK(pace->away_ns) + length);
	}
	vs_self.status->pace =
		pace->spun_ns > VS_PEEK(pace->away_ns) ? VS_PACE_SPINS : VS_PACE_WORKS;
	if (!pace->usage.wall_ns && pace->spun_ns > 2 * USUAL_STRETCH_NS)
		read_usage(&pace->usage, now);
	if (length > LONG_STRETCH_NS)
		pace->stride = 1;
	else if (length > 2 * USUAL_STRETCH_NS)
		pace->stride = (pace->stride + 1) / 2;
	else if (length < USUAL_STRETCH_NS && pace->entered_ns)
		pace->stride = MIN(2 * pace->stride, MAX_STRIDE);
	pace->due = polls + pace->stride - 1;
	pace->stretch_ns = now;
	pace->stretch_polls = polls;
	pace->entered_ns = pace->idle_tests = 0;
}
