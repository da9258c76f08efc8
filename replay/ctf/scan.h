/* One pass over one CTF trace: its events as they were recorded, in order of time. */
#ifndef VS_REPLAY_CTF_SCAN_H
#define VS_REPLAY_CTF_SCAN_H

#include "replay/ctf/merge.h"
#include "replay/ctf/stripes.h"
#include "replay/ctf/together.h"

/* Starts out zeroed, but for its selection's folder and files. For one thread only. */
struct vs_scan {
	struct vs_selection selection;
	bool only_setup;
	/* The traffic is then not among its files, and `scratch` is as for vs_open_together(). */
	bool is_striped;
	const char *scratch;

	struct vs_merge merge;
	struct vs_stripes *stripes;
	struct vs_event *merged, *striped, *latest;
};

/* If vs_open_together() has given it no graph, it reads its whole folder with one of its own. */
void vs_scan_begin(struct vs_scan *scan, const bt_plugin *plugin);
/* NULL at the end. */
struct vs_event *vs_scan_next(struct vs_scan *scan);

uint64_t vs_scan_packets_read(const struct vs_scan *scan);
/* Whether babeltrace refused it, or a stream ended in something undecodable. */
bool vs_scan_broke(const struct vs_scan *scan);
void vs_scan_end(struct vs_scan *scan);

#endif
