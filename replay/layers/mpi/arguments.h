/* The arguments of a call that failed or crashed. A thread keeps those of its latest. */
#ifndef VS_REPLAY_LAYERS_MPI_ARGUMENTS_H
#define VS_REPLAY_LAYERS_MPI_ARGUMENTS_H

#include "replay/layers/mpi/mpi.h"
#include "tracepoints/mpi_arguments.h"

struct vs_arguments {
	uint32_t call; /* its `seq` */
	uint16_t function;
	struct vs_mpi_arguments given;
};

/* Those of the call that it is in, or NULL. */
const struct vs_arguments *vs_present_arguments(const struct vs_thread *thread);

/* "count 10, blocklength -1, stride 2, MPI_FLOAT". NULL for NULL, or if there is nothing to show.
 */
const char *vs_arguments_text(struct vs_pool *pool, const struct vs_arguments *arguments);

/* For the rest of the layer. */
void vs_keep_arguments(struct vs_thread *thread, const struct vs_ev_mpi_arguments *event);
/* Of a `last_call`, which opens the call unless the thread is known to be in one. */
void vs_keep_last_call(struct vs_process *process, const struct vs_event *event);
/* Of those two events. */
struct vs_description vs_describe_arguments(struct vs_pool *pool, const struct vs_event *event);

#endif
