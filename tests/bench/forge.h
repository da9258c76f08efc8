/* Writes CTF traces of format 2 as LTTng would, with the metadata of a real one. */
#ifndef VS_TESTS_BENCH_FORGE_H
#define VS_TESTS_BENCH_FORGE_H

#include "tracepoints/events.h"

/* All of these exit when they fail. */
void forge_learn(const char *metadata);

/* Makes the folder and its parents. Traces with one `host` have one clock. */
struct forge *forge_open(const char *folder, unsigned host, size_t packet_size, size_t file_size);
/* It goes into the set-up channel if it has a `setup_seq`. */
void forge_event(struct forge *forge, uint64_t time, enum vs_event_id id,
		 const struct vs_head *event);
/* Writes the events so far in order of time. No later one may be older than these. */
void forge_flush(struct forge *forge);
/* Adds the checksums, and frees it. */
void forge_close(struct forge *forge);

#endif
