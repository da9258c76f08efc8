/*
 * What the recorder, its collector and the drainers share: a mapped file in the scratch folder. It
 * outlives each of them, so that another can go on where one was killed. The job never maps it.
 */
#ifndef VS_RECORD_LTTNG_STATE_H
#define VS_RECORD_LTTNG_STATE_H

#include "journal/files.h"

/* Of a host's part, unless --ring or --lossless says otherwise. */
#define VS_DEFAULT_BOUND (1024 * VS_MIB)
#define VS_NAMED_LOSSES 64

struct vs_loss {
	uint32_t pid;
	bool is_inexact; /* there may be more */
	uint64_t setup_bytes;
	uint64_t events, latest_ns; /* and when the latest gap began */
};

/* Times are CLOCK_MONOTONIC. */
struct vs_state {
	/* The recorder's, set once. */
	uint64_t ring;	/* for each process, or 0 */
	uint64_t bound; /* of the whole part, or 0 */
	int ranks;	/* on this host, or -1 */
	uint64_t journal_budget, start_ns;
	/* Of the LTTng session: a buffer of traffic, a packet and a file of it, and a file of
	 * set-up. */
	uint64_t buffer_size, packet_size, file_size, setup_file_size;
	uint64_t
		step; /* of `fired_bytes`, after which the drainer waits for the collector's look */

	/* The recorder's. It rises when a verdict is to come, which needs each rank's last events.
	 */
	_Atomic uint32_t whole_tails_wanted;

	/* The collector's. Traffic from before then is no longer in the trace, for this reason. */
	_Atomic uint64_t deleted_ns;
	_Atomic bool is_disk_full;
	_Atomic uint64_t looked_bytes; /* `fired_bytes` at its latest look at the part's size */

	/* The drainer's. */
	_Atomic uint64_t rounds;      /* rises while it works */
	_Atomic uint64_t drained_ns;  /* all events before then have been fired */
	_Atomic uint64_t fired_bytes; /* of their records */
	_Atomic uint64_t
		skipped_ns;	   /* traffic before then was passed over, as it would be dropped */
	_Atomic uint64_t churn_ns; /* from then on objects' set-up counts as traffic; or 0 */
	_Atomic uint64_t setup_bytes; /* fired into that channel */
	_Atomic uint64_t tail_bytes;  /* that a tail may come to */
	_Atomic uint32_t tails_wanted;
	_Atomic uint32_t processes; /* the most that have lived at once, without the recorder */
	struct vs_loss losses[VS_NAMED_LOSSES]; /* the last stands for all further processes */
};

/* Both NULL, with errno. */
struct vs_state *vs_map_state(const char *scratch);
struct vs_journal_settings *vs_map_settings(const char *scratch);

/* Up to when traffic has been given up on purpose, or 0. */
uint64_t vs_dropped_until(const struct vs_state *state);

#endif
