/* The stream files of a CTF trace, by their packets' headers. */
#ifndef VS_REPLAY_CTF_STREAM_FILES_H
#define VS_REPLAY_CTF_STREAM_FILES_H

#include "base/text.h"
#include "replay/ctf/packets.h"

struct vs_stream_file {
	const char *name;
	uint64_t channel, cpu, began; /* of its first packet */
	off_t size;
	uint64_t packets;
	struct vs_span only[2]; /* all that is to be read of it, unless both are empty */
};

/* Stream by stream, and in order of time. free() the `at`. */
struct vs_stream_files {
	VS_ARRAY(struct vs_stream_file) all;
};

/* The names are the pool's. */
struct vs_stream_files vs_list_stream_files(struct vs_pool *pool, const char *folder);

static inline bool vs_same_stream(const struct vs_stream_file *a, const struct vs_stream_file *b)
{
	return a->channel == b->channel && a->cpu == b->cpu;
}

/* Of a recorder's trace, which names its files by their channels. */
bool vs_holds_traffic(const struct vs_stream_file *file);
/* babeltrace keeps one file of each stream open. */
size_t vs_count_streams(const struct vs_stream_files *files);
uint64_t vs_count_packets(const struct vs_stream_files *files);
/* 0 unless all of the traffic is in one stream, as a drainer writes it. */
off_t vs_traffic_bytes(const struct vs_stream_files *files);

#endif
