/*
 * A file of Trace Events, the JSON that Perfetto reads, written an event at a time. Its processes
 * and threads are the viewer's tracks.
 */
#ifndef VS_INSPECT_EXPORT_TRACKS_H
#define VS_INSPECT_EXPORT_TRACKS_H

#include "replay/layers/ucx/transports.h"
#include "replay/layers/verbs/verbs.h"

#include <zlib.h>

struct vs_track {
	const struct vs_process *process;
	const struct vs_qp *qp;			  /* or NULL */
	const struct vs_layer *layer;		  /* or NULL */
	const struct vs_uct_interface *interface; /* or NULL */
	uint32_t thread;			  /* or 0 */
	bool has_locks;
	uint64_t pid, tid;
};

/* An argument without a `text` is left out. */
struct vs_argument {
	const char *key, *text;
};
#define VS_ARGUMENTS(...) ((const struct vs_argument[]){ __VA_ARGS__, { 0 } })

struct vs_tracks {
	gzFile file;
	int error; /* the errno of the first write that failed */
	struct vs_map all, pids, ids_taken;
	uint64_t made_up_ids, flows;
};

/* Takes over `fd`. */
void vs_open_tracks(struct vs_tracks *tracks, int fd, bool compress);
/* Names the tracks by what the model now knows. Returns `error`. */
int vs_close_tracks(struct vs_tracks *tracks);

/* They belong to `tracks`. */
struct vs_track *vs_thread_track(struct vs_tracks *tracks, const struct vs_process *process,
				 uint32_t thread);
struct vs_track *vs_qp_track(struct vs_tracks *tracks, const struct vs_qp *qp);
/* For the operations of UCP or libfabric. */
struct vs_track *vs_library_track(struct vs_tracks *tracks, const struct vs_process *process,
				  const struct vs_layer *layer);
struct vs_track *vs_interface_track(struct vs_tracks *tracks,
				    const struct vs_uct_interface *interface);
struct vs_track *vs_lock_track(struct vs_tracks *tracks, const struct vs_process *process,
			       size_t slot);
/* For the process's `index`th wait at the end. */
struct vs_track *vs_wait_track(struct vs_tracks *tracks, const struct vs_process *process,
			       size_t index);

struct vs_place {
	const struct vs_track *track;
	int64_t time;
};

struct vs_label {
	const char *category, *name;
	const struct vs_argument *arguments;
};

void vs_begin_slice(struct vs_tracks *tracks, struct vs_place at, struct vs_label label);
void vs_end_slice(struct vs_tracks *tracks, struct vs_place at, struct vs_label label);
void vs_add_slice(struct vs_tracks *tracks, struct vs_place at, int64_t ns, struct vs_label label);
/* An arrow between the slices that lie at the two places. */
void vs_add_flow(struct vs_tracks *tracks, const char *category, struct vs_place from,
		 struct vs_place to);

#endif
