/* Worlds, and how a process enters and leaves its own: by MPI_Init, or by sessions. */
#ifndef VS_REPLAY_LAYERS_MPI_WORLDS_H
#define VS_REPLAY_LAYERS_MPI_WORLDS_H

#include "replay/model/job.h"

struct vs_world {
	int size;
	int first_rank; /* what its rank 0 is called in the job */
	struct vs_process *first, **ranks;
	struct vs_mark spawned; /* the call that started it, if that is known */
	struct vs_map forming;	/* communicators that not all members have made yet */
	struct vs_map sides;	/* see meetings.h */
};

/* For the rest of the layer. */
void vs_join_world(const struct vs_ev_mpi_init *init, const struct vs_mark *at);
/* Two that have met must not have the same numbers. `later` gets new ones. */
void vs_tell_worlds_apart(const struct vs_world *earlier, struct vs_world *later);
void vs_world_free(struct vs_world *world);

/* False if it is neither `mpi_session` nor `mpi_meeting`. */
bool vs_worlds_apply(const struct vs_thread *thread, const struct vs_event *event,
		     const struct vs_mark *at);

#endif
