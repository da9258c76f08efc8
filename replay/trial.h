/*
 * babeltrace aborts or spins on some damage, and only checksums find all damage beforehand. So what
 * has none is first decoded in a child process. Call these while there is no other thread.
 */
#ifndef VS_REPLAY_TRIAL_H
#define VS_REPLAY_TRIAL_H

#include <stdbool.h>

/* Whether babeltrace comes back from reading all of this CTF trace. */
bool vs_decodes(const char *folder);

#endif
