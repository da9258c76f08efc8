/* The collector's end of a drainer. The caller works in the part, and adopts orphans. */
#ifndef VS_RECORD_LTTNG_DRAINERS_H
#define VS_RECORD_LTTNG_DRAINERS_H

#include "record/lttng/state.h"

#include <limits.h>

struct vs_drainer {
	pid_t pid; /* also the process group of its daemons; 0 if there is none */
	int socket;
	bool is_ready;
	char folder[32], home[PATH_MAX];
};

/*
 * One that goes on where the part's traces end; or with `tail_until`, one that writes a tail. Says
 * what fails, and returns 0 or a negative errno.
 */
int vs_start_drainer(struct vs_drainer *drainer, const char *scratch, const struct vs_state *state,
		     uint64_t tail_until);

/* Has it drain what is there, and end. */
void vs_dismiss_drainer(struct vs_drainer *drainer);

/* Also notes when it has become ready. */
bool vs_drainer_has_ended(struct vs_drainer *drainer);

/* The error over which its daemons could not write, as a negative errno; or 0. */
int vs_write_error(const struct vs_drainer *drainer);

/* Kills what is left of it and of its daemons. Returns its wait status. */
int vs_end_drainer(struct vs_drainer *drainer);

/* For the daemons of a collector that was killed, which end by themselves. */
void vs_outwait_daemons(const char *scratch);

#endif
