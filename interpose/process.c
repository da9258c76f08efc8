#include "interpose/process.h"

#include "base/environment.h"
#include "base/kernel.h"
#include "base/procfs.h"
#include "interpose/agent.h"
#include "interpose/direct.h"
#include "interpose/endings.h"
#include "interpose/module_list.h"
#include "interpose/mpi/call.h"
#include "interpose/python.h"
#include "interpose/resolve.h"
#include "interpose/sigterm.h"
#include "interpose/sites.h"
#include "interpose/status.h"
#include "interpose/unmap/regions.h"
#include "interpose/verbs/objects.h"
#include "interpose/writers.h"

#include <errno.h>
#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

_Atomic enum vs_state vs_state;
pthread_mutex_t vs_objects_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
pthread_mutex_t vs_mpi_lock = PTHREAD_MUTEX_INITIALIZER;

static pid_t attached_pid;
_Atomic enum vs_fork_safety vs_fork_safety;
atomic_bool vs_has_a_device;
static bool forked;

static VS_THREAD_LOCAL bool forking;

static void before_fork(void)
{
	forking = !vs_self.busy && !vs_in_lttng_thread();
	if (!forking)
		return;
	if (vs_enter_if_attached()) {
		VS_EMIT(fork, .safety = vs_fork_safety, .site = vs_stack(VS_CALLER));
		vs_leave();
	}
	vs_self.busy = true;
	pthread_mutex_lock(&vs_objects_lock);
	pthread_mutex_lock(&vs_mpi_lock);
	vs_tell_lttng(VS_BEFORE_FORK);
	vs_hold_walks();
}

static void after_fork_in_parent(void)
{
	if (!forking)
		return;
	vs_allow_walks();
	vs_tell_lttng(VS_AFTER_FORK_IN_PARENT);
	pthread_mutex_unlock(&vs_mpi_lock);
	pthread_mutex_unlock(&vs_objects_lock);
	vs_self.busy = false;
}

/* Most children never communicate, so all else waits until one attaches. */
static void after_fork_in_child(void)
{
	vs_objects_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	vs_mpi_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	vs_forget_walks();
	if (!forking) {
		vs_state = VS_OFF;
		return;
	}
	vs_state = VS_DETACHED;
	forked = true;
	vs_tell_lttng(VS_AFTER_FORK_IN_CHILD);
	vs_page_disown();
	vs_forget_self();
	vs_watch_main_thread();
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
		.forked = forked, .uses_mpi = uses_mpi, .memlock = memlock.rlim_cur,
		.image = vs_image(), .spawned = launch->is_spawned);
}

static enum vs_state start_tracing(const struct vs_launch *launch, bool uses_mpi)
{
	bool has_recorder = vs_pages_folder();

	if (has_recorder)
		vs_page_claim(launch);
	if (!vs_start_writers()) {
		vs_page->error = errno;
		vs_page->tracing = VS_TRACING_FAILED;
		return VS_OFF;
	}
	if (!attached_pid)
		pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
	attached_pid = getpid();
	emit_process_start(launch, uses_mpi);
	vs_sites_start();
	vs_endings_start(launch->pmi_fd);
	if (forked) {
		vs_mpi_disown();
		vs_regions_after_fork();
		vs_objects_disown();
	}
	if (has_recorder) {
		vs_sigterm_start();
		vs_agent_start();
	}
	vs_page->tracing = VS_TRACING_ON;
	return VS_ATTACHED;
}

static void attach(void)
{
	struct vs_launch launch;
	bool is_heard, uses_mpi;
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	vs_read_launch(&launch);
	is_heard = vs_find_recorder() || (!vs_has_auto_setting() && vs_load_lttng());
	uses_mpi = is_heard && vs_mpi_is_loaded();
	if (is_heard)
		vs_find_python();
	pthread_mutex_lock(&vs_objects_lock);
	if (vs_state == VS_DETACHED)
		vs_state = is_heard ? start_tracing(&launch, uses_mpi) : VS_OFF;
	pthread_mutex_unlock(&vs_objects_lock);
	pthread_setcancelstate(cancel_state, NULL);
}

bool vs_enter_anew(void)
{
	vs_self.saved_errno = errno;
	vs_self.errno_at = &errno;
	if (!vs_self.tid)
		vs_self.tid = (uint32_t)vs_thread_id();
	if (vs_state == VS_DETACHED)
		attach();
	if (vs_state != VS_ATTACHED) {
		vs_leave();
		return false;
	}
	vs_take_writer();
	return true;
}

bool vs_enter_if_attached(void)
{
	return vs_recording() && getpid() == attached_pid && vs_enter();
}
