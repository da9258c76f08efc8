/* Completion queues: their arming, their events, and how many entries are on their way. */
#ifndef VS_REPLAY_LAYERS_VERBS_CQS_H
#define VS_REPLAY_LAYERS_VERBS_CQS_H

#include "replay/model/job.h"

struct vs_cq {
	uint32_t id, channel, size;
	struct vs_mark created; /* or resized */
	bool destroyed;
	bool is_adopted; /* a vendor's own call made it, and may poll it past the hooks */
	bool is_direct;	 /* the program has its ring */
	const char *made_by;
	VS_ARRAY(struct vs_qp *) qps;

	struct vs_polling polling;
	const struct vs_thread *poller; /* that began the run; NULL if that is not known */
	struct vs_mark last_completion, last_event, last_arm;
	bool armed, solicited_only;
	bool armed_empty; /* before that arming, a poll had found it empty */

	/* Entries that the posted work will make and that have not been polled. */
	uint64_t due, most_due;
	struct vs_mark overfull; /* the post that took `due` past `size`, until it is 0 again */
	uint64_t polled_since;
	struct vs_mark overrun, poll_failed; /* IBV_EVENT_CQ_ERR; an error from a poll */
};

/* Whether its completions may be taken where no hook sees it. */
static inline bool vs_is_out_of_view(const struct vs_cq *cq)
{
	return (cq->is_adopted || cq->is_direct) && !cq->last_completion.process &&
	       !cq->polling.at.process;
}

/* For the rest of the layer. vs_cq_numbered() makes one whose creation was not seen. */
struct vs_cq *vs_cq_numbered(struct vs_process *process, uint32_t id);
void vs_create_cq(const struct vs_ev_cq_create *create, const struct vs_mark *at);
void vs_resize_cq(const struct vs_ev_cq_resize *resize, const struct vs_mark *at);
void vs_arm_cq(const struct vs_ev_cq_arm *arm, const struct vs_mark *at);
void vs_take_cq_event(const struct vs_ev_cq_event *event, const struct vs_mark *at);
void vs_report_cq_polling(const struct vs_event *event, const struct vs_mark *at);
void vs_expect_entry(struct vs_cq *cq, const struct vs_mark *post);
void vs_cancel_entry(struct vs_cq *cq);
void vs_take_entry(struct vs_cq *cq, const struct vs_mark *at);
/* Events are missing, so the count starts anew. */
void vs_recount_entries(struct vs_cq *cq);
void vs_cq_free(void *cq);

#endif
