#include "interpose/messaging/handles.h"

#include <stdlib.h>

struct vs_handle *_Atomic vs_handles[VS_HANDLE_BUCKETS];

/* No two threads make an object at one address at once, so none is added twice. */
void *vs_handle_ensure(const void *kind, const void *address, size_t size)
{
	struct vs_handle *_Atomic *bucket =
		&vs_handles[vs_scatter((uintptr_t)address) % VS_HANDLE_BUCKETS];
	struct vs_handle *handle = vs_handle_find(kind, address);

	if (handle)
		return handle;
	handle = calloc(1, size);
	if (!handle)
		return NULL;
	*handle = (struct vs_handle){ *bucket, kind, address };
	while (!atomic_compare_exchange_weak(bucket, &handle->next, handle))
		;
	return handle;
}

uint32_t vs_new_object_number(void)
{
	static _Atomic uint32_t last;

	return ++last;
}
