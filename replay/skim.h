/*
 * A quick walk through one process's set-up channel, for the recorder. babeltrace parses each
 * process's metadata anew, which would hold up the end of a large job for seconds. This goes by the
 * schema instead, so it reads only what this same build has recorded.
 */
#ifndef VS_REPLAY_SKIM_H
#define VS_REPLAY_SKIM_H

#include "replay/event.h"

/* Only `id` and `as` are set. Returns whether to go on. */
typedef bool vs_skim_fn(void *data, const struct vs_event *event);

/* Visits the events of the CTF trace in `folder`. A packet ends at the first that makes no sense.
 */
void vs_skim_setup(const char *folder, vs_skim_fn *visit, void *data);

#endif
