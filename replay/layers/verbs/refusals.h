/*
 * Calls that failed, and that no later call has made good. Libraries try calls that may fail and
 * post until a queue is full, so a refusal is no fault in itself.
 */
#ifndef VS_REPLAY_LAYERS_VERBS_REFUSALS_H
#define VS_REPLAY_LAYERS_VERBS_REFUSALS_H

#include "replay/layers/verbs/objects.h"
#include "replay/layers/verbs/qps.h"

struct vs_refused_post {
	struct vs_ev_post_failed event;
	bool is_send;
	const struct vs_srq *srq; /* or NULL */
	const struct vs_queue *queue;
	struct vs_wqe request; /* the first that was refused */
	/* The queue at that moment. */
	size_t depth, signaled;
	struct vs_wqe oldest;
	uint64_t accepted;
	uint64_t turned_away; /* requests, over all the times */
};

struct vs_refusal {
	enum vs_event_id id;
	const char *call;
	int error;
	struct vs_mark at; /* the first time; of a call that makes an object, the latest */
	int64_t first, latest;
	uint64_t times;
	const struct vs_thread *thread;
	uint64_t work;		/* that thread's, by the latest time */
	const struct vs_qp *qp; /* or NULL */
	uint8_t qp_state;

	struct vs_refused_post post; /* for VS_EV_post_failed */
	union vs_payload as;	     /* for the others; its pointers are not valid */
	struct vs_address address;   /* of a transition, or an address handle */
	uint64_t pinned, regions;    /* the process's, at that moment */
	struct vs_objects users;     /* of what was to be destroyed, if they were sought */
};

struct vs_call_outcome {
	const char *call;
	int error;
	uint32_t subject; /* tells apart the calls that do not make each other good */
};

/* Whether a post has been accepted on its queue since. Other refusals are forgotten then. */
bool vs_is_overcome(const struct vs_refusal *refusal);
/* Whether the call was still being made again and again at `time`. */
bool vs_is_retried(const struct vs_refusal *refusal, int64_t time);

/* For the rest of the layer. */
void vs_refuse_post(struct vs_thread *thread, const struct vs_qp *qp,
		    const struct vs_refused_post *post, const struct vs_mark *at);
/* Notes how a set-up call went. It ignores other events. */
void vs_note_set_up(struct vs_thread *thread, const struct vs_event *event,
		    const struct vs_mark *at);
void vs_note_outcome(struct vs_thread *thread, const struct vs_event *event,
		     const struct vs_mark *at, struct vs_call_outcome outcome);

#endif
