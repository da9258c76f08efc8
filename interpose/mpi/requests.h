/*
 * What stands behind each request and each matched message.
 *
 * A handle does not name one request: libraries give one built-in handle to all requests that
 * finish at once. Those are told apart by where the program keeps them, else by age.
 */
#ifndef VS_INTERPOSE_MPI_REQUESTS_H
#define VS_INTERPOSE_MPI_REQUESTS_H

#include "interpose/checkpoints.h"
#include "interpose/mpi/comms.h"
#include "interpose/mpi/types.h"

enum vs_handle_space { VS_REQUESTS, VS_MESSAGES, VS_HANDLE_SPACES };

/* One side of a point-to-point call, in the schema's encoding. */
struct vs_envelope {
	int peer, tag;
	int64_t count;
	struct vs_type_use type;
	uintptr_t buffer;
};

/* What a call has set going. An operation's id is 0 if there is none. */
struct vs_work {
	enum vs_mpi_function function;
	uint32_t op; /* a send, a collective or an access to a window */
	uint32_t recv_op;
	uint32_t message;     /* the matched probe, which has counted the message */
	struct vs_comm *comm; /* or NULL */
	const struct vs_ev_mpi_collective *collective; /* or NULL */
	uint32_t tid, site, channel_seq;
	uint8_t variety;	       /* its function's */
	struct vs_envelope send, recv; /* a matched probe has in `send` what it found */
	struct vs_origin origin, recv_origin;
};

/* A place in a long array of requests. The ids are those that the trace last gave for it. */
struct vs_slot {
	struct vs_request *request; /* or NULL */
	uint32_t op, recv_op;
	bool is_unknown;
	bool is_stale; /* its handle, or the request behind it, has changed since */
};

/* Hears which of its requests have changed, so that it need not look at all of them. */
struct vs_watcher {
	struct vs_slot *slots;
	uint32_t *stale; /* the indices of such slots */
	size_t stale_count;
};

/* Of a persistent request. */
struct vs_request_history {
	uint32_t made_at, ended_at; /* sites */
	uint32_t starts;
	uint32_t noted; /* 1 + the checkpoints by its `mpi_inactive` since the latest start; or 0 */
	bool awaits_wait; /* only a test that frees nothing has seen its end */
};

struct vs_request {
	struct vs_work work; /* holds a reference to its communicator, and owns its collective */
	bool persistent, active, cancelling, guessed;
	struct vs_partitions *partitions; /* its own, or NULL */
	struct vs_request_history history;
	struct vs_request *older, *newer; /* among the open ones */
	struct vs_watcher *watcher;	  /* or NULL */
	uint32_t slot;
	uint32_t watchers_note; /* the table never reads it */

	/* The table's own. */
	struct vs_handle *handle; /* NULL once it is out of the table */
	const void *place;
	unsigned holders;
	struct vs_request *prev, *next;
};

/* Lists the handle that the library has just written to `place`. */
void vs_request_add(enum vs_handle_space space, const void *place, const struct vs_work *work,
		    bool persistent);

/*
 * Finds and holds the requests of `count` handles, of which `handles` is a copy and `places` the
 * program's own array, or NULL. Null and unknown handles give NULL.
 */
void vs_requests_get(enum vs_handle_space space, const void *handles, const void *places,
		     size_t count, struct vs_request **requests);
void vs_requests_put(struct vs_request **requests, size_t count);

/* These are for a request that is held. */
void vs_request_started(struct vs_request *request);
/* It is no longer active; and with `is_freed`, the library has freed the handle. */
void vs_request_ended(struct vs_request *request, bool is_freed);
/* The library has replaced the handle with the one at `place`. */
void vs_request_move(struct vs_request *request, const void *place);

/* In the child of a fork, whose trace has none of them. */
void vs_requests_disown(void);

/* The rest is for those who have locked the requests. */

/* The oldest that is active and has an operation, or NULL; and how many such there are. */
const struct vs_request *vs_open_requests(size_t *count);

/* Of some request that has this handle, or NULL. */
struct vs_watcher *vs_watcher_of(uintptr_t handle);
/* Puts the request of `handle` into an empty slot, and takes it from any other watcher. */
struct vs_request *vs_watch(struct vs_watcher *watcher, uint32_t slot, uintptr_t handle,
			    const void *place);
/* Empties its slot. */
void vs_unwatch(struct vs_request *request);

static inline void vs_mark_stale(struct vs_watcher *watcher, uint32_t slot)
{
	if (!watcher->slots[slot].is_stale)
		watcher->stale[watcher->stale_count++] = slot;
	watcher->slots[slot].is_stale = true;
}

#endif
