/*
 * Waits and tests on long arrays of requests. A program that takes N requests out of an array one
 * by one makes N calls, so each may cost only what has changed since the last. A thread keeps a
 * list for each of its latest few arrays, and an `mpi_wait` says what to drop from it and to add.
 */
#ifndef VS_INTERPOSE_MPI_WAIT_LISTS_H
#define VS_INTERPOSE_MPI_WAIT_LISTS_H

#include "interpose/mpi/requests.h"
#include "tracepoints/mpi_calls.h"

/* A wait on no more requests than this simply names them. */
#define VS_SHORT_WAIT 32

struct vs_wait_list {
	struct vs_watcher watcher;
	const char *array; /* the program's */
	char *handles;	   /* a copy of it, which goes on with null handles */
	size_t count, room;
	uint64_t digest; /* of the handles, in any order */
	uint64_t last_use;
	bool has_inactive, has_unstarted; /* it has met such requests; for its user to clear */

	/* What the trace has of it. */
	uint32_t named, unknown;
	uint32_t checkpoint; /* the latest before it was named in full */
	uint32_t *dropped, *added;
};

struct vs_wait_lists {
	struct vs_wait_list each[VS_WAIT_LISTS];
	uint64_t uses;
};

/* The list for an array, with its handles as they are now. NULL without memory. */
struct vs_wait_list *vs_wait_list_for(struct vs_wait_lists *lists, const void *array, size_t count);
/* Opens this thread's call. `event` has its function, site and list. */
void vs_wait_list_emit(struct vs_wait_list *list, const struct vs_ev_mpi_wait *event,
		       struct vs_origin *opening);
/* Names it in full, in copies of `event`. With the requests locked. */
void vs_wait_list_restate(const struct vs_wait_list *list, const struct vs_ev_mpi_wait *event,
			  const struct vs_origin *opening);
/* Holds the request at `index`, or returns NULL. */
struct vs_request *vs_wait_list_get(struct vs_wait_list *list, size_t index);

void vs_wait_lists_free(struct vs_wait_lists *lists);

#endif
