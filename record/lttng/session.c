#include "record/lttng/session.h"

#include "base/environment.h"
#include "record/lttng/scratch.h"
#include "record/support.h"
#include "tracepoints/events.h"
#include "tracepoints/keeper.h"
#include "tracepoints/schema.h"

#include <errno.h>
#include <lttng/lttng.h>
#include <stdio.h>
#include <unistd.h>

#define SESSION "verbscope"
/* A packet is written after this long even if it is not full, so a hung job can be diagnosed. */
#define SWITCH_US 1000000
/* A ring is at least this many files, of which the oldest is dropped whole. */
#define RING_FILES 8

struct channel_plan {
	const char *name;
	uint64_t buffer, packet, ring;
};

static void size_channel(struct lttng_channel_attr *attr, const struct channel_plan *plan)
{
	uint64_t packet = plan->packet, file = plan->ring / RING_FILES;

	if (plan->ring) {
		while (packet > file && packet > (uint64_t)getpagesize())
			packet /= 2;
		attr->tracefile_size = MAX(file - file % packet, packet);
		attr->tracefile_count = plan->ring / attr->tracefile_size;
	}
	attr->subbuf_size = packet;
	attr->num_subbuf = plan->buffer / packet;
}

/* This and the next two return 0 or one of LTTng's own negative codes. */
static int enable_channel(struct lttng_handle *handle, const struct channel_plan *plan,
			  bool lossless)
{
	struct lttng_channel *channel = lttng_channel_create(&handle->domain);
	int error = 0;

	if (!channel)
		return -LTTNG_ERR_NOMEM;
	snprintf(channel->name, sizeof(channel->name), "%s", plan->name);
	size_channel(&channel->attr, plan);
	channel->attr.switch_timer_interval = SWITCH_US;
	/* The other mode drops the newest events of a full buffer; but only that one can wait. */
	channel->attr.overwrite = !lossless;
	lttng_channel_set_monitor_timer_interval(channel, 0);
	if (lossless)
		error = lttng_channel_set_blocking_timeout(channel, VS_LOSSLESS_WAIT_MS * 1000L);
	if (!error)
		error = lttng_enable_channel(handle, channel);
	lttng_channel_destroy(channel);
	return MIN(error, 0);
}

static int enable_events(struct lttng_handle *handle, const char *channel, const char *name,
			 int log_level, const char *filter)
{
	struct lttng_event *event = lttng_event_create();
	int error;

	if (!event)
		return -LTTNG_ERR_NOMEM;
	snprintf(event->name, sizeof(event->name), VS_PROVIDER_PREFIX "%s", name);
	event->type = LTTNG_EVENT_TRACEPOINT;
	event->loglevel_type = LTTNG_EVENT_LOGLEVEL_SINGLE;
	event->loglevel = log_level;
	error = lttng_enable_event_with_exclusions(handle, event, channel, filter, 0, NULL);
	lttng_event_destroy(event);
	return MIN(error, 0);
}

static int route_events(struct lttng_handle *handle, bool ring)
{
#define NAME(name) #name,
	static const char *const passing[] = { VS_PASSING_EVENTS(NAME) };
	int error = enable_events(handle, VS_SETUP_CHANNEL, "*", LTTNG_LOGLEVEL_NOTICE,
				  ring ? "setup_seq != 0" : NULL)
			    ?: enable_events(handle, VS_TRAFFIC_CHANNEL, "*", LTTNG_LOGLEVEL_INFO,
					     NULL);

	for (size_t i = 0; ring && i < VS_COUNT(passing) && !error; i++)
		error = enable_events(handle, VS_TRAFFIC_CHANNEL, passing[i], LTTNG_LOGLEVEL_NOTICE,
				      "setup_seq == 0");
	return error;
}

static int enable_all(const struct vs_session *session)
{
	const struct vs_buffers buffers = vs_size_buffers(session->ranks);
	const struct channel_plan plans[] = {
		{ VS_SETUP_CHANNEL, buffers.setup, buffers.packet, 0 },
		{ VS_TRAFFIC_CHANNEL, buffers.traffic, buffers.packet, session->ring },
	};
	/* In a shared buffer, one writer that is killed in an event costs all others theirs. */
	struct lttng_domain domain = { .type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_PID };
	struct lttng_handle *handle = lttng_create_handle(SESSION, &domain);
	int error = handle ? 0 : -LTTNG_ERR_NOMEM;

	for (size_t i = 0; i < VS_COUNT(plans) && !error; i++)
		error = enable_channel(handle, &plans[i], session->lossless);
	if (!error)
		error = route_events(handle, session->ring);
	lttng_destroy_handle(handle);
	return error;
}

int vs_start_session(const char *scratch, const struct vs_session *session)
{
	char path[PATH_MAX];
	int error;

	/* A member of the real tracing group would be sent to the machine's own daemon. */
	lttng_set_tracing_group("no group of verbscope");
	error = lttng_create_session(SESSION, vs_path(path, scratch, VS_SCRATCH_PART));
	if (error >= 0)
		error = lttng_set_session_shm_path(SESSION,
						   vs_path(path, scratch, VS_SCRATCH_BUFFERS));
	if (error >= 0)
		error = enable_all(session);
	if (error >= 0)
		error = lttng_start_tracing(SESSION);
	if (error >= 0)
		return 0;
	vs_say("cannot start an LTTng session: %s", lttng_strerror(error));
	return -EIO;
}

/* It is never destroyed: that would wait until the buffers, which hold the tails, are gone. */
void vs_stop_session(void)
{
	if (lttng_stop_tracing_no_wait(SESSION) < 0)
		return;
	while (lttng_data_pending(SESSION) > 0)
		vs_sleep(VS_MS);
}
