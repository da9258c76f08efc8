/* A thread of another process, as the kernel shows it. */
#ifndef VS_RECORD_JOB_TASKS_H
#define VS_RECORD_JOB_TASKS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct vs_task {
	char state; /* the letter of /proc/PID/stat */
	bool catches_alarm;
	uint64_t sleeps; /* how often it has given up its core */
};

struct vs_system_call {
	long number; /* -1 if it is in none */
	uint64_t arguments[6], pc;
};

/* False if it has gone. */
bool vs_read_task(pid_t id, struct vs_task *task);
/* False while it runs, and where ptrace is forbidden. */
bool vs_read_system_call(pid_t id, struct vs_system_call *call);
/* False if the kernel does not count it. */
bool vs_read_run_time(pid_t id, uint64_t *ns);

/* The bytes that it has read and written, or 0. */
uint64_t vs_read_bytes_moved(pid_t id);
/* Whether it is a system call that only lets time pass. */
bool vs_is_sleep(long number);

/* The two steps of vs_stop_task(), for stopping many at once. */
bool vs_interrupt_task(pid_t id);
long vs_await_stop(pid_t id, uint64_t deadline);

/*
 * Returns the signal that the thread was about to take, 0 if none, or -1 if it did not stop. Call
 * it in a thread that then ends, as nothing else lets go of one that did not.
 */
long vs_stop_task(pid_t id);
/* One that was stopped before stays stopped. */
void vs_resume_task(pid_t id, long signal);

#endif
