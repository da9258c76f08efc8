/* The work of every process but the first: it decodes the shares that it is given. */
#ifndef VS_REPLAY_CTF_SERVE_H
#define VS_REPLAY_CTF_SERVE_H

#include "base/text.h"

/* Until it is dismissed. Returns NULL, or why it cannot go on, in a sentence of the pool's. */
const char *vs_serve_shares(struct vs_pool *pool);

#endif
