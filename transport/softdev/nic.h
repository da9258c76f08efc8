/*
 * This process's adapter. Threads that poll or post do its work as they pass; its own thread does
 * it while none does, and keeps the timers. One lock, private to the process, covers all of it.
 * Only the locks of a request builder and of an extended poll are taken before that one.
 */
#ifndef VS_SOFTDEV_NIC_H
#define VS_SOFTDEV_NIC_H

#include "base/clock.h"
#include "transport/softdev/api.h"
#include "transport/softdev/queue.h"
#include "transport/softdev/wire.h"

#define VS_MR_SLOTS (1U << 18)

struct vs_context {
	struct verbs_context verbs;
	struct vs_queue events;
	unsigned forks;
	uint64_t pds, mrs, cqs, qps, srqs, ahs;
	struct vs_context *prev, *next;
};

struct vs_nic {
	pthread_mutex_t lock;
	_Atomic unsigned waiting; /* for the lock */
	unsigned forks;		  /* between the first process and this one */

	struct vs_node *node;
	vs_node_id id;
	int rank;
	struct vs_limits limits;
	bool faulty, port_down;

	/* Written under the lock, and read without. */
	_Atomic unsigned polls, activity;
	_Atomic uint64_t alarm;
	_Atomic uint64_t asleep_until;
	bool streaming; /* long frames have come in */
	bool overrun;	/* some CQ has, and its QPs have yet to fail */

	const struct vs_manager *manager;
	const struct vs_driver *driver;
	_Atomic unsigned doorbells; /* records that the program writes without a call */
	struct vs_context *contexts;
	struct vs_qp **qp_table, *qps, *busy_qps, *timed_qps;
	struct vs_mr **mr_table, *mrs;
	_Atomic uint64_t pinned;
	uint32_t regions, qps_made, handles, qkey_violations;
};

extern struct vs_nic vs_nic;

static inline struct vs_context *vs_context_of(struct ibv_context *context)
{
	return VS_CONTAINER(context, struct vs_context, verbs.context);
}

/* For counters with one writer at a time. */
static inline void vs_count(_Atomic unsigned *counter)
{
	atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + 1,
			      memory_order_relaxed);
}

static inline void vs_ring_if_listening(struct vs_node *node)
{
	if (node->listening && atomic_exchange(&node->listening, false))
		vs_ring(node);
}

/* Joins the fabric, unless this process has. Returns 0 or a negative errno. */
int vs_start_nic(void);

void vs_lock(void);
/*
 * Locks and returns true, unless the context was inherited through fork()
 * and so is the parent's.
 */
bool vs_enter(struct ibv_context *context);
void vs_leave(void);
/* Leaves, and returns `error` having put it in errno as well, as libibverbs does. */
int vs_leave_with(int error);
/* Counts an object against a limit. Returns 0 or an errno. Takes the lock. */
int vs_admit(struct ibv_context *context, uint64_t *count, uint64_t limit, uint32_t *handle);

/* The rest need the lock. */

/* Takes in what has arrived and sends what can go. Returns whether anything moved. */
bool vs_progress(void);
/* The same, for a caller that is about to sleep: later arrivals will ring the bell. */
bool vs_listen(void);
/* For a caller that may sleep elsewhere, and leaves what remains to the adapter's thread. */
void vs_prepare_to_block(void);
void vs_deliver(const struct vs_header *header, const void *payload);
/* Has all timers looked at by `time`. */
void vs_set_alarm(uint64_t time);
/* For work that waits for a peer, which may die without a word. */
void vs_look_again_soon(void);
void vs_run_timers(uint64_t now);

/* device.c. Neither needs the lock. */
bool vs_is_mlx5(const struct ibv_device *device);
struct ibv_context *vs_open_device(struct ibv_device *device);

/* thread.c. Returns 0 or a negative errno, once the thread holds a node. */
int vs_start_thread(void);
void vs_count_doorbells(int change);
/* idle.c. After an empty poll, without the lock: gives up the core when that is due. */
void vs_idle(void);

/* events.c. `object` is the QP, CQ or SRQ that the type implies, or NULL for the port. */
void vs_raise(struct ibv_context *context, enum ibv_event_type type, void *object);
/* Without the lock: waits until an object's events are acknowledged, for ever if need be. */
void vs_await_acks(pthread_mutex_t *mutex, pthread_cond_t *cond, const uint32_t *acked,
		   uint32_t given);

/* management.c */
void vs_deliver_management(const struct vs_header *header, const void *payload);
void vs_run_manager(uint64_t now);

#endif
