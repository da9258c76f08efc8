/* Folders for copies of a trace, which can be large. They also go when a signal ends the process.
 */
#ifndef VS_REPLAY_CTF_TEMPORARY_H
#define VS_REPLAY_CTF_TEMPORARY_H

#include "base/text.h"

/* A new one below $TMPDIR, whose name is the pool's; or NULL, with errno. */
char *vs_make_temporary(struct vs_pool *pool);
void vs_remove_temporary(const char *folder);

#endif
