/* Protection domains and regions: who may touch which bytes. All calls need the adapter's lock. */
#ifndef VS_SOFTDEV_MEMORY_H
#define VS_SOFTDEV_MEMORY_H

#include "transport/softdev/nic.h"

struct vs_pd {
	struct ibv_pd pd;
	_Atomic unsigned users;
	struct vs_direct *direct;
};

static inline struct vs_pd *vs_pd_of(struct ibv_pd *pd)
{
	return VS_CONTAINER(pd, struct vs_pd, pd);
}

/* Where the range lies, or NULL unless the key is live, of `pd`, covers it and has the rights. */
void *vs_translate(const struct ibv_pd *pd, uint32_t key, uint64_t address, uint64_t length,
		   unsigned rights);

/* The buffers of one work request. */
struct vs_buffers {
	const struct ibv_pd *pd;
	const struct ibv_sge *sges;
	uint32_t count;
	uint64_t unkeyed; /* a bit for each that is inline data, and so needs no key */
};

/* Both copy `size` bytes at `offset` of the buffers, and return false at one that is refused. */
bool vs_gather(struct vs_buffers buffers, uint64_t offset, void *to, uint32_t size);
bool vs_scatter(struct vs_buffers buffers, uint64_t offset, const void *from, uint32_t size,
		unsigned rights);

/* A key for memory that other keys cover, each a piece of the same size and one after another. */
struct vs_indirect {
	struct ibv_pd *pd;
	uint64_t iova, length;
	unsigned access;
	uint8_t tag;	  /* the key's lowest byte */
	uint64_t address; /* of the first piece, as its own key names it */
	uint64_t piece;
	uint32_t count, keys[];
};

/* Returns 0 or an errno. `indirect` stays the caller's, and must outlast the key. */
int vs_add_indirect_key(const struct vs_indirect *indirect, uint32_t *key);
void vs_remove_indirect_key(uint32_t key);

/* For a vendor's queues, which count as locked memory. Returns 0 or an errno. */
int vs_pin(void *start, size_t length, unsigned access);
void vs_unpin(void *start, size_t length);

void vs_release_regions(struct ibv_context *context);

/* fork.c. Both return 0 or an errno, and do nothing before ibv_fork_init(). */
int vs_keep_from_children(void *start, size_t length);
int vs_return_to_children(void *start, size_t length);

#endif
