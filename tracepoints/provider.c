#include "tracepoints/provider.h"

#include "tracepoints/clock.h"
#include "tracepoints/environment.h"
#include "tracepoints/keeper.h"
#include "tracepoints/schema.h"

#include <lttng/ust-fork.h>
#include <lttng/ust-getcpu.h>
#include <pthread.h>
#include <stdlib.h>

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints/lttng_events.h"

/* With --lossless: after this many events in a row have waited in vain, stop writing. */
#define MAX_SLOW_EVENTS 5
#define SLOW_NS (VS_LOSSLESS_WAIT_MS * VS_MS * 9 / 10)

/*
 * One writer at a time. LTTng allows more, but a buffer can be recovered only up to the last moment
 * at which no event was half written, and with several writers that may lie far back.
 * Nothing is locked while this is held.
 */
static pthread_mutex_t writer = PTHREAD_MUTEX_INITIALIZER;
static uint32_t seq, setup_seq;
static volatile uint32_t *published_seq;
static uint64_t ring;
static bool may_block;
static unsigned slow_events;

/* The private daemon makes one buffer for each channel, as if the host had one CPU. */
static int only_cpu(void)
{
	return 0;
}

__attribute__((constructor)) static void set_up(void)
{
	lttng_ust_getcpu_override(only_cpu);
	/* Other threads go on emitting while the process exits. */
	tracepoint_disable_destructors();
	may_block = getenv(VS_ENV_LOSSLESS) != NULL;
	ring = strtoull(getenv(VS_ENV_RING) ?: "", NULL, 10);
	vs_keeper_start(ring);
}

static bool enabled(void)
{
	return lttng_ust_tracepoint_enabled(verbscope, process_start) &&
	       lttng_ust_tracepoint_enabled(verbscope, post_send);
}

#undef VS_SETUP
#undef VS_TRAFFIC
#define VS_TRAFFIC(name, ...) \
	case VS_EV_##name: \
		lttng_ust_tracepoint(verbscope, name, (const struct vs_ev_##name *)event); \
		break;
#define VS_SETUP VS_TRAFFIC

static void write_event(enum vs_event_id id, struct vs_head *event)
{
	switch (id) {
#include "tracepoints/events.def"
	case VS_EVENT_IDS:
		break;
	}
}

static void write_patiently(enum vs_event_id id, struct vs_head *event)
{
	uint64_t start = vs_coarse_now();

	if (slow_events >= MAX_SLOW_EVENTS)
		return;
	write_event(id, event);
	slow_events = vs_coarse_now() - start >= SLOW_NS ? slow_events + 1 : 0;
}

static void write_numbered(enum vs_event_id id, struct vs_head *event)
{
	if (may_block)
		write_patiently(id, event);
	else
		write_event(id, event);
}

static void restate(enum vs_event_id id, struct vs_head *event)
{
	event->seq = ++seq;
	event->setup_seq = 0;
	write_numbered(id, event);
}

static void emit(enum vs_event_id id, struct vs_head *event)
{
	bool is_traffic;

	pthread_mutex_lock(&writer);
	event->seq = ++seq;
	if (event->call == VS_OPENS_CALL)
		event->call = event->seq;
	is_traffic = ring ? vs_keeper_note(id, event) : !vs_event_is_setup(id);
	event->setup_seq = is_traffic ? 0 : ++setup_seq;
	write_numbered(id, event);
	if (ring)
		vs_keeper_checkpoint(restate);
	if (published_seq)
		*published_seq = seq;
	pthread_mutex_unlock(&writer);
}

static void count_in(volatile uint32_t *counter)
{
	published_seq = counter;
}

static void before_fork(sigset_t *saved)
{
	pthread_mutex_lock(&writer);
	lttng_ust_before_fork(saved);
}

static void after_fork_parent(sigset_t *saved)
{
	lttng_ust_after_fork_parent(saved);
	pthread_mutex_unlock(&writer);
}

static void after_fork_child(sigset_t *saved)
{
	seq = setup_seq = slow_events = 0;
	published_seq = NULL;
	vs_keeper_start(ring);
	lttng_ust_after_fork_child(saved);
	pthread_mutex_unlock(&writer);
}

__attribute__((visibility("default"))) const struct vs_provider vs_provider = {
	.enabled = enabled,
	.emit = emit,
	.count_in = count_in,
	.before_fork = before_fork,
	.after_fork_parent = after_fork_parent,
	.after_fork_child = after_fork_child,
};
