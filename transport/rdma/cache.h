/*
 * Registrations of the program's memory. One is kept for reuse only while the kernel reports the
 * unmapping of its pages, and one that is in use is never given up.
 */
#ifndef VS_TRANSPORT_RDMA_CACHE_H
#define VS_TRANSPORT_RDMA_CACHE_H

#include "transport/rdma/net.h"

struct vs_range {
	uintptr_t start, end;
};

struct vs_region {
	struct ibv_mr *mr;
	struct vs_range range;
	unsigned users;
	bool is_writable, is_watched;
	struct vs_region *prev, *next;
};

void vs_start_cache(void);
/* How many of `bytes` to register, and to write, at once. */
uint64_t vs_piece(uint64_t bytes);
/* NULL if the bytes cannot be registered now. They must then be copied. */
struct vs_region *vs_pin(const void *start, size_t bytes, bool to_write);
void vs_unpin(struct vs_region *region);
void vs_drop_unmapped(void);
void vs_drop_idle_regions(void);
/* As ibv_reg_mr(), but idle regions make way for it. It is not cached. */
struct ibv_mr *vs_register(void *start, size_t bytes, unsigned rights);

/* watch.c. Ranges are whole pages. */
#define VS_MAX_UNMAPPED 64
/* False where the kernel cannot, or may not, report on these pages. */
bool vs_watch(struct vs_range range);
void vs_unwatch(struct vs_range range);
/* False while some thread is unmapping watched pages, and the report has yet to be taken. */
bool vs_is_settled(struct vs_range range);
/* Takes the ranges that have lost their pages since the last call. Returns how many. */
size_t vs_take_unmapped(struct vs_range ranges[VS_MAX_UNMAPPED]);

#endif
