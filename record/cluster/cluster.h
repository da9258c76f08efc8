/*
 * A recorder's own share in the trace's folder: the heartbeat that it writes, and the orders that
 * it gives and follows.
 */
#ifndef VS_RECORD_CLUSTER_CLUSTER_H
#define VS_RECORD_CLUSTER_CLUSTER_H

#include "record/cluster/lead.h"
#include "record/job/ranks.h"
#include "record/lttng/tracing.h"

/* Orders are single bytes, appended to one file. */
enum vs_order {
	VS_ORDER_SNAPSHOT = 's',
	VS_ORDER_HANG_SNAPSHOT = 'b',
	VS_ORDER_STALL_SNAPSHOT = 'w',
	VS_ORDER_END_TIMEOUT = 't',
	VS_ORDER_END_HANG = 'h',
	VS_ORDER_END_STALL = 'l',
	VS_ORDER_END_SIGNAL = 'g',
	VS_ORDER_TELL_HANG = 'v',
	VS_ORDER_TELL_STALL = 'n',
	/* These two only leave word for the recorder that finishes last. */
	VS_ORDER_HAS_FAILED = 'f',
	VS_ORDER_LAST_VERDICT = 'e',
	VS_ORDER_RAN_ON_HANG = 'o', /* likewise for any later verdict */
};

/* Returns how many orders there now are, or a negative errno. */
int64_t vs_give_order(const char *trace, enum vs_order order);
/* How many there were up to the first of this kind, or 0 if there is none. */
int64_t vs_find_order(const char *trace, enum vs_order order);

struct vs_cluster {
	const char *trace; /* NULL for a job that runs untraced */
	struct vs_heartbeat heartbeat;
	struct vs_sample ripening; /* between the heartbeat's two */
	uint64_t beats;
	struct vs_lead clocks; /* its leader notes every host's clock, and they its */
	json_t *unheard;       /* the parts that it has yet to come to in this round */
	char orders[64];       /* that have been fetched, and not yet carried out */
};

void vs_open_cluster(struct vs_cluster *cluster, const struct vs_recording *recording);
bool vs_beat_is_due(const struct vs_cluster *cluster);
/* Writes the heartbeat; with `ranks`, after a new sample of them. */
void vs_beat(struct vs_cluster *cluster, const struct vs_ranks *ranks);
/* Fills `orders`. Whoever carries them out adds their number to the heartbeat's. */
void vs_fetch_orders(struct vs_cluster *cluster);
/* Leaves that to another recorder. */
void vs_stop_hearing_clocks(struct vs_cluster *cluster);
/* The last beat. Takes over `said`. */
void vs_close_cluster(struct vs_cluster *cluster, json_t *said);

#endif
