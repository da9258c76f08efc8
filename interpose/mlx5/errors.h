/* For a layer above, which has been told of an error that no verb reported. */
#ifndef VS_INTERPOSE_MLX5_ERRORS_H
#define VS_INTERPOSE_MLX5_ERRORS_H

/*
 * Records each error CQE that is new in a ring which the program drives itself, with its request
 * and the state of its QP and port. Call it between vs_enter() and vs_leave(), from the thread that
 * polled the CQE. In a process that has no such ring it only reads one variable.
 */
void vs_mlx5_record_errors(void);

#endif
