/*
 * The model of mlx5. Its QPs, CQs and keys are those of verbs. This layer marks the ones whose
 * rings the program drives itself, and gives them what readings of those rings have shown.
 */
#ifndef VS_REPLAY_LAYERS_MLX5_MLX5_H
#define VS_REPLAY_LAYERS_MLX5_MLX5_H

#include "replay/layers/verbs/verbs.h"

/* What the latest readings of one connection found. */
struct vs_reading {
	struct vs_connection *connection;
	struct vs_wqe send; /* that failed or that no CQE covers, if it has a process */
	bool is_awaited;    /* a CQE is due for it, or for a later one */

	struct vs_mark queried;
	uint32_t next_send_psn, next_receive_psn;
};

struct vs_mlx5_process {
	struct vs_map readings; /* by the connection's number */
	VS_ARRAY(uint32_t) dcts;
	bool has_sent_on_dc, has_unreadable_rings;
};

static inline struct vs_mlx5_process *vs_mlx5(const struct vs_process *process)
{
	return process->layers[VS_LAYER_mlx5];
}

/* For the rest of the layer. */
void vs_read_queue(struct vs_qp *qp, const struct vs_ev_mlx5_queue *queue,
		   const struct vs_mark *at);
void vs_read_send(struct vs_qp *qp, const struct vs_ev_mlx5_wqe *wqe, const struct vs_mark *at);
void vs_read_error(struct vs_qp *qp, const struct vs_ev_mlx5_error *error,
		   const struct vs_mark *at);
void vs_read_state(struct vs_qp *qp, const struct vs_ev_mlx5_state *state,
		   const struct vs_mark *at);
/* Strands the sends that are known not to have arrived. */
void vs_finish_readings(struct vs_job *job);

struct vs_syndrome {
	enum ibv_wc_status status;
	const char *words; /* with its number */
};

struct vs_syndrome vs_syndrome_of(uint32_t syndrome);
struct vs_description vs_mlx5_describe(struct vs_pool *pool, const struct vs_job *job,
				       const struct vs_event *event);

#endif
