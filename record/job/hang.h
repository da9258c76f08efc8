/*
 * The watchdog behind --hang-timeout, --stall-timeout and the verdict in the log. A job stalls when
 * a rank waits and none completes any communication. It hangs if, besides, no thread could release
 * a waiting rank. Of the hosts on which a rank has waited so long, one takes the lead and judges.
 */
#ifndef VS_RECORD_JOB_HANG_H
#define VS_RECORD_JOB_HANG_H

#include "record/cluster/cluster.h"

enum vs_suspicion {
	VS_NO_NEWS,
	VS_HANGS,	 /* for --hang-timeout */
	VS_STALLS,	 /* for --stall-timeout */
	VS_MAY_GO_ON,	 /* it has stalled for --hang-timeout; said once for a stall */
	VS_STALLS_HERE,	 /* for either limit, but some ranks cannot be seen; likewise */
	VS_CANNOT_GO_ON, /* it has hung for `patience_ns`; said once for a hang */
	VS_KEPT_WAITING, /* it has stalled for so long; said once for a job */
};

struct vs_watchdog {
	uint64_t hang_ns, stall_ns; /* the limits; 0 for none */
	uint64_t patience_ns;	    /* after which the user is told, with no limit passed; or 0 */
	bool has_told_hang, has_told_stall;
	pid_t command;		    /* the job's first process, or 0 */
	uint64_t progress_ns;	    /* when a rank of this host last completed communication */
	enum vs_suspicion reported; /* what this stall has had a snapshot for */
	struct vs_peers peers;	    /* as heard since the suspicion arose */
	struct vs_lead lead;

	/* Private. */
	uint64_t elsewhere_ns; /* when a rank of another host is known to have got on */
	uint64_t heard_ns, searched_ns;
	uint64_t hearing_ns; /* how long it last took to read all heartbeats */
	json_t *survey;
	uint64_t surveyed_ns, next_survey_ns;
	uint64_t free_ns;	  /* when a thread here was last found able to release a rank */
	unsigned blocked_surveys; /* since then */
};

/* The shorter of the limits, or 0. */
uint64_t vs_first_limit(const struct vs_watchdog *watchdog);

/* Call often. `own` is this recorder's heartbeat. */
enum vs_suspicion vs_check_for_hang(struct vs_watchdog *watchdog, struct vs_ranks *ranks,
				    struct vs_heartbeat *own);

/* Who waits for whom, on all hosts. Returns a string to free, or NULL. */
char *vs_describe_stall(struct vs_watchdog *watchdog);

/* Tells the heartbeat which ranks show their progress here, and how long ago they made any. */
void vs_report_progress(const struct vs_watchdog *watchdog, const struct vs_ranks *ranks,
			struct vs_heartbeat *own);

void vs_close_watchdog(struct vs_watchdog *watchdog);

#endif
