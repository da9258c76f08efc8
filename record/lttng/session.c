#include "record/lttng/session.h"

#include "record/lttng/retention.h"
#include "record/support.h"
#include "tracepoints/schema.h"

#include <errno.h>
#include <lttng/lttng.h>
#include <stdio.h>
#include <sys/param.h>

#define SESSION "verbscope"
/* A packet is written after this long even if it is not full, so a hung job can be diagnosed. */
#define SWITCH_US 250000

struct channel_plan {
	const char *name;
	uint64_t buffer, packet, file;
};

/* This and the next three return 0 or one of LTTng's own negative codes. */
static int enable_channel(struct lttng_handle *handle, const struct channel_plan *plan)
{
	struct lttng_channel *channel = lttng_channel_create(&handle->domain);
	int error;

	if (!channel)
		return -LTTNG_ERR_NOMEM;
	snprintf(channel->name, sizeof(channel->name), "%s", plan->name);
	channel->enabled = true;
	channel->attr.subbuf_size = plan->packet;
	channel->attr.num_subbuf = plan->buffer / plan->packet;
	channel->attr.tracefile_size = MAX(plan->file, plan->packet);
	channel->attr.switch_timer_interval = SWITCH_US;
	channel->attr.overwrite = false;
	lttng_channel_set_monitor_timer_interval(channel, 0);
	/* The drainer can wait for as long as it takes. Meanwhile the rings hold the events. */
	error = lttng_channel_set_blocking_timeout(channel, -1)
			?: lttng_enable_channel(handle, channel);
	lttng_channel_destroy(channel);
	return MIN(error, 0);
}

struct rule {
	const char *channel;
	int log_level;
	const char *filter;
	bool only_churning;
};

static int enable_events(struct lttng_handle *handle, struct rule rule)
{
	char names[VS_EVENT_IDS][LTTNG_SYMBOL_NAME_LEN], *excluded[VS_EVENT_IDS];
	struct lttng_event *event = lttng_event_create();
	int count = 0, error;

	if (!event)
		return -LTTNG_ERR_NOMEM;
	for (int id = 0; id < VS_EVENT_IDS && rule.only_churning; id++) {
		snprintf(names[id], sizeof(names[id]), VS_PROVIDER_PREFIX "%s", vs_event_name(id));
		if (vs_event_is_setup(id) && !vs_may_churn(id))
			excluded[count++] = names[id];
	}
	snprintf(event->name, sizeof(event->name), VS_PROVIDER_PREFIX "*");
	event->type = LTTNG_EVENT_TRACEPOINT;
	event->loglevel_type = LTTNG_EVENT_LOGLEVEL_SINGLE;
	event->loglevel = rule.log_level;
	error = lttng_enable_event_with_exclusions(handle, event, rule.channel, rule.filter, count,
						   count ? excluded : NULL);
	lttng_event_destroy(event);
	return MIN(error, 0);
}

/*
 * An event's log level chooses its channel; and of one that may churn, so does the drainer. LTTng
 * takes up such rules in a random order, and numbers the events as it goes. With so few rules, most
 * hosts get the same metadata, which a reader then parses once for all of them.
 */
static int route_events(struct lttng_handle *handle)
{
	static const struct rule rules[] = {
		{ VS_SETUP_CHANNEL, LTTNG_LOGLEVEL_NOTICE, "setup_seq != 0", false },
		{ VS_TRAFFIC_CHANNEL, LTTNG_LOGLEVEL_INFO, NULL, false },
		{ VS_TRAFFIC_CHANNEL, LTTNG_LOGLEVEL_NOTICE, "setup_seq == 0", true },
	};
	int error = 0;

	for (size_t i = 0; i < VS_COUNT(rules) && !error; i++)
		error = enable_events(handle, rules[i]);
	return error;
}

static int enable_all(const struct vs_state *state)
{
	const struct channel_plan plans[] = {
		{ VS_SETUP_CHANNEL, VS_SETUP_BUFFER, VS_SETUP_PACKET, state->setup_file_size },
		{ VS_TRAFFIC_CHANNEL, state->buffer_size, state->packet_size, state->file_size },
	};
	struct lttng_domain domain = { .type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_UID };
	struct lttng_handle *handle = lttng_create_handle(SESSION, &domain);
	int error = handle ? 0 : -LTTNG_ERR_NOMEM;

	for (size_t i = 0; i < VS_COUNT(plans) && !error; i++)
		error = enable_channel(handle, &plans[i]);
	error = error ?: route_events(handle);
	lttng_destroy_handle(handle);
	return error;
}

static int explain(int error)
{
	if (error >= 0)
		return 0;
	vs_say("cannot start an LTTng session: %s", lttng_strerror(error));
	return -EIO;
}

int vs_create_session(const char *output, const struct vs_state *state)
{
	int error;

	/* A member of the real tracing group would be sent to the machine's own daemon. */
	lttng_set_tracing_group("no group of verbscope");
	error = lttng_create_session(SESSION, output);
	if (error >= 0)
		error = enable_all(state);
	return explain(error < 0 ? error : lttng_start_tracing(SESSION));
}

static int stop(void)
{
	int error = lttng_stop_tracing_no_wait(SESSION);

	while (error >= 0 && (error = lttng_data_pending(SESSION)) > 0)
		vs_sleep(VS_MS);
	return MIN(error, 0);
}

int vs_write_metadata(_Atomic uint64_t *clock)
{
	int error = stop();

	/* That has left an empty packet, and babeltrace2 orders files by when they begin. */
	++*clock;
	return explain(error ?: lttng_start_tracing(SESSION));
}

bool vs_stop_session(void)
{
	return !stop();
}
