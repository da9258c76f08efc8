/* A thread of another process, as the kernel shows it. */
#ifndef VS_RECORD_JOB_TASKS_H
#define VS_RECORD_JOB_TASKS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct vs_task {
	char state; /* the letter of /proc/PID/stat */
	bool catches_alarm;
	/* Signals that it has a handler for and does not block, and that wait for it: a bit each.
	 */
	uint64_t handled, pending;
	uint64_t sleeps; /* how often it has given up its core */
	uid_t user;
	pid_t tracer;	/* or 0 */
	pid_t inner_id; /* as it knows itself, perhaps in a pid namespace of its own */
};

struct vs_system_call {
	long number; /* -1 if it is in none */
	uint64_t arguments[6], sp, pc;
};

/* False if it has gone. */
bool vs_read_task(pid_t id, struct vs_task *task);
/* False while it runs, and where ptrace is forbidden. */
bool vs_read_system_call(pid_t id, struct vs_system_call *call);
/* False if the kernel does not count it. */
bool vs_read_run_time(pid_t id, uint64_t *ns);

#define VS_KERNEL_FUNCTION_SIZE 64
/* The one that it sleeps in, or "". This needs no ptrace. Returns `function`. */
const char *vs_read_kernel_function(pid_t id, char function[VS_KERNEL_FUNCTION_SIZE]);

/* The bytes that it has read and written, or 0. */
uint64_t vs_read_bytes_moved(pid_t id);
/* Whether it is a system call that only lets time pass. */
bool vs_is_sleep(long number);

#endif
