/* Runs a piece of a check in a child, where a foreign library may crash or hang without harm. */
#ifndef VS_INSPECT_DOCTOR_SUBPROCESS_H
#define VS_INSPECT_DOCTOR_SUBPROCESS_H

#include <stdbool.h>
#include <stddef.h>

/* free() `bytes`. They end in a NUL that `size` does not count. */
struct vs_answer {
	char *bytes;
	size_t size;
	int status; /* what `work` returned; -1 if it did not */
};

/* The answer is what the child writes to `fd`, its stdout or stderr. */
struct vs_answer vs_run_in_child(int (*work)(const void *data), const void *data, int fd);
/* In such a child, which it gives a time limit. NULL, with dlerror(). */
void *vs_find_in_library(const char *path, const char *function);

#endif
