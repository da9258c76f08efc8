/* rdma-core's public interface. Whatever these headers declare and we define is exported. */
#ifndef VS_SOFTDEV_API_H
#define VS_SOFTDEV_API_H

#pragma GCC visibility push(default)
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>
#include <rdma/rdma_verbs.h>
#pragma GCC visibility pop

#include "base/linkage.h"

#include <errno.h>
#include <stddef.h>
#include <sys/param.h>
#include <utlist.h>

#define VS_CONTAINER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* The device's only port. All processes share its address, as they would share an adapter. */
#define VS_PORT 1
#define VS_LID 1
#define VS_PKEY 0xffff

/* Gives the verb ibv_NAME the name vs_NAME too, which no preload can take over. */
#define VS_UNHOOKED(name) __typeof__(ibv_##name) vs_##name __attribute__((alias("ibv_" #name)))

/* Sets errno, for a call that returns an object. */
static inline void *vs_no_object(int error)
{
	errno = error;
	return NULL;
}

#endif
