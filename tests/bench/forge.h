/* Writes a process's CTF trace as LTTng would, with the metadata of a real one. */
#ifndef VS_TESTS_BENCH_FORGE_H
#define VS_TESTS_BENCH_FORGE_H

#include "format/layout.h"
#include "tracepoints/packing.h"

#include <stdio.h>

#define FORGED_PACKET (256 << 10)

struct forged_stream {
	FILE *file;
	struct vs_packet head;
	size_t used;
	char bytes[FORGED_PACKET];
};

struct forge {
	char folder[PATH_MAX];
	uint32_t pid, seq, setup_seq, call;
	uint64_t now;
	struct forged_stream streams[2];
};

/* All of these exit when they fail. */
void forge_learn(const char *metadata);
void forge_open(struct forge *forge, const char *part, unsigned host, uint32_t pid);
/* Returns its `seq`. */
uint32_t forge_event(struct forge *forge, enum vs_event_id id, struct vs_head *event);
void forge_close(struct forge *forge);

#endif
