/* What the rest of the preload needs of the NCCL layer, and what its parts share. */
#ifndef VS_INTERPOSE_NCCL_NCCL_H
#define VS_INTERPOSE_NCCL_NCCL_H

#include "interpose/nccl/interface.h"
#include "interpose/process.h"

/*
 * NCCL opens a profiler plug-in by a fixed name, unless the user names another. If it would find
 * none, this gives a handle for dlopen to return instead; else NULL.
 */
void *vs_nccl_offer_profiler(const char *file, int mode, const void *caller);
/* What dlsym is to return for that handle, or NULL if this is another question. */
void *vs_nccl_find_profiler(const void *handle, const char *name);

/* Writes again what may be open, since rings and traces drop their oldest traffic. */
void vs_nccl_restate(void);

/* ---- For the rest of the layer ---- */

enum vs_nccl_library { VS_NCCL_NOT_SHARED, VS_NCCL_KNOWN, VS_NCCL_UNKNOWN };

/* For use between vs_enter() and vs_leave(), with no lock held. */
enum vs_nccl_library vs_nccl_library(void);
/* Even inside a group, as since 2.14. Set by that function. */
extern _Atomic bool vs_nccl_gives_handles_at_once;
/* NCCL's own version of the profiler interface is not one that we know. */
void vs_nccl_refuse_interface(long interface);

/* Every so many events bring about a restatement. */
void vs_nccl_count_event(void);
/* NULL for a version that we do not know. */
const struct vs_nccl_profiler *vs_nccl_profiler(long version);
/* The operation whose hooked call this thread is in, or NULL. */
const struct vs_ev_nccl_post *vs_nccl_present_post(void);

/* A step's number is never 0. Its thread counts as waiting until it has ended. */
uint32_t vs_nccl_begin_step(struct vs_ev_nccl_step *step);
void vs_nccl_end_step(uint32_t number);

#endif
