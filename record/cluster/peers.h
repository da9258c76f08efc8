/*
 * The other recorders of a job, as their heartbeats show them. Where hosts have no folder in
 * common, each finds itself alone. Only one process at a time should hear them all; see lead.h.
 */
#ifndef VS_RECORD_CLUSTER_PEERS_H
#define VS_RECORD_CLUSTER_PEERS_H

#include "base/units.h"
#include "format/heartbeat.h"

#include <uthash.h>

#define VS_SILENT_NS (4 * VS_SECOND)
/* Between the looks of one that waits. */
#define VS_LOOK_NS (100 * VS_MS)

/* Another recorder, as last heard. */
struct vs_peer {
	struct vs_heartbeat heartbeat;
	uint64_t first_read_ns;
	uint64_t beat_ns;  /* when its heartbeat was last seen to have changed, or 0 */
	uint64_t asked_ns; /* just before the latest try to read it */
	UT_hash_handle hh;
};

/* Reads the heartbeat of its `part` anew. If that fails, it keeps the last and returns false. */
bool vs_hear_peer(struct vs_peer *peer, const char *trace);
/* For how long it is known not to have beaten. Time in which nobody listened does not count. */
uint64_t vs_silence_of(const struct vs_peer *peer);
/* Whether it has missed so many beats that it is not worth waiting for. */
bool vs_is_silent(const struct vs_peer *peer);

struct vs_peers {
	const char *trace, *own_part;
	void (*idle)(void *data); /* called between reads, as thousands take long; or NULL */
	void *data;
	struct vs_peer *all;
};

void vs_hear_peers(struct vs_peers *peers);
void vs_forget_peers(struct vs_peers *peers);

/* Once true of a recorder, it stays so. */
typedef bool vs_readiness(const struct vs_heartbeat *heartbeat, void *data);

/* Returns whether each has ended, is silent or is `ready`, which may be NULL. */
bool vs_are_ready(struct vs_peers *peers, vs_readiness *ready, void *data);
/* Waits for that, for at most `span`. */
void vs_await_peers(struct vs_peers *peers, uint64_t span, vs_readiness *ready, void *data);

#endif
