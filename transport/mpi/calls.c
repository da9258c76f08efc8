#include "transport/mpi/calls.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

struct vs_library vs_library;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint waiting;
static VS_THREAD_LOCAL bool holds_lock, is_poller;
/* Of the threads that wait, one polls. The others sleep until `news` changes. */
static bool has_poller, has_sleepers;
static unsigned news;

static void take_lock(void)
{
	if (pthread_mutex_trylock(&lock)) {
		waiting++;
		pthread_mutex_lock(&lock);
		waiting--;
	}
	holds_lock = true;
}

static void drop_lock(void)
{
	holds_lock = false;
	pthread_mutex_unlock(&lock);
}

/* The calls that are allowed at any time may come from any thread, whatever the thread level. */
void vs_enter(struct vs_frame *frame, const char *call, bool is_anytime)
{
	frame->outer_call = vs_call_name;
	frame->is_locked = !holds_lock && (vs_library.is_shared || is_anytime);
	vs_call_name = call;
	if (frame->is_locked)
		take_lock();
	if (!is_anytime && (!vs_library.is_initialized || vs_library.is_finalized) &&
	    !vs_library.sessions)
		VS_DIE("called %s",
		       vs_library.is_finalized ? "after MPI_Finalize" : "before MPI_Init");
}

void vs_leave(struct vs_frame *frame)
{
	vs_call_name = frame->outer_call;
	if (!frame->is_locked)
		return;
	if (is_poller) {
		has_poller = is_poller = false;
		vs_wake_waiters();
	}
	drop_lock();
}

void vs_wake_waiters(void)
{
	news++;
	if (has_sleepers)
		syscall(SYS_futex, &news, FUTEX_WAKE_PRIVATE, INT_MAX);
	has_sleepers = false;
}

static void sleep_until_news(void)
{
	static VS_THREAD_LOCAL unsigned seen;

	if (seen == news) {
		has_sleepers = true;
		drop_lock();
		syscall(SYS_futex, &news, FUTEX_WAIT_PRIVATE, seen, NULL);
		take_lock();
	}
	seen = news;
}

void vs_let_others_in(void)
{
	if (!holds_lock)
		return;
	if (has_poller && !is_poller) {
		sleep_until_news();
		return;
	}
	has_poller = is_poller = true;
	vs_give_way();
}

void vs_give_way(void)
{
	if (!holds_lock || !waiting)
		return;
	drop_lock();
	sched_yield();
	take_lock();
}

int vs_free_handle(vs_handle *handle, enum vs_kind kind, int class, vs_handle null)
{
	struct vs_object *object = vs_object_of(*handle, kind);

	if (!object)
		return vs_check_found(NULL, class, "the handle");
	/* These are handed out by calls, whose callers must free them. */
	if (!object->destroy && kind != VS_HANDLER && kind != VS_GROUP)
		return vs_fail(class, "a predefined object cannot be freed");
	vs_release(object);
	*handle = null;
	return MPI_SUCCESS;
}

int vs_give_text(char *to, size_t room, const char *text, int *length)
{
	snprintf(to, room, "%s", text);
	if (length)
		*length = (int)strlen(to);
	return MPI_SUCCESS;
}
