/* One-sided communication: what each member of a window exposes, its epochs, and its accesses. */
#ifndef VS_REPLAY_LAYERS_MPI_WINDOWS_H
#define VS_REPLAY_LAYERS_MPI_WINDOWS_H

#include "replay/layers/mpi/op.h"
#include "replay/model/waits.h"

/* The last two are atomic. */
enum vs_rma_effect { VS_RMA_READS, VS_RMA_WRITES, VS_RMA_FETCHES, VS_RMA_UPDATES };
enum vs_rma_mode { VS_EPOCH_UNKNOWN, VS_FENCED, VS_STARTED, VS_SHARED, VS_EXCLUSIVE };

/* A put, get or atomic operation. It counts its references. */
struct vs_rma {
	unsigned refs;
	struct vs_mark at;
	struct vs_comm *comm;	       /* the window */
	int origin, target;	       /* members */
	struct vs_data sent, received; /* at the origin */
	struct vs_data remote;	       /* without its address: see vs_rma_place() */
	int64_t displacement, bytes;
	enum vs_mpi_op op;
	enum vs_rma_effect effect;
	enum vs_rma_mode mode;
	/* The same for all accesses between two fences, or within one post of the target; or 0. */
	uint32_t epoch;
	bool is_released, is_ended, is_refused;
	bool is_unattached;   /* it misses the memory of a dynamic window */
	struct vs_mark ended; /* the call that completed it at its target, if one was seen to */
};

/* A lock that a member has asked for. A library may take it only at the first access, or flush. */
struct vs_lock {
	struct vs_mark at;
	int origin, target; /* `target` is VS_ANY for all */
	bool exclusive, no_check;
	bool is_granted;
};

/* Post, start, complete and wait between an origin and a target. Each counts its epochs from 1. */
struct vs_epoch_pair {
	uint32_t posted, started, completing, completed;
	uint32_t post_seqs[2]; /* of the latest two posts, by their number's parity */
};

/* The epoch that a post or a start has opened. `at.process` is NULL if there is none. */
struct vs_group_epoch {
	struct vs_mark at;
	VS_ARRAY(int) peers;
};

struct vs_window_member {
	struct vs_mark made; /* `process` is NULL until its size is known */
	int64_t size, unit;  /* `unit` is 0 in a dynamic window */
	void *regions;	     /* attached: a tree of struct vs_bounds */
	uint32_t fence;	     /* the latest, if no gap has followed */
	bool has_tangled_regions, has_unlisted_group; /* then those are not all known */
	struct vs_group_epoch exposure, access;
	struct vs_map pending; /* by target: accesses that are not complete there */
};

struct vs_rma_window {
	int size;
	struct vs_map locks; /* by origin and target */
	struct vs_map pairs; /* likewise */
	struct vs_window_member members[];
};

/* A thread's call on a window. */
struct vs_window_call {
	struct vs_comm *comm;
	uint32_t seq;
	int self, target;
	struct vs_rma *access; /* or NULL */
};

/* Zeroed at first. `tests` has the latest MPI_Win_test of each window, as a loop may poll several.
 */
struct vs_window_calls {
	struct vs_window_call latest;
	struct vs_map tests;
};

/* Something that keeps a call on a window from returning. */
struct vs_holdup {
	enum { VS_LOCK_HELD, VS_NOT_POSTED, VS_NOT_COMPLETED, VS_NOT_SERVED } reason;
	const struct vs_comm *comm;
	int self, member;  /* who waits, and who must act */
	int target;	   /* of the lock */
	struct vs_mark at; /* the other's lock, or the waiter's own post or start */
	bool is_rival;	   /* only one of the rivals need be the holder */
	bool is_unsure;
};

struct vs_holdups {
	VS_ARRAY(struct vs_holdup) all;
};

/* Both accept NULL. */
struct vs_rma *vs_rma_get(struct vs_rma *access);
void vs_rma_put(struct vs_rma *access);
/* Borrows its data at the target, with the offset in bytes as its address. False if not known. */
bool vs_rma_place(const struct vs_rma *access, struct vs_data *place);
/* The latest event's access, or NULL. */
const struct vs_rma *vs_joined_access(const struct vs_job *job, const struct vs_event *event);

/* free() the result. */
struct vs_holdups vs_find_holdups(const struct vs_wait *wait);

/* For the rest of the layer. The first returns the operation of a request, or NULL. */
struct vs_op *vs_windows_apply(struct vs_thread *thread, const struct vs_event *event,
			       const struct vs_mark *at);
/* Of any call of the variety RMA, before its own operations end. */
void vs_window_call_returns(struct vs_thread *thread, int error, const struct vs_mark *at);
void vs_forget_window_calls(struct vs_thread *thread);
/* At a gap, and at the end of the trace. */
void vs_windows_note_gap(struct vs_process *process);
void vs_finish_windows(struct vs_process *process);
void vs_window_free(struct vs_rma_window *window);
/* The request of a one-sided call is done. */
void vs_rma_request_done(struct vs_rma *access, const struct vs_mark *in);
void vs_window_needs(struct vs_needs *needs, const struct vs_wait *wait);
/* What goes on from "in CALL", or NULL. */
const char *vs_window_awaited_text(struct vs_pool *pool, const struct vs_wait *wait);

/* accesses.c, for windows.c. `target` may be VS_ANY; `in` is NULL where no call completed them. */
struct vs_rma *vs_start_access(const struct vs_window_call *call,
			       const struct vs_ev_mpi_access *event, const struct vs_mark *at);
void vs_refuse_access(struct vs_rma *access);
void vs_release_accesses(struct vs_window_member *member, int target, const struct vs_mark *in);
void vs_end_accesses(struct vs_window_member *member, int target, const struct vs_mark *in);
/* Observers hear that they have ended, but they stay pending. */
void vs_give_up_accesses(struct vs_window_member *member);
void vs_drop_accesses(struct vs_window_member *member);
bool vs_has_pending(const struct vs_window_member *member, int target);
void vs_each_pending(const struct vs_window_member *member,
		     void (*visit)(void *data, const struct vs_rma *access), void *data);
void vs_attach(struct vs_window_member *member, const struct vs_ev_mpi_attach *event);

/* The member's lock on the target, or on all; or NULL. */
static inline struct vs_lock *vs_lock_on(const struct vs_rma_window *window, int origin, int target)
{
	return vs_map_get(&window->locks, VS_KEY(origin, target))
		       ?: vs_map_get(&window->locks, VS_KEY(origin, VS_ANY));
}

#endif
