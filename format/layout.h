/*
 * A trace on disk:
 *
 *   TRACE/verbscope.json            format version and run identity
 *   TRACE/hosts/PART.json           that recorder's latest heartbeat
 *   TRACE/hosts/.lead-DUTY          which recorder reads all heartbeats for that purpose
 *   TRACE/.orders                   what the recorders are asked to do, while any runs
 *   TRACE/PART/.recording           locked for as long as that recorder runs
 *   TRACE/PART/dropped.json         up to when traffic was given up on purpose, if any was
 *   TRACE/PART/events-N/            a CTF trace of all the host's processes, for each drainer
 *   TRACE/PART/tail-N/              one of the older events that must outlast the size bound
 *
 * There is one PART for each recorder. Readers find CTF traces at any depth below it.
 */
#ifndef VS_FORMAT_LAYOUT_H
#define VS_FORMAT_LAYOUT_H

#include "base/files.h"

#include <stdbool.h>
#include <stdint.h>

#define VS_MANIFEST "verbscope.json"
#define VS_HOSTS "hosts"
#define VS_LEAD_PREFIX ".lead-"
#define VS_ORDERS ".orders"
#define VS_DROPPED "dropped.json"
/* The source lines of its sites. */
#define VS_LINES "lines.json"
#define VS_EVENTS_PREFIX "events-"
#define VS_TAIL_PREFIX "tail-"
#define VS_METADATA "metadata"
#define VS_RECORDING_LOCK ".recording"
#define VS_SETUP_CHANNEL "setup"
#define VS_TRAFFIC_CHANNEL "traffic"
/* That a drainer writes. */
#define VS_LARGEST_PACKET (256 << 10)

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

#endif
