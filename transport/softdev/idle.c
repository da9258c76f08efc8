/* What a thread does whose polls find nothing: it spins, then yields, and in a crowd it sleeps. */
#include "transport/softdev/nic.h"

#include <sched.h>

#define POLLS_PER_LOOK 16
#define NUDGE_NS (15 * VS_US)
#define YIELD_NS (50 * VS_US)
#define DOZE_NS (200 * VS_US)
#define RECOUNT_NS (100 * VS_MS)
/* A thread that polls less often than this has other work, and must not be put to sleep. */
#define TIGHT_POLL_NS VS_US

static _Thread_local struct {
	unsigned activity, polls;
	uint64_t since, looked;
	bool nudged;
} spell __attribute__((tls_model("initial-exec")));

/* Any arrival ends it. What else the caller waits for is delayed by a quarter at most. */
static void doze(uint64_t now, uint32_t crowd)
{
	uint64_t longest = VS_MS * MIN(MAX(crowd / 4, 1), 50);
	uint32_t bell = vs_nic.node->bell;
	bool moved;

	vs_lock();
	moved = vs_listen() || vs_nic.activity != spell.activity;
	vs_leave();
	if (!moved)
		vs_await_bell(vs_nic.node, bell, now + MIN((now - spell.since) / 4, longest));
}

void vs_idle(void)
{
	unsigned activity = atomic_load_explicit(&vs_nic.activity, memory_order_relaxed);
	uint64_t now, idle;
	uint32_t crowd;

	if (activity != spell.activity) {
		spell.activity = activity;
		spell.polls = 0;
		spell.since = 0;
	}
	if (++spell.polls % POLLS_PER_LOOK)
		return;
	now = vs_now();
	if (!spell.since) {
		spell.since = spell.looked = now;
		spell.nudged = false;
		return;
	}
	idle = now - spell.since;
	crowd = vs_fabric->crowd;
	if (crowd > 1 && now > vs_fabric->counted + RECOUNT_NS)
		vs_count_crowd();
	if (crowd <= 1 && idle > NUDGE_NS && !spell.nudged) {
		spell.nudged = true;
		vs_lock();
		vs_nudge();
		vs_leave();
	}
	if (now - spell.looked > POLLS_PER_LOOK * TIGHT_POLL_NS && crowd <= 1)
		spell.since = now;
	else if (crowd > 1 && idle > DOZE_NS && now - spell.looked < POLLS_PER_LOOK * TIGHT_POLL_NS)
		doze(now, crowd);
	else if (crowd > 1 || idle > YIELD_NS)
		sched_yield();
	spell.looked = vs_now();
}
