/*
 * Call sites. Each distinct stack is emitted once, after the modules that it runs through, and is
 * known by its number from then on. Nothing here allocates or takes a lock of ours, so it may run
 * in a signal handler or under an allocator's lock.
 *
 * `caller` is a return address on the calling thread's stack. 0 means that there is no site.
 */
#ifndef VS_INTERPOSE_SITES_H
#define VS_INTERPOSE_SITES_H

#include <stdbool.h>
#include <stdint.h>

void vs_sites_start(void);

/* One frame, at the cost of a table lookup. */
uint32_t vs_site(const void *caller);
/* With its callers, at the cost of unwinding. */
uint32_t vs_stack(const void *caller);
/* With just enough callers to get past language bindings, tools and helpers. Cheap if repeated. */
uint32_t vs_short_stack(const void *caller);

/* Whether `caller` lies in an MPI library, one of its language bindings or a PMPI tool. */
bool vs_caller_is_mpi(const void *caller);

#endif
