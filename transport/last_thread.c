/*
 * A process whose main calls pthread_exit ends with its last thread. Those of the software device
 * and the bundled MPI never end, so both have this file, which calls exit once no others are left.
 */
#include "base/clock.h"
#include "base/files.h"
#include "base/kernel.h"
#include "base/procfs.h"
#include "base/thread_names.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#define THREADS "/proc/self/task"
#define LOOK_NS (10 * VS_MS)

static sigset_t usual_signals;
/* Robust, and held by the main thread until it is gone. */
static pthread_mutex_t main_lives;
/* The most that were seen. None ends, and they cannot be counted while descriptors are used up. */
static int ours;

/* Returns whether one of them waits to exit, or they cannot be listed. */
static bool count_ours(void)
{
	DIR *threads = opendir(THREADS);
	bool has_exit_thread = !threads;
	int count = 0;

	for (const char *id; (id = vs_next_name(threads));) {
		char path[64], name[32] = "";

		snprintf(path, sizeof(path), THREADS "/%.20s/comm", id);
		vs_read_small_file(path, name, sizeof(name));
		name[strcspn(name, "\n")] = '\0';
		has_exit_thread |= !strcmp(name, VS_EXIT_THREAD);
		count += !strcmp(name, VS_ADAPTER_THREAD) || !strcmp(name, VS_UNMAP_THREAD) ||
			 !strcmp(name, VS_AGENT_THREAD);
	}
	vs_close_folder(threads);
	ours = MAX(ours, count);
	return has_exit_thread;
}

/* The folder has two links, and one for each thread: also for main, and for this one. */
static bool has_program_ended(void)
{
	struct stat threads;

	count_ours();
	return !stat(THREADS, &threads) && threads.st_nlink <= (nlink_t)ours + 4;
}

static void *exit_at_last(void *unused)
{
	pthread_mutex_lock(&main_lives);
	while (!has_program_ended())
		nanosleep(&(struct timespec){ .tv_nsec = LOOK_NS }, NULL);
	pthread_sigmask(SIG_SETMASK, &usual_signals, NULL);
	exit(EXIT_SUCCESS);
}

static void note_end_of_main(void *unused)
{
	pthread_mutexattr_t robust;
	pthread_t thread;
	sigset_t all;

	/* The other library may have come first. */
	if (count_ours())
		return;
	pthread_mutexattr_init(&robust);
	pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&main_lives, &robust);
	pthread_mutex_lock(&main_lives);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &usual_signals);
	if (!pthread_create(&thread, NULL, exit_at_last, NULL)) {
		pthread_setname_np(thread, VS_EXIT_THREAD);
		pthread_detach(thread);
	}
	pthread_sigmask(SIG_SETMASK, &usual_signals, NULL);
}

__attribute__((constructor)) static void watch_main_thread(void)
{
	static pthread_key_t key;

	if (vs_thread_id() == getpid() && !pthread_key_create(&key, note_end_of_main))
		pthread_setspecific(key, &key);
}
