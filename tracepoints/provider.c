#include "tracepoints/provider.h"

#include "base/clock.h"
#include "base/environment.h"
#include "base/linkage.h"
#include "tracepoints/keeper.h"
#include "tracepoints/packing.h"
#include "tracepoints/schema.h"

#include <lttng/ust-fork.h>
#include <lttng/ust-getcpu.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints/lttng_events.h"

#ifdef LTTNG_UST_RING_BUFFER_NATURAL_ALIGN
#error "Events are packed, and on this architecture LTTng aligns their fields"
#endif

/* With --lossless: after this many events in a row have waited in vain, stop writing. */
#define MAX_SLOW_EVENTS 5
#define SLOW_NS (VS_LOSSLESS_WAIT_MS * VS_MS * 9 / 10)

/*
 * One writer at a time. LTTng allows more, but a buffer can be recovered only up to the last moment
 * at which no event was half written, and with several writers that may lie far back.
 * Nothing is locked while this is held.
 */
static pthread_mutex_t writer = PTHREAD_MUTEX_INITIALIZER;
static struct vs_packed packed;
static uint32_t pid, seq, setup_seq;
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
	pid = (uint32_t)getpid();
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
#undef VS_BRIEF
#undef VS_LIST
#define VS_SETUP VS_TRAFFIC
#define VS_BRIEF VS_TRAFFIC
#define VS_LIST VS_TRAFFIC

#define VS_TRAFFIC(name, ...) &lttng_ust_tracepoint_verbscope___##name,
static struct lttng_ust_tracepoint *const tracepoints[VS_FORMS] = {
#include "tracepoints/events.def"
#include "tracepoints/forms.def"
};
#undef VS_TRAFFIC

/* As a probe of LTTng's does, but in one piece, and without filters. */
static void record_packed(struct lttng_ust_event_common *event)
{
	struct lttng_ust_event_recorder *recorder = event->child;
	struct lttng_ust_probe_ctx probe = { .struct_size = sizeof(probe) };
	struct lttng_ust_ring_buffer_ctx context;
	struct lttng_ust_channel_buffer *channel;

	if (event->type != LTTNG_UST_EVENT_TYPE_RECORDER || !event->enabled)
		return;
	channel = recorder->chan;
	if (!channel->parent->session->active || !channel->parent->enabled)
		return;
	lttng_ust_ring_buffer_ctx_init(&context, recorder, packed.size, 1, &probe);
	if (channel->ops->event_reserve(&context) < 0)
		return;
	channel->ops->event_write(&context, packed.bytes, packed.size, 1);
	channel->ops->event_commit(&context);
}

static void write_packed(void)
{
	const struct lttng_ust_tracepoint_probe *probe;

	if (!tracepoints[packed.form]->state || !LTTNG_UST_TP_RCU_LINK_TEST())
		return;
	lttng_ust_tp_rcu_read_lock();
	for (probe = lttng_ust_tp_rcu_dereference(tracepoints[packed.form]->probes);
	     probe && probe->func; probe++)
		record_packed(probe->data);
	lttng_ust_tp_rcu_read_unlock();
}

#define VS_TRAFFIC(name, ...) \
	case VS_EV_##name: \
		lttng_ust_tracepoint(verbscope, name, (const struct vs_ev_##name *)event); \
		break;

__attribute__((noinline)) static void write_by_field(enum vs_event_id id,
						     const struct vs_head *event)
{
	switch (id) {
#include "tracepoints/events.def"
	case VS_EVENT_IDS:
		break;
	}
}

/* With no `event`, it is in `packed`. */
static void write_patiently(enum vs_event_id id, const struct vs_head *event)
{
	uint64_t start = may_block ? vs_coarse_now() : 0;

	if (slow_events >= MAX_SLOW_EVENTS)
		return;
	if (event)
		write_by_field(id, event);
	else
		write_packed();
	if (may_block)
		slow_events = vs_coarse_now() - start >= SLOW_NS ? slow_events + 1 : 0;
}

/* With a ring, a filter chooses a set-up event's channel. */
static void write_numbered(enum vs_event_id id, const struct vs_head *event, bool is_set_up)
{
	write_patiently(id, !is_set_up && vs_pack(&packed, id, event, pid, false) ? NULL : event);
}

static void restate(enum vs_event_id id, struct vs_head *event)
{
	event->seq = ++seq;
	event->setup_seq = 0;
	write_numbered(id, event, vs_event_is_setup(id));
}

static void finish_emitting(void)
{
	if (ring)
		vs_keeper_checkpoint(restate);
	if (published_seq)
		*published_seq = seq;
	pthread_mutex_unlock(&writer);
}

__attribute__((flatten)) static void emit(enum vs_event_id id, struct vs_head *event)
{
	bool is_set_up = vs_event_is_setup(id);

	pthread_mutex_lock(&writer);
	event->seq = ++seq;
	if (event->call == VS_OPENS_CALL)
		event->call = event->seq;
	event->setup_seq = (ring ? vs_keeper_note(id, event) : !is_set_up) ? 0 : ++setup_seq;
	write_numbered(id, event, is_set_up);
	finish_emitting();
}

static void emit_list(enum vs_event_id id, struct vs_head *events, unsigned count)
{
	pthread_mutex_lock(&writer);
	events->seq = seq + 1;
	seq += count;
	vs_pack_list(&packed, id, events, count);
	write_patiently(id, NULL);
	vs_keeper_count(packed.size);
	finish_emitting();
}

__attribute__((flatten)) static void emit_with_exit(enum vs_event_id id, struct vs_head *event)
{
	struct vs_ev_mpi_exit exit = { .head = *event };

	pthread_mutex_lock(&writer);
	event->seq = ++seq;
	exit.head.seq = ++seq;
	if (ring) {
		vs_keeper_note(id, event);
		vs_keeper_note(VS_EV_mpi_exit, &exit.head);
	}
	write_patiently(id, vs_pack(&packed, id, event, pid, true) ? NULL : event);
	if (packed.form != VS_FORM_mpi_done_exit)
		write_numbered(VS_EV_mpi_exit, &exit.head, false);
	finish_emitting();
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
	pid = (uint32_t)getpid();
	published_seq = NULL;
	vs_keeper_start(ring);
	lttng_ust_after_fork_child(saved);
	pthread_mutex_unlock(&writer);
}

VS_EXPORT const struct vs_provider vs_provider = {
	.enabled = enabled,
	.emit = emit,
	.emit_list = emit_list,
	.emit_with_exit = emit_with_exit,
	.count_in = count_in,
	.before_fork = before_fork,
	.after_fork_parent = after_fork_parent,
	.after_fork_child = after_fork_child,
};
