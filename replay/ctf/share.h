/* The inputs that one process decodes, each on one of its threads. */
#ifndef VS_REPLAY_CTF_SHARE_H
#define VS_REPLAY_CTF_SHARE_H

#include "replay/ctf/reader.h"

struct vs_share;

/* Some of the catalog's `folders`. */
struct vs_input_folders {
	size_t first, count;
};

struct vs_input_list {
	VS_ARRAY(struct vs_input_folders) all;
};

/* A host's folders are one input; in format 1, each process's is. free() the `at`. */
struct vs_input_list vs_list_inputs(const struct vs_catalog *catalog);

/* Checks and repairs them. Call it while there is no other thread; see trial.h. */
struct vs_share *vs_share_open(struct vs_catalog *catalog, const struct vs_input_folders *inputs,
			       size_t count);
void vs_share_close(struct vs_share *share);

/* Gives up the pass before it. */
void vs_share_start(struct vs_share *share, struct vs_pass pass);
/* As vs_feed_take(). */
struct vs_batch *vs_share_take(struct vs_share *share, size_t input);

#endif
