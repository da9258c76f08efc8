/*
 * babeltrace refuses a whole trace for one cut stream, spins for ever on cut metadata, and takes a
 * flipped bit for the truth. So it is only given packets that are whole and match their checksums.
 * The trace itself is never changed.
 */
#ifndef VS_REPLAY_REPAIR_H
#define VS_REPLAY_REPAIR_H

#include "replay/text.h"

/*
 * NULL if all files of this CTF trace are there, whole and intact; else what is wrong with the
 * first that is not. `is_summed` says that its recorder has written checksums.
 */
const char *vs_ctf_flaw(struct vs_pool *pool, const char *folder, bool is_summed);

/* Copies the good packets into the new folder `to`. Returns 0 or a negative errno. */
int vs_ctf_salvage(const char *folder, const char *to);

#endif
