/*
 * Guards what the threads that use MPI have in common: requests, and the counters of communicators.
 *
 * Most ranks call MPI from one thread, which then takes no lock and only notes that it is at work.
 * The second thread to come waits for it once, and from then on all take vs_mpi_lock. This does not
 * rest on the thread level that the program asked for, since programs get that wrong.
 *
 * Only a thread that has called vs_sharing_join() may use the rest.
 */
#ifndef VS_INTERPOSE_MPI_SHARING_H
#define VS_INTERPOSE_MPI_SHARING_H

#include "interpose/polling.h"
#include "interpose/process.h"

struct vs_sharing {
	atomic_bool is_shared;
	atomic_bool is_at_work; /* the only thread, without the lock */
	atomic_bool is_read;	/* what threads keep for themselves, by another one */
};

extern struct vs_sharing vs_sharing;

/* With vs_mpi_lock held. */
void vs_sharing_join(void);
/* In the child of a fork. */
void vs_sharing_disown(void);

/* True if this is the only thread. It then stays so until vs_end_alone(). */
static inline bool vs_begin_alone(void)
{
	if (__builtin_expect(VS_PEEK(vs_sharing.is_shared), 0))
		return false;
	VS_POKE(vs_sharing.is_at_work, true);
	/* The processor's part of this barrier is paid by the thread that joins. */
	atomic_signal_fence(memory_order_seq_cst);
	if (__builtin_expect(!VS_PEEK(vs_sharing.is_shared), 1))
		return true;
	VS_POKE(vs_sharing.is_at_work, false);
	return false;
}

static inline void vs_end_alone(void)
{
	atomic_store_explicit(&vs_sharing.is_at_work, false, memory_order_release);
}

/* Not recursive, and never held over a call into the library. Its result is for the unlocking. */
static inline bool vs_lock_requests(void)
{
	if (vs_begin_alone())
		return true;
	pthread_mutex_lock(&vs_mpi_lock);
	return false;
}

static inline void vs_unlock_requests(bool alone)
{
	if (alone)
		vs_end_alone();
	else
		pthread_mutex_unlock(&vs_mpi_lock);
}

/* Returns the sum. Not with the requests locked. */
static inline uint32_t vs_shared_add(_Atomic uint32_t *counter, int change)
{
	uint32_t sum;

	if (!vs_begin_alone())
		return atomic_fetch_add(counter, (uint32_t)change) + (uint32_t)change;
	sum = VS_PEEK(*counter) + (uint32_t)change;
	VS_POKE(*counter, sum);
	vs_end_alone();
	return sum;
}

/*
 * A capture or a checkpoint reports on other threads, with vs_mpi_lock held and `is_read` set. A
 * thread that has marked a call or a run as over calls this before it emits that end, so that no
 * report can come after it.
 */
static inline void vs_await_readers(void)
{
	atomic_thread_fence(memory_order_seq_cst);
	if (__builtin_expect(!vs_sharing.is_read, 1))
		return;
	pthread_mutex_lock(&vs_mpi_lock);
	pthread_mutex_unlock(&vs_mpi_lock);
}

#endif
