/*
 * Runs shell commands for tests. Each command gets a supervisor process that adopts all of its
 * descendants, so that it can end them, and nothing else, even after a launcher's setsid().
 */
#ifndef VS_TESTS_HARNESS_COMMAND_H
#define VS_TESTS_HARNESS_COMMAND_H

#include <stdbool.h>
#include <sys/types.h>

/* Whom `as_user` commands run as when the tests run as root. */
#define VS_ORDINARY_ID 65534

struct vs_command {
	const char *line; /* for bash; its standard input is empty */
	const char *dir;
	int limit_s;
	bool as_user;
};

struct vs_child {
	pid_t pid; /* the shell's; start the line with `exec` to make it the program's */
	pid_t supervisor;
	int report, out, err;
};

struct vs_result {
	int status;	/* as a shell gives it: 128 + N for signal N */
	bool timed_out; /* the harness had to end it */
	int leftovers;	/* processes that outlived it by seconds, and were ended */
	char *out, *err;
};

/* Both return 0 or a negative errno. Every started child must be finished. */
int vs_start_command(const struct vs_command *command, struct vs_child *child);
/* The caller frees `out` and `err`. */
int vs_finish_command(struct vs_child *child, struct vs_result *result);

/* Makes the supervisor act as if the time limit had come. */
void vs_cancel_command(const struct vs_child *child);

/* All that has been written to `fd`, such as a running child's `out`. The caller frees it. */
char *vs_read_all(int fd);

#endif
