/* The arrows of a Perfetto trace: from each send to the receive that took it. */
#ifndef VS_INSPECT_EXPORT_FLOWS_H
#define VS_INSPECT_EXPORT_FLOWS_H

#include "inspect/export/tracks.h"

struct vs_flows {
	struct vs_tracks *tracks;
	int64_t from; /* what was sent earlier is not drawn */
	struct vs_map ends;
	size_t sweep_at;
};

/* Watches the job, so `flows` must stay in place for as long as events are applied. */
void vs_open_flows(struct vs_flows *flows, struct vs_job *job, struct vs_tracks *tracks,
		   int64_t from);
void vs_close_flows(struct vs_flows *flows);

/* For each event, once it has been drawn `at` a place. */
void vs_follow_flows(struct vs_flows *flows, const struct vs_job *job, const struct vs_event *event,
		     struct vs_place at);

#endif
