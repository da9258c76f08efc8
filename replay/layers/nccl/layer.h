/* The parts of the NCCL layer, for each other. */
#ifndef VS_REPLAY_LAYERS_NCCL_LAYER_H
#define VS_REPLAY_LAYERS_NCCL_LAYER_H

#include "replay/layers/nccl/nccl.h"

void vs_nccl_note_comm(struct vs_thread *thread, const struct vs_ev_nccl_comm *event,
		       const struct vs_mark *at);
void vs_nccl_member_free(void *member);
void vs_nccl_comm_free(struct vs_nccl_comm *comm);

/* Of a `nccl_post` or `nccl_recent_op`. Its `member` is NULL if that is not known. */
struct vs_nccl_op vs_nccl_op_of(const struct vs_event *event, const struct vs_mark *at);
/* NULL if it has had no such message. */
struct vs_nccl_sequence *vs_nccl_flow(const struct vs_nccl_member *member,
				      enum vs_nccl_function function, int peer);
/* It is handed to NCCL; and then its call succeeds, or fails. */
void vs_nccl_launch(const struct vs_nccl_op *op);
void vs_nccl_accept(const struct vs_nccl_op *op);
void vs_nccl_withdraw(const struct vs_nccl_op *op);
/* It has been restated, and is taken up if a gap had hidden it. */
void vs_nccl_recover(const struct vs_nccl_op *op, int64_t now);

void vs_nccl_remember(const struct vs_nccl_op *op);
/* Of a `nccl_step` or `nccl_open_step`. */
void vs_nccl_begin_step(const struct vs_event *event, const struct vs_mark *at);
void vs_nccl_end_step(struct vs_process *process, uint32_t id);

/* The time at which a restated thing first happened. */
int64_t vs_nccl_first_time(const struct vs_event *event, uint64_t first_ns);

void vs_nccl_find_waits(struct vs_waits *waits, const struct vs_process *process, int64_t time);
void vs_nccl_find_needs(struct vs_needs *needs, const struct vs_wait *wait);

struct vs_description vs_nccl_describe(struct vs_pool *pool, const struct vs_job *job,
				       const struct vs_event *event);
const char *vs_nccl_awaited_text(struct vs_pool *pool, const struct vs_wait *wait);
void vs_nccl_list_members(struct vs_open_items *items, const struct vs_process *process);

#endif
