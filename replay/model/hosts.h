/* The job's recorders, one to a host, and how far each one's part of the trace can be trusted. */
#ifndef VS_REPLAY_MODEL_HOSTS_H
#define VS_REPLAY_MODEL_HOSTS_H

#include "format/heartbeat.h"
#include "replay/clock/clocks.h"
#include "replay/model/job.h"

struct vs_counter {
	struct vs_mark at;
	char device[64], name[64];
	uint8_t port;
	uint64_t rise;
};

struct vs_host {
	/* The trace's. */
	const char *name;
	const struct vs_heartbeat *heartbeat; /* or NULL */
	struct vs_clock *clock;		      /* NULL if none of its events could be read */
	bool live, has_ranks;
	bool is_session; /* a user's own LTTng session traced it, with no recorder */
	bool lags;	 /* it is live, and its events are there only up to `drained_ns` */
	int64_t drained_ns,
		dropped_ns; /* by its own clock; the second is 0 if nothing was dropped */

	bool recorder_ended;
	struct vs_map counters; /* as of the latest capture */
	/* After vs_settle_hosts(). */
	int64_t last_sign;
	bool is_blind; /* what its ranks did last is not in the trace */
	bool is_lost;  /* it fell silent, and others went on */
};

/* For the first processes' sake, call before vs_job_begin(). */
struct vs_host *vs_add_host(struct vs_job *job, const struct vs_host *from);
/* For one that was added with the name "". */
void vs_name_host(struct vs_job *job, struct vs_host *host, const char *name);
void vs_host_free(struct vs_host *host);
/* The first of that name, or NULL. */
struct vs_host *vs_host_named(const struct vs_job *job, const char *name);

/* Whether what followed `time` on this host, which may be NULL, was given up on purpose. */
bool vs_was_dropped(const struct vs_host *host, int64_t time);

bool vs_lacks_recorder(const struct vs_job *job);

void vs_note_counter(const struct vs_ev_port_counter *event, const struct vs_mark *at);

/*
 * The moment up to which a trace that is still being recorded is whole; else -1. `opened_ns` is
 * when this host's monotonic clock saw it opened.
 */
int64_t vs_live_until(const struct vs_job *job, int64_t opened_ns);
/* Once all events are applied, and before vs_job_finish(). */
void vs_settle_hosts(struct vs_job *job, int64_t live_until);

#endif
