#include "base/spares.h"

#include "base/memory.h"

#define LARGEST 512
#define FETCHED_AHEAD 4

typedef VS_ARRAY(void *) blocks;

/* By their size; or NULL. */
static __thread blocks *spares __attribute__((tls_model("initial-exec")));

void vs_keep_spares(void)
{
	spares = spares ?: vs_alloc(LARGEST + 1, sizeof(*spares));
}

void vs_free_spares(void)
{
	for (size_t size = 0; spares && size <= LARGEST; size++) {
		VS_EACH(block, spares[size])
			free(*block);
		free(spares[size].at);
	}
	free(spares);
	spares = NULL;
}

void *vs_take_block(size_t size)
{
	blocks *kept = spares && size <= LARGEST ? &spares[size] : NULL;
	void *block;

	if (kept && kept->len > FETCHED_AHEAD)
		vs_prefetch(kept->at[kept->len - 1 - FETCHED_AHEAD], size);
	block = kept && kept->len ? kept->at[--kept->len] : malloc(size);
	if (!block)
		vs_out_of_memory();
	return block;
}

void vs_release_block(void *block, size_t size)
{
	if (spares && size <= LARGEST)
		VS_PUSH(spares[size], block);
	else
		free(block);
}
