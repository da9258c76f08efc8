/*
 * Tells a signal for the recorder alone from one for its whole process group, which the job has had
 * too. It must not get that twice: mpirun takes a second signal as the order to skip its clean-up.
 * Nothing in a signal says how it was sent, so an idle child waits in the group to be asked.
 */
#ifndef VS_RECORD_JOB_WITNESS_H
#define VS_RECORD_JOB_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

struct vs_witness {
	pid_t pid; /* -1 once reaped */
	int socket;
};

/* If this fails, every signal counts as the recorder's alone. */
void vs_start_witness(struct vs_witness *witness);
void vs_end_witness(struct vs_witness *witness);

/* Whether the group has had `signal` since the last such question. */
bool vs_group_had(const struct vs_witness *witness, int signal);

#endif
