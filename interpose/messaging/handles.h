/*
 * What we keep beside an object of UCX or libfabric, found by its address and without a lock. A
 * record is never freed: the next object of its kind at that address takes it over.
 */
#ifndef VS_INTERPOSE_MESSAGING_HANDLES_H
#define VS_INTERPOSE_MESSAGING_HANDLES_H

#include "interpose/hash.h"

#include <stdatomic.h>
#include <stddef.h>

#define VS_HANDLE_BUCKETS 65536

/* A record begins with this. `kind` is the address of anything that stands for its type. */
struct vs_handle {
	struct vs_handle *next;
	const void *kind, *address;
};

extern struct vs_handle *_Atomic vs_handles[VS_HANDLE_BUCKETS];

/* NULL if there is none. `address` is not read, so it may be anything. */
static inline void *vs_handle_find(const void *kind, const void *address)
{
	struct vs_handle *handle = vs_handles[vs_scatter((uintptr_t)address) % VS_HANDLE_BUCKETS];

	while (handle && (handle->address != address || handle->kind != kind))
		handle = handle->next;
	return handle;
}

/* The record as it was left, or a zeroed one of that size; NULL without memory. */
void *vs_handle_ensure(const void *kind, const void *address, size_t size);

/* For an endpoint, a peer, a queue or another object in the trace. The numbers rise. */
uint32_t vs_new_object_number(void);

#endif
