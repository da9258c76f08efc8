/*
 * What the recorder has seen from outside of processes whose calls are not recorded. A call that
 * every sample found a thread in is a wait like any other, of a layer that has no events.
 */
#ifndef VS_REPLAY_MODEL_SAMPLES_H
#define VS_REPLAY_MODEL_SAMPLES_H

#include "replay/model/waits.h"

/* Its strings belong to the process. */
struct vs_sampled_call {
	struct vs_ev_sampled_call as;
	struct vs_mark at; /* at the first sample, and with the stack of a later one */
};

struct vs_kernel_qp {
	struct vs_ev_kernel_qp as;
	struct vs_mark at;
};

struct vs_samples {
	struct vs_map calls; /* by thread, as of its latest capture */
	VS_ARRAY(struct vs_kernel_qp) qps;
	struct vs_ev_ptrace_refused refusal; /* its `pid` is 0 if there was none */
	bool is_gone;			     /* no host had this rank any more */
	struct vs_pool pool;
};

/* For events of the recorder's that are about the process. */
void vs_apply_sample(struct vs_process *process, const struct vs_event *event);
/* At a further capture of the thread. */
void vs_forget_sampled_call(struct vs_process *process, uint32_t tid);
void vs_samples_free(struct vs_samples *samples);
/* Adds the ranks that `attach` has found on no host, if it has been on all. */
void vs_add_gone_ranks(struct vs_job *job);

void vs_add_sampled_waits(struct vs_waits *waits, const struct vs_process *process);
/* NULL for a wait of another layer. */
const struct vs_sampled_call *vs_sampled_call_of(const struct vs_wait *wait);
/* A call that a thread of it was found in, but did not stay in; or NULL. */
const struct vs_sampled_call *vs_passing_call(const struct vs_process *process);

/* Whether it was to be sampled, and its main thread's stack could not be read. */
bool vs_lacks_stack(const struct vs_process *process);

/* "running", "sleeping in nanosleep". */
const char *vs_captured_state(struct vs_pool *pool, const struct vs_thread *thread);

#endif
