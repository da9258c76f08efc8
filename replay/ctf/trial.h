/*
 * babeltrace aborts or spins on some damage, and only checksums find all damage beforehand. So what
 * has none is first decoded in a child process. Call these while there is no other thread.
 */
#ifndef VS_REPLAY_CTF_TRIAL_H
#define VS_REPLAY_CTF_TRIAL_H

#include "replay/ctf/packets.h"

/*
 * Whether babeltrace comes back from reading all of this CTF trace. If so, it adds the packet at
 * which each stream broke off, while there is room.
 */
bool vs_try_decoding(const char *folder, struct vs_undecodable *undecodable);

#endif
