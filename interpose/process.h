/*
 * The traced process: attaching to the recorder, and the bracket around all recording.
 *
 * A hook does its own work between vs_enter() and vs_leave(), and makes the real call outside
 * them. Hooks that are reached in between, by our own queries or from a signal handler, pass
 * straight through.
 *
 * Lock order: vs_objects_lock, vs_mpi_lock. Neither is held across dlopen or dlsym,
 * since a library's constructor may call a hook while it holds the loader's lock.
 */
#ifndef VS_INTERPOSE_PROCESS_H
#define VS_INTERPOSE_PROCESS_H

#include "interpose/emit.h"

#include <pthread.h>

/* Where the running hook will return to, and how deep the stack was when it was called. */
#define VS_CALLER __builtin_return_address(0)
#define VS_FRAME __builtin_dwarf_cfa()

enum vs_state { VS_DETACHED, VS_ATTACHED, VS_OFF };

extern _Atomic enum vs_state vs_state;
extern _Atomic enum vs_fork_safety vs_fork_safety; /* known once memory has been registered */
extern atomic_bool vs_has_a_device;
extern pthread_mutex_t vs_objects_lock; /* recursive */
extern pthread_mutex_t vs_mpi_lock;

static inline bool vs_recording(void)
{
	return VS_LIKELY(vs_state == VS_ATTACHED) && VS_LIKELY(!vs_self.busy);
}

/* As vs_enter() and vs_leave(), for code that leaves errno alone. */
VS_INLINE void vs_set_busy(bool busy)
{
	atomic_signal_fence(memory_order_seq_cst);
	vs_self.busy = busy;
	atomic_signal_fence(memory_order_seq_cst);
}

/* vs_enter() for a thread's first call, and for any before the process is attached. */
bool vs_enter_anew(void);

/* Attaches if need be. False if nothing is to be recorded; then vs_leave() must not follow. */
static inline bool vs_enter(void)
{
	enum vs_state state = vs_state;

	if (VS_UNLIKELY(vs_self.busy || state == VS_OFF))
		return false;
	vs_self.busy = true;
	atomic_signal_fence(memory_order_seq_cst);
	if (VS_UNLIKELY(!vs_self.errno_at || state != VS_ATTACHED))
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

#endif
