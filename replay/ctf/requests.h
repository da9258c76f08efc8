/* What the first process asks of another that decodes for it. The answers are batches. */
#ifndef VS_REPLAY_CTF_REQUESTS_H
#define VS_REPLAY_CTF_REQUESTS_H

#include "replay/ctf/share.h"

struct vs_request {
	enum {
		VS_OPEN,  /* the share that `text` describes */
		VS_START, /* the `pass`, and send vs_batches_ahead() of each input */
		VS_SEND,  /* the next batch of the `input`; after its last, an empty one */
		VS_CLOSE,
		VS_LEAVE,
	} kind;
	struct vs_pass pass;
	size_t input;
	char text[];
};

/* Few inputs need more each, to keep their process busy. */
static inline size_t vs_batches_ahead(size_t inputs)
{
	return inputs < 16 ? 8 : 2;
}

/* All that decoding some inputs needs of the catalog. */
struct vs_share_text {
	char *at;
	size_t len;
};

/* free() its `at`. */
struct vs_share_text vs_describe_share(const struct vs_catalog *catalog,
				       const struct vs_input_folders *inputs, size_t count);
/* Fills in a catalog that has only its pool, and that then has those inputs alone. */
void vs_read_share(struct vs_catalog *catalog, struct vs_share_text text);

#endif
