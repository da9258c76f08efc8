/* Recorders wait for each other to come to the same point. One of them looks for all. */
#ifndef VS_RECORD_CLUSTER_MEETING_H
#define VS_RECORD_CLUSTER_MEETING_H

#include "record/cluster/lead.h"

struct vs_meeting {
	struct vs_peers *peers; /* its `idle` must beat */
	const char *name;
	vs_readiness *has_come; /* as this recorder's heartbeat must already say */
	uint64_t deadline;
	uint64_t least_ns; /* for which one that comes to lead goes on, even past the deadline */

	bool saw_all; /* it was this recorder that found each to have come, ended or fallen silent
		       */

	/* Private. */
	struct vs_lead lead;
	bool has_led;
};

/* One look. Returns whether the meeting is over. */
bool vs_attend(struct vs_meeting *meeting);
/* Attends until it is. */
void vs_meet(struct vs_meeting *meeting);

#endif
