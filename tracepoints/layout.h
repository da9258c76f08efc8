/*
 * A trace on disk:
 *
 *   TRACE/verbscope.json            format version and run identity
 *   TRACE/hosts/PART.json           that recorder's latest heartbeat
 *   TRACE/.orders                   what the recorders are asked to do, while any runs
 *   TRACE/PART/.recording           locked for as long as that recorder runs
 *   TRACE/PART/ust/pid/PROCESS/     one CTF trace for each process, the recorder included
 *
 * There is one PART for each recorder. Readers find CTF traces at any depth below it.
 */
#ifndef VS_TRACEPOINTS_LAYOUT_H
#define VS_TRACEPOINTS_LAYOUT_H

#include <dirent.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define VS_MANIFEST "verbscope.json"
#define VS_HOSTS "hosts"
#define VS_ORDERS ".orders"
#define VS_METADATA "metadata"
#define VS_RECORDING_LOCK ".recording"
#define VS_SETUP_CHANNEL "setup"
#define VS_TRAFFIC_CHANNEL "traffic"

/* The start of a packet of LTTng-UST's CTF 1.8 streams. Sizes are in bits. */
struct __attribute__((packed)) vs_packet {
	uint32_t magic;
	uint8_t uuid[16];
	uint32_t stream_id;
	uint64_t stream_instance_id;
	uint64_t timestamp_begin, timestamp_end;
	uint64_t content_size, packet_size;
	uint64_t seq_num;
	uint64_t events_discarded;
	uint32_t cpu_id;
};

/* Reads the header at `offset`. False unless a whole packet lies there within `file_size`. */
bool vs_read_packet(int fd, off_t offset, off_t file_size, struct vs_packet *packet);

/* Copies `length` bytes at `offset` of `from` to the position of `to`. 0 or a negative errno. */
int vs_copy_bytes(int to, int from, off_t offset, off_t length);

/* Writes FOLDER/NAME to `path` and returns it. What would be too long names no file at all. */
char *vs_path(char path[PATH_MAX], const char *folder, const char *name);

/* The next name other than "." and "..", or NULL. `folder` may be NULL. */
const char *vs_next_name(DIR *folder);
void vs_close_folder(DIR *folder);

/* Removes a folder and all below it, without following links. */
void vs_remove_tree(const char *path);

#endif
