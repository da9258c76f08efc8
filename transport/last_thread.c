/*
 * A process whose main calls pthread_exit ends with its last thread. Those of the software device
 * and the bundled MPI never end, so both have this file, which calls exit once no others are left.
 */
#include "base/clock.h"
#include "base/kernel.h"
#include "base/procfs.h"
#include "base/thread_names.h"

#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOOK_NS (10 * VS_MS)

static sigset_t usual_signals;

/* Both libraries may have a thread that waits to exit, and only the one with the lower id may. */
static bool may_be_left(pid_t id)
{
	char path[64], name[32] = "";

	vs_numbered_path(path, sizeof(path), "/proc/self/task/", (unsigned)id, "/comm");
	vs_read_small_file(path, name, sizeof(name));
	if (!strcmp(name, VS_EXIT_THREAD "\n"))
		return id >= vs_thread_id();
	return !strcmp(name, VS_ADAPTER_THREAD "\n") || !strcmp(name, VS_UNMAP_THREAD "\n") ||
	       !strcmp(name, VS_AGENT_THREAD "\n");
}

/* A listing may miss threads that come and go, so their number is read apart from it. */
static bool has_program_ended(void)
{
	DIR *threads = opendir("/proc/self/task");
	struct vs_proc_stat process;
	int ours = 0;

	if (!threads)
		return false;
	for (const struct dirent *entry; (entry = readdir(threads));) {
		pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

		ours += id && id != getpid() && may_be_left(id);
	}
	closedir(threads);
	return !vs_read_proc_stat(getpid(), &process) && process.state == 'Z' &&
	       process.threads == ours + 1;
}

static void *exit_at_last(void *unused)
{
	pthread_setname_np(pthread_self(), VS_EXIT_THREAD);
	while (!has_program_ended())
		nanosleep(&(struct timespec){ .tv_nsec = LOOK_NS }, NULL);
	pthread_sigmask(SIG_SETMASK, &usual_signals, NULL);
	exit(EXIT_SUCCESS);
}

static void note_end_of_main(void *unused)
{
	pthread_t thread;
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &usual_signals);
	if (!pthread_create(&thread, NULL, exit_at_last, NULL))
		pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &usual_signals, NULL);
}

__attribute__((constructor)) static void watch_main_thread(void)
{
	static pthread_key_t key;

	if (vs_thread_id() == getpid() && !pthread_key_create(&key, note_end_of_main))
		pthread_setspecific(key, &key);
}
