/*
 * babeltrace refuses a whole trace for one cut stream, and spins for ever on cut metadata.
 * So it is only given files that end where a packet ends. The trace itself is never changed.
 */
#ifndef VS_REPLAY_REPAIR_H
#define VS_REPLAY_REPAIR_H

#include <stdbool.h>

/* Whether every file of this CTF trace can be read and consists of whole packets. */
bool vs_ctf_is_whole(const char *folder);

/* Copies the whole packets into the new folder `to`. Returns 0 or a negative errno. */
int vs_ctf_copy_whole(const char *folder, const char *to);

#endif
