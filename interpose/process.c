#include "interpose/process.h"

#include "base/clock.h"
#include "base/environment.h"
#include "base/procfs.h"
#include "interpose/agent.h"
#include "interpose/endings.h"
#include "interpose/resolve.h"
#include "interpose/sigterm.h"
#include "interpose/sites.h"
#include "interpose/status.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#define THREAD_NAME_SIZE 16

static struct vs_thread_status unseen;
VS_THREAD_LOCAL struct vs_thread vs_self = { .status = &unseen };
_Atomic enum vs_state vs_state;
pthread_mutex_t vs_objects_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
pthread_mutex_t vs_mpi_lock = PTHREAD_MUTEX_INITIALIZER;

static const struct vs_provider *provider;
static pid_t attached_pid;
_Atomic enum vs_fork_safety vs_fork_safety;
atomic_bool vs_has_a_device;
static bool forked;
static atomic_bool exiting;

static VS_THREAD_LOCAL bool forking;
static VS_THREAD_LOCAL sigset_t signals_before_fork;

/*
 * LTTng names a process's folder by thread name, pid and second, so a process that registers, execs
 * and registers again would overwrite its own trace.
 */
static void take_unique_name(char *usual)
{
	char unique[THREAD_NAME_SIZE];

	prctl(PR_GET_NAME, usual);
	snprintf(unique, sizeof(unique), "%.8s.%06x", usual,
		 (unsigned)(vs_now() / 1000) & 0xffffffU);
	prctl(PR_SET_NAME, unique);
}

static const struct vs_provider *load_provider(void)
{
	const char *own = vs_own_path(), *slash = strrchr(own, '/');
	char path[PATH_MAX], name[THREAD_NAME_SIZE];
	void *library;

	snprintf(path, sizeof(path), "%.*s" VS_PROVIDER_LIBRARY, slash ? (int)(slash + 1 - own) : 0,
		 own);
	take_unique_name(name);
	library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
	prctl(PR_SET_NAME, name);
	if (library)
		return dlsym(library, VS_PROVIDER_SYMBOL);
	dlerror();
	return NULL;
}

/* LTTng's listeners fork a helper of their own, with its locks held. */
static bool in_lttng_thread(void)
{
	char name[THREAD_NAME_SIZE] = "";
	const char *dash;

	prctl(PR_GET_NAME, name);
	dash = strrchr(name, '-');
	return dash && !strcmp(dash, "-ust");
}

static void before_fork(void)
{
	forking = !vs_self.busy && !in_lttng_thread();
	if (!forking)
		return;
	if (vs_enter_if_attached()) {
		VS_EMIT(fork, .safety = vs_fork_safety, .site = vs_stack(VS_CALLER));
		vs_leave();
	}
	vs_self.busy = true;
	pthread_mutex_lock(&vs_objects_lock);
	pthread_mutex_lock(&vs_mpi_lock);
	provider->before_fork(&signals_before_fork);
}

static void after_fork_in_parent(void)
{
	int saved_errno = errno;

	if (!forking)
		return;
	provider->after_fork_parent(&signals_before_fork);
	pthread_mutex_unlock(&vs_mpi_lock);
	pthread_mutex_unlock(&vs_objects_lock);
	vs_self.busy = false;
	errno = saved_errno;
}

static void after_fork_in_child(void)
{
	char name[THREAD_NAME_SIZE];
	int saved_errno = errno;

	vs_objects_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	vs_mpi_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	if (!forking) {
		vs_state = VS_OFF;
		return;
	}
	vs_state = VS_DETACHED;
	forked = true;
	take_unique_name(name);
	provider->after_fork_child(&signals_before_fork);
	prctl(PR_SET_NAME, name);
	vs_page_disown();
	vs_self = (struct vs_thread){ .status = &unseen };
	errno = saved_errno;
}

static void emit_process_start(const struct vs_launch *launch, bool uses_mpi)
{
	char host[HOST_NAME_MAX + 1] = "", program[PATH_MAX] = "";
	struct rlimit memlock = { 0 };
	struct vs_proc_stat stat;

	gethostname(host, sizeof(host) - 1);
	getrlimit(RLIMIT_MEMLOCK, &memlock);
	vs_read_proc_stat(attached_pid, &stat);
	vs_program_path(program, sizeof(program));
	VS_EMIT(process_start, .format = VS_FORMAT, .run = vs_run_identity(), .host = host,
		.pid = (uint32_t)attached_pid, .parent = (uint32_t)getppid(),
		.started = stat.started, .rank = launch->rank, .ranks = launch->ranks,
		.job = launch->job, .launcher = (uint32_t)launch->launcher, .program = program,
		.forked = forked, .uses_mpi = uses_mpi, .memlock = memlock.rlim_cur);
}

static enum vs_state start_tracing(const struct vs_provider *loaded, const struct vs_launch *launch,
				   bool uses_mpi)
{
	if (loaded && !provider) {
		provider = loaded;
		pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
	}
	if (!loaded || !loaded->enabled()) {
		vs_page->tracing = VS_TRACING_FAILED;
		return VS_OFF;
	}
	attached_pid = getpid();
	provider->count_in(&vs_page->events);
	emit_process_start(launch, uses_mpi);
	vs_sites_start();
	vs_endings_start(launch->pmi_fd);
	vs_sigterm_start();
	vs_agent_start(forked);
	vs_page->tracing = VS_TRACING_ON;
	return VS_ATTACHED;
}

static void attach(void)
{
	const struct vs_provider *loaded;
	struct vs_launch launch;
	int cancel_state;
	bool uses_mpi;

	if (!vs_pages_folder()) {
		vs_state = VS_OFF;
		return;
	}
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	vs_read_launch(&launch);
	pthread_mutex_lock(&vs_objects_lock);
	vs_page_claim(&launch);
	if (vs_state == VS_DETACHED)
		vs_page->tracing = VS_TRACING_STARTS;
	pthread_mutex_unlock(&vs_objects_lock);
	loaded = load_provider();
	uses_mpi = vs_mpi_is_loaded();
	pthread_mutex_lock(&vs_objects_lock);
	if (vs_state == VS_DETACHED)
		vs_state = start_tracing(loaded, &launch, uses_mpi);
	pthread_mutex_unlock(&vs_objects_lock);
	pthread_setcancelstate(cancel_state, NULL);
}

bool vs_enter_anew(void)
{
	vs_self.saved_errno = errno;
	vs_self.errno_at = &errno;
	if (!vs_self.tid)
		vs_self.tid = (uint32_t)gettid();
	if (vs_state == VS_DETACHED)
		attach();
	if (vs_state == VS_ATTACHED && vs_self.status == &unseen) {
		vs_self.status = &vs_page->threads[vs_page->writers++ % VS_MAX_WRITERS];
		vs_self.status->tid = (int32_t)vs_self.tid;
	}
	if (vs_state == VS_ATTACHED)
		return true;
	vs_leave();
	return false;
}

bool vs_enter_if_attached(void)
{
	return vs_recording() && getpid() == attached_pid && vs_enter();
}

void vs_process_exiting(void)
{
	exiting = true;
}

/* As a count of events. */
enum { WITH_EXIT = 0 };

static inline uint32_t hand_over(uint32_t tid, uint32_t call, enum vs_event_id id,
				 struct vs_head *event, unsigned count)
{
	int cancel_state;

	/* An event that is numbered after LTTng has shut down would count as lost. */
	if (exiting && !provider->enabled())
		return 0;
	event->tid = tid;
	event->call = call;
	/* LTTng wakes its consumer with write(), where a cancelled thread would keep the lock. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (count == 1)
		provider->emit(id, event);
	else if (count == WITH_EXIT)
		provider->emit_with_exit(id, event);
	else
		provider->emit_list(id, event, count);
	pthread_setcancelstate(cancel_state, NULL);
	return event->seq;
}

uint32_t vs_emit_as(uint32_t tid, uint32_t call, enum vs_event_id id, struct vs_head *event)
{
	return hand_over(tid, call, id, event, 1);
}

void vs_emit_list(enum vs_event_id id, struct vs_head *events, unsigned count)
{
	if (count && vs_self.announce)
		vs_self.announce();
	if (count)
		hand_over(vs_self.tid, vs_self.call, id, events, count);
}

uint32_t vs_emit(enum vs_event_id id, struct vs_head *event)
{
	if (vs_self.announce)
		vs_self.announce();
	return vs_emit_as(vs_self.tid, vs_self.call, id, event);
}

void vs_emit_with_exit(struct vs_ev_mpi_done *done)
{
	hand_over(vs_self.tid, vs_self.call, VS_EV_mpi_done, &done->head, WITH_EXIT);
}

uint32_t vs_emit_in_call(enum vs_event_id id, struct vs_head *event)
{
	if (vs_self.call)
		return vs_emit_as(vs_self.tid, vs_self.call, id, event);
	vs_self.call = vs_emit_as(vs_self.tid, VS_OPENS_CALL, id, event);
	return vs_self.call;
}
