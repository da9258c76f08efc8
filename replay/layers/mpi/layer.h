/* The parts of MPI's `struct vs_layer` that lie in other files. */
#ifndef VS_REPLAY_LAYERS_MPI_LAYER_H
#define VS_REPLAY_LAYERS_MPI_LAYER_H

#include "replay/layers/mpi/mpi.h"

void vs_mpi_apply(struct vs_thread *thread, const struct vs_event *event, struct vs_mark *at);
void vs_mpi_forget_calls(struct vs_thread *thread);
void vs_mpi_note_gap(struct vs_process *process);

struct vs_description vs_mpi_describe(struct vs_pool *pool, const struct vs_job *job,
				      const struct vs_event *event);

void vs_mpi_find_waits(struct vs_waits *waits, const struct vs_process *process, int64_t time);
void vs_mpi_find_needs(struct vs_needs *needs, const struct vs_wait *wait);
const char *vs_mpi_awaited_text(struct vs_pool *pool, const struct vs_wait *wait);

/* For the job's `order`: after each event, and when an operation is done. */
void vs_mpi_touch(const struct vs_thread *thread, const struct vs_process *process);
void vs_mpi_order_event(const struct vs_job *job, const struct vs_event *event);
void vs_mpi_order_op(const struct vs_op *op, const struct vs_mark *in);
const struct vs_process *vs_mpi_awaited_sender(const struct vs_process *process,
					       const struct vs_event *event);

#endif
