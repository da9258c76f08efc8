/* Small reads from /proc. Async-signal-safe, as launchers signal and reap from their handlers. */
#ifndef VS_BASE_PROCFS_H
#define VS_BASE_PROCFS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct vs_proc_stat {
	char state;
	pid_t parent;
	bool exiting;
	int threads;	  /* a main thread that has ended counts while others go on */
	uint64_t started; /* ticks since boot */
	int exit_status;  /* of a zombie */
};

/* `id` may be a thread's. Returns 0 or a negative errno. */
int vs_read_proc_stat(pid_t id, struct vs_proc_stat *stat);

/* Reads the start of a file as a string. Returns 0 or a negative errno. */
int vs_read_small_file(const char *path, char *text, size_t size);

/* Writes `before`, the number and `after`, like snprintf. Returns false if they do not fit. */
bool vs_numbered_path(char *path, size_t size, const char *before, unsigned number,
		      const char *after);

#endif
