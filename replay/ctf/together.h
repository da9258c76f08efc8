/*
 * Many CTF traces in one graph: a folder with their plain metadata, and links to their files. It
 * also lets only some of a trace's files be read, or pieces of them.
 */
#ifndef VS_REPLAY_CTF_TOGETHER_H
#define VS_REPLAY_CTF_TOGETHER_H

#include "replay/ctf/folder.h"
#include "replay/ctf/graph.h"

struct vs_selection {
	const struct vs_folder *folder;
	struct vs_stream_files files;
	struct vs_ctf ctf;
};

/*
 * Opens the `ctf` of each. It leaves those without a graph that have no plain metadata, or for
 * which `scratch` has no room, or whose graph babeltrace refuses. `scratch` may be NULL.
 */
void vs_open_together(const bt_plugin *plugin, const char *scratch,
		      struct vs_selection *const *selections, size_t count);
/* Closes its `ctf`, and frees its `files`. */
void vs_selection_clear(struct vs_selection *selection);

#endif
