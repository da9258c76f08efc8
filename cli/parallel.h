/* A reader that a launcher has started several times: the first judges, and the others decode. */
#ifndef VS_CLI_PARALLEL_H
#define VS_CLI_PARALLEL_H

#include <stdbool.h>

/*
 * Calls `command` on the first process, or on each that is alone or has other arguments than the
 * rest. Without `is_forced`, a process counts as alone unless the launcher itself has started it.
 * The traces follow `optind`. Returns the exit status.
 */
int vs_read_in_parallel(int (*command)(int argc, char **argv, const void *options), int argc,
			char **argv, const void *options, bool is_forced);

#endif
