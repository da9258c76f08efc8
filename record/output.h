/* The trace's folder: claiming it, or a part of it when each rank has a recorder of its own. */
#ifndef VS_RECORD_OUTPUT_H
#define VS_RECORD_OUTPUT_H

#include "tracepoints/environment.h"

#include <limits.h>
#include <stdbool.h>

struct vs_output {
	char trace[PATH_MAX], part[PATH_MAX]; /* absolute; `part` is "" until it is ours */
	char run[33];
	char host[HOST_NAME_MAX + 1];
	struct vs_launch launch;
	bool made_folder, made_manifest;
	int barrier; /* see vs_meet_other_recorders(), or -1 */
};

/* Says what fails, and returns 0 or a negative errno. Never touches another job's trace. */
int vs_claim_output(struct vs_output *output, const char *path);

/* How many recorders the job has: 1, or inside a launcher its size, which is -1 if it gave none. */
int vs_recorders(const struct vs_output *output);

/* Takes back what the claim made, when the job never ran. */
void vs_abandon_output(struct vs_output *output);

/*
 * Inside a launcher, the first rank that is ended brings down all the others and their recorders.
 * So each says here that it has its capture, and waits a little until all have.
 */
void vs_meet_other_recorders(struct vs_output *output);

#endif
