/*
 * Reads the rings of QPs that the program drives itself, when something has gone wrong or is about
 * to be lost. It only reads: it rings no doorbell, and takes no entry from the program.
 */
#ifndef VS_INTERPOSE_MLX5_READINGS_H
#define VS_INTERPOSE_MLX5_READINGS_H

#include "interpose/verbs/objects.h"

/* The program has got the rings of an object, whose `mlx5` is filled in. Under the lock. */
void vs_mlx5_hand_over(struct vs_object *object, uint32_t entries, const void *caller);

/* Before any QP's transition; its destruction counts as a reset. Enters and leaves by itself. */
void vs_mlx5_before_state(enum vs_kind kind, void *handle, enum ibv_qp_state state);
/* The process is ending in failure. It asks no library, and may run in a signal handler. */
void vs_mlx5_before_failure(void);
/* For the agent. It also asks the device for each QP's state. */
void vs_mlx5_capture(enum vs_occasion occasion);

#endif
