#include "tracepoints/provider.h"

#include "base/linkage.h"
#include "tracepoints/forms.h"

#include <lttng/ust-fork.h>

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints/lttng_events.h"

#undef VS_SETUP
#undef VS_TRAFFIC
#undef VS_BRIEF
#define VS_SETUP VS_TRAFFIC

/* Other threads go on firing while the process exits. */
__attribute__((constructor)) static void outlast_exit(void)
{
	tracepoint_disable_destructors();
}

static bool enabled(void)
{
#define VS_TRAFFIC(name, ...) \
	if (lttng_ust_tracepoint_enabled(verbscope, name)) \
		return true;
#define VS_BRIEF VS_TRAFFIC
#include "tracepoints/events.def"
#include "tracepoints/forms.def"
#undef VS_TRAFFIC
#undef VS_BRIEF
	return false;
}

/* False if the event has no short form, or the session does not listen to that. */
static bool fire_briefly(enum vs_event_id id, const struct vs_head *head, bool ends_call)
{
#define VS_BRIEF(name, event, condition, ...) \
	if (id == VS_EV_##event && lttng_ust_tracepoint_enabled(verbscope, name)) { \
		const struct vs_ev_##event *e = (const struct vs_ev_##event *)head; \
\
		if (vs_fits_##name(e, ends_call)) { \
			lttng_ust_do_tracepoint(verbscope, name, e); \
			return true; \
		} \
	}

	if ((int32_t)VS_THREAD_OF(head) != (int16_t)VS_THREAD_OF(head) ||
	    VS_IN_CALL_OF(head) > UINT16_MAX)
		return false;
#include "tracepoints/forms.def"
	return false;
}

static void fire_in_full(enum vs_event_id id, const struct vs_head *event)
{
	switch (id) {
#define VS_TRAFFIC(name, ...) \
	case VS_EV_##name: \
		lttng_ust_tracepoint(verbscope, name, (const struct vs_ev_##name *)event); \
		break;
#include "tracepoints/events.def"
	case VS_EVENT_IDS:
		break;
	}
}

static void fire(enum vs_event_id id, const struct vs_head *event, bool ends_call)
{
	struct vs_ev_mpi_exit exit = { .head = *event };

	if (fire_briefly(id, event, ends_call))
		return;
	fire_in_full(id, event);
	exit.head.seq++;
	if (ends_call)
		fire_in_full(VS_EV_mpi_exit, &exit.head);
}

VS_EXPORT const struct vs_provider vs_provider = {
	.enabled = enabled,
	.fire = fire,
	.before_fork = lttng_ust_before_fork,
	.after_fork_parent = lttng_ust_after_fork_parent,
	.after_fork_child = lttng_ust_after_fork_child,
};
