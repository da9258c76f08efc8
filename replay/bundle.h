/*
 * Several processes as one CTF trace. Parsing a process's metadata takes as long as decoding 20,000
 * events, and that of a host's processes differs only in lines that we do not need.
 */
#ifndef VS_REPLAY_BUNDLE_H
#define VS_REPLAY_BUNDLE_H

#include "replay/source.h"

struct vs_extent {
	size_t files, packets;
};

struct vs_extent vs_extent_of(const char *folder);

struct vs_member {
	const char *folder;
	struct vs_source source;
	struct vs_graph *graph; /* NULL if babeltrace refuses the folder */
};

/* For one thread. The first three are the caller's to set. */
struct vs_bundles {
	const bt_plugin *ctf;
	const char *temporary; /* a name that is free for a folder, or NULL */
	VS_ARRAY(struct vs_member *) members;
	VS_ARRAY(struct vs_graph *) graphs;
};

/* Gives each member its graph and its streams. Damage to one costs no other its events. */
void vs_open_bundles(struct vs_bundles *bundles);
void vs_close_bundles(struct vs_bundles *bundles);

#endif
