/*
 * LTTng's clock and CPU plug-ins, for a drainer and its daemons. The time is what the drainer has
 * set, so an event gets that of its record, and packets begin and end in order with their events.
 */
#include "base/clock.h"
#include "base/files.h"
#include "base/linkage.h"
#include "journal/files.h"
#include "record/lttng/daemon.h"

#include <errno.h>
#include <lttng/ust-clock.h>
#include <lttng/ust-getcpu.h>
#include <stdlib.h>
#include <string.h>

static const _Atomic uint64_t *set_time;

static uint64_t read_clock(void)
{
	return atomic_load_explicit(set_time, memory_order_relaxed);
}

static uint64_t frequency(void)
{
	return VS_SECOND;
}

static const char *name(void)
{
	return "monotonic";
}

static const char *description(void)
{
	return "CLOCK_MONOTONIC at the recorded call";
}

VS_EXPORT void lttng_ust_clock_plugin_init(void)
{
	size_t size = sizeof(*set_time);
	lttng_ust_clock_uuid_function boot_id;
	char path[PATH_MAX];

	set_time =
		vs_map_file(vs_path(path, getenv("LTTNG_HOME") ?: "", VS_HOME_CLOCK), &size, false);
	if (!set_time || lttng_ust_trace_clock_get_uuid_cb(&boot_id))
		abort();
	/* The session daemon stamps nothing, and reads the clock to tie it to the time of day. */
	lttng_ust_trace_clock_set_read64_cb(
		strcmp(program_invocation_short_name, VS_SESSION_DAEMON) ? read_clock : vs_now);
	lttng_ust_trace_clock_set_freq_cb(frequency);
	lttng_ust_trace_clock_set_uuid_cb(boot_id);
	lttng_ust_trace_clock_set_name_cb(name);
	lttng_ust_trace_clock_set_description_cb(description);
	lttng_ust_enable_trace_clock_override();
}

/* One stream for each channel, wherever the drainer runs. */
static int first_cpu(void)
{
	return 0;
}

VS_EXPORT void lttng_ust_getcpu_plugin_init(void)
{
	lttng_ust_getcpu_override(first_cpu);
}
