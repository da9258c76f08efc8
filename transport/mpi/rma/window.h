/*
 * Windows. An origin does everything itself, with RDMA: on the target's memory, and on a control
 * block beside it that holds the locks. All ranks connect when the window is made, so from then on
 * a target need not call MPI. Only fences, posts and completes are messages.
 */
#ifndef VS_TRANSPORT_MPI_RMA_WINDOW_H
#define VS_TRANSPORT_MPI_RMA_WINDOW_H

#include "transport/mpi/comms/comm.h"
#include "transport/mpi/p2p/request.h"

/* A control block has the lock of MPI_Win_lock, and one that makes accumulates atomic. */
enum vs_lock { VS_EPOCH_LOCK, VS_UPDATE_LOCK, VS_LOCKS };

struct vs_control {
	struct vs_lock_counts {
		uint64_t requested, released;
	} locks[VS_LOCKS];
	/* What is attached to a dynamic window, as spans by address. Odd versions are being
	 * changed. */
	struct vs_directory {
		uint64_t version;
		struct vs_span table;
	} directory;
	/* Each is written by the rank of that number. */
	struct vs_mailbox {
		struct vs_ticket {
			uint64_t before; /* `requested`, as it was */
			uint64_t kind;	 /* what it added; 0 if it has never waited */
		} waits[VS_LOCKS];
		uint64_t is_woken[VS_LOCKS]; /* for a lock there; written by whoever released it */
		uint64_t has_detached;
	} mailboxes[];
};

/* What a rank tells the others. */
struct vs_offer {
	struct vs_span memory, control;
	MPI_Aint unit;
	bool has_atomics;
};

struct vs_spans {
	struct vs_span *at;
	size_t count, room;
};

/* Our dealings with one rank of the window. */
struct vs_member {
	struct vs_offer offer;
	char *shared;	   /* its memory, in a shared window */
	int lock;	   /* MPI_LOCK_SHARED, _EXCLUSIVE or 0 */
	bool is_unchecked; /* the lock was only asserted */
	bool is_started, is_being_updated;
	unsigned pending;
	struct vs_spans attached; /* as last read */
};

struct vs_win {
	struct vs_object object;
	struct vs_comm *comm;
	char *base;
	MPI_Aint size;
	int unit, flavor;
	void *segment; /* of a shared window */
	struct vs_control *control;
	struct ibv_mr *region, *control_region;
	struct vs_registration *registrations; /* of a dynamic window */
	bool has_atomics;		       /* at every rank */
	struct vs_member *members;
	unsigned pending;
	struct vs_spare {
		char *at;
		size_t size;
	} spare; /* for accumulates */

	bool is_fenced, has_fenced_access, is_all_locked;
	int locks, null_locks; /* on ranks; on MPI_PROC_NULL */
	struct vs_group *started, *posted;
	struct vs_request **completes; /* one for each of `posted` */

	struct vs_info *hints;
	char name[MPI_MAX_OBJECT_NAME];
};

/* The arguments that name a target's data. */
struct vs_target {
	int rank;
	MPI_Aint disp;
	MPI_Count count;
	struct vs_type *type;
};

/* remote.c: the library's own accesses. One stays in place until it has been awaited. */
struct vs_remote {
	struct vs_access access;
	struct vs_span span; /* for an access of just one */
	uint64_t old;
	bool is_done;
};
/* As vs_net_access(), but it may be for this process, or for a device without atomics. */
void vs_submit(struct vs_access *access, bool has_atomics);
void vs_start_remote(struct vs_remote *remote, struct vs_access access, bool has_atomics);
void vs_start_copy(struct vs_remote *remote, int peer, enum vs_rma_step verb, void *data,
		   struct vs_span span);
void vs_start_add(struct vs_remote *remote, int peer, struct vs_span word, uint64_t amount,
		  bool has_atomics);
/* Returns the old value of an atomic. */
uint64_t vs_await_remote(struct vs_remote *remote);
/* Fills in the span's key. `*region` stays NULL where no peer could want the bytes. */
int vs_expose(struct vs_span *span, const struct vs_comm *comm, struct ibv_mr **region);
/* Zeroed, and alone on its pages, which a fork may take from the child. For free(). */
void *vs_new_pages(size_t bytes);

static inline int vs_peer_of(const struct vs_win *win, int rank)
{
	return win->comm->group->ranks[rank];
}

/* A field of a rank's control block, given that of our own. */
static inline struct vs_span vs_control_at(const struct vs_win *win, int rank, const void *own,
					   size_t bytes)
{
	struct vs_span control = win->members[rank].offer.control;

	return (struct vs_span){ control.address + ((uintptr_t)own - (uintptr_t)win->control),
				 bytes, control.rkey };
}
#define VS_CONTROL(win, rank, field) \
	vs_control_at(win, rank, &(win)->control->field, sizeof((win)->control->field))

/* counter.c: a number at a communicator's rank 0, to which all can add. */
struct vs_counter {
	int peer;
	struct vs_span word;
	bool has_atomics;
	uint64_t *own;
	struct ibv_mr *region;
};
/* It is collective, and the counter must be closed even if it fails. */
int vs_open_counter(struct vs_counter *counter, struct vs_comm *comm, int64_t first);
int64_t vs_add_to_counter(const struct vs_counter *counter, int64_t amount);
void vs_close_counter(struct vs_counter *counter);

/* locks.c */
void vs_acquire(struct vs_win *win, int rank, enum vs_lock lock, bool is_exclusive);
/* What was posted to that rank before has completed when it returns. */
void vs_relinquish(struct vs_win *win, int rank, enum vs_lock lock, bool is_exclusive);

/* shared.c: collective. It fills in the window's `base`. */
int vs_share_memory(struct vs_win *win, bool may_leave_gaps);
void vs_unshare_memory(struct vs_win *win);

/* dynamic.c */
/* Whether the rank has attached that address. `span` is then what it is in. */
bool vs_find_attached(struct vs_win *win, int rank, uint64_t address, struct vs_span *span);
void vs_detach_all(struct vs_win *win);

/* accesses.c */
int vs_check_member(const struct vs_win *win, int rank);
/* Checks the epoch too, and notes the access. `has_request` needs a lock. */
int vs_check_target(struct vs_win *win, struct vs_target target, bool has_request);
/* Adds the spans of the first `bytes` of the target's data. */
int vs_locate(struct vs_win *win, struct vs_target target, MPI_Count bytes, struct vs_spans *spans);

/* epochs.c */
int vs_check_no_access(const struct vs_win *win);
int vs_check_assertion(int assertion, int allowed);

#endif
