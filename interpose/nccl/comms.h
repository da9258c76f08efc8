/*
 * NCCL's communicators, which the hooks and the profiler interface both tell of, and the numbering
 * of their operations. Callers keep a communicator's number, as another thread may abort it at any
 * time. All functions are for use between vs_enter() and vs_leave(), and take vs_objects_lock.
 */
#ifndef VS_INTERPOSE_NCCL_COMMS_H
#define VS_INTERPOSE_NCCL_COMMS_H

#include "interpose/process.h"

/* Before the hooked call that makes it. Returns its number, or 0 without memory. */
uint32_t vs_nccl_add_comm(struct vs_ev_nccl_comm facts);
/* The same for a split. It is 0 too if the parent is. */
uint32_t vs_nccl_add_split(uint32_t parent, int color, uint32_t site);
/* Where NCCL is to put its handle. That is read by this thread's next vs_nccl_take_handles(). */
void vs_nccl_expect_handle(uint32_t comm, void *const *place);
/* NCCL has put them there already. The program need not keep those places until the group ends. */
void vs_nccl_keep_handles(void);
/* The call that made this thread's new communicators, or the end of their group, has returned. */
void vs_nccl_take_handles(enum vs_nccl_result result);

/* The profiler interface tells of one: a new one, or one that a hooked call is making. */
uint32_t vs_nccl_profile_comm(uint64_t hash, const char *name, int rank, int size, int version);
/* Whether the hooks see its operations. */
bool vs_nccl_is_hooked(uint32_t comm);
void vs_nccl_note_graph(uint32_t comm);

/* 0 if the making of this handle was not seen. `needs_rank` may be NULL. */
uint32_t vs_nccl_find_comm(const void *handle, bool *needs_rank);
void vs_nccl_set_rank(uint32_t comm, int rank, int size);
/* True once for each communicator. */
bool vs_nccl_is_first_error(uint32_t comm);

/* A hooked call is about to free the handle. Returns as vs_nccl_find_comm() does. */
uint32_t vs_nccl_let_go(const void *handle, enum vs_nccl_function function, uint32_t site);
void vs_nccl_end_comm(uint32_t comm);

/* Numbers the operation and emits it. False if its communicator is not known. */
bool vs_nccl_post(struct vs_ev_nccl_post *post);
/* Its call has failed, so the next one gets its number. */
void vs_nccl_withdraw(const struct vs_ev_nccl_post *post);
/* The operations that were held for this batch are started. */
void vs_nccl_release(uint32_t batch);
/* Of version 4: whether NCCL has given this collective's number before, as it does in a graph. */
bool vs_nccl_is_replayed(uint32_t comm, enum vs_nccl_function function, uint64_t number);

/* For operations and batches. It is never 0. */
uint32_t vs_nccl_new_number(void);

void vs_nccl_restate_operations(void);

#endif
