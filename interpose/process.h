/*
 * The traced process: attaching to the recorder, the bracket around all recording, and emitting.
 *
 * A hook does its own work between vs_enter() and vs_leave(), and makes the real call outside
 * them. Hooks that are reached in between, by our own queries or from a signal handler, pass
 * straight through.
 *
 * Lock order: vs_objects_lock, vs_mpi_lock, the provider's. None is held across dlopen or dlsym,
 * since a library's constructor may call a hook while it holds the loader's lock.
 */
#ifndef VS_INTERPOSE_PROCESS_H
#define VS_INTERPOSE_PROCESS_H

#include "base/linkage.h"
#include "journal/page.h"
#include "tracepoints/provider.h"

#include <pthread.h>

/* Where the running hook will return to. */
#define VS_CALLER __builtin_return_address(0)

struct vs_thread {
	uint32_t tid;
	uint32_t call;			 /* as in struct vs_head */
	struct vs_thread_status *status; /* never NULL */
	bool busy;
	int saved_errno; /* errno as it was at vs_enter() */
	int *errno_at;	 /* this thread's, which the C library would find by a call each time */
	/* Emits the opening event of an MPI poll, which is held back until something happens. */
	void (*announce)(void);
};

enum vs_state { VS_DETACHED, VS_ATTACHED, VS_OFF };

extern VS_THREAD_LOCAL struct vs_thread vs_self;
extern _Atomic enum vs_state vs_state;
extern _Atomic enum vs_fork_safety vs_fork_safety; /* known once memory has been registered */
extern atomic_bool vs_has_a_device;
extern pthread_mutex_t vs_objects_lock; /* recursive */
extern pthread_mutex_t vs_mpi_lock;

static inline bool vs_recording(void)
{
	return vs_state == VS_ATTACHED && !vs_self.busy;
}

/* vs_enter() for a thread's first call, and for any before the process is attached. */
bool vs_enter_anew(void);

/* Attaches if need be. False if nothing is to be recorded; then vs_leave() must not follow. */
static inline bool vs_enter(void)
{
	enum vs_state state = vs_state;

	if (vs_self.busy || state == VS_OFF)
		return false;
	vs_self.busy = true;
	atomic_signal_fence(memory_order_seq_cst);
	if (!vs_self.errno_at || state != VS_ATTACHED)
		return vs_enter_anew();
	vs_self.saved_errno = *vs_self.errno_at;
	return true;
}

/* For hooks on the C library, which never attach and may run in the child of a vfork. */
bool vs_enter_if_attached(void);

static inline void vs_leave(void)
{
	*vs_self.errno_at = vs_self.saved_errno;
	atomic_signal_fence(memory_order_seq_cst);
	vs_self.busy = false;
}

/* These fill in the event's head. They return its `seq`. */
uint32_t vs_emit(enum vs_event_id id, struct vs_head *event);
/* Opens an MPI call, unless this thread has one open. */
uint32_t vs_emit_in_call(enum vs_event_id id, struct vs_head *event);
/* Leaves a held-back MPI poll unannounced. */
uint32_t vs_emit_as(uint32_t tid, uint32_t call, enum vs_event_id id, struct vs_head *event);
/* As the provider's emit_list(), for any count up to its limit. */
void vs_emit_list(enum vs_event_id id, struct vs_head *events, unsigned count);
/* The last event of this thread's open MPI call, and its successful exit. */
void vs_emit_with_exit(struct vs_ev_mpi_done *done);

#define VS_EVENT(name, ...) VS_EV_##name, &(struct vs_ev_##name){ __VA_ARGS__ }.head
#define VS_EMIT(name, ...) vs_emit(VS_EVENT(name, __VA_ARGS__))

/* The process is about to run its destructors, LTTng's among them. */
void vs_process_exiting(void);

#endif
