/* `attach`: a trace of a job that was not recorded, from samples of its ranks. The job runs on. */
#ifndef VS_RECORD_ATTACH_ATTACH_H
#define VS_RECORD_ATTACH_ATTACH_H

#include "record/record.h"

#include <sys/types.h>

struct vs_attach_options {
	const char *output;
	pid_t pid;	 /* of the launcher or a rank; or 0 */
	const char *job; /* Slurm's JOB or JOB.STEP; or NULL */
	vs_part_fn *after_part;

	/* Only on the hosts of a Slurm job. */
	const char *run;
	unsigned hosts;
};

/* These say what fails, and return whether there is a trace. */
bool vs_attach_here(const struct vs_attach_options *options);
/* Runs `verbscope attach --join RUN HOSTS JOB TRACE` on each of the job's hosts. */
bool vs_attach_by_slurm(const struct vs_attach_options *options);

#endif
