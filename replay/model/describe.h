/* An event in words. */
#ifndef VS_REPLAY_MODEL_DESCRIBE_H
#define VS_REPLAY_MODEL_DESCRIBE_H

#include "replay/layers/verbs/verbs.h"

struct vs_description {
	const char *call; /* "ibv_post_send", "completion" */
	const char *text;
};

/* For the event that the job has just applied. */
struct vs_description vs_describe(struct vs_pool *pool, const struct vs_job *job,
				  const struct vs_event *event);

/* "QP 0x12 of rank 3". */
const char *vs_qp_name(struct vs_pool *pool, const struct vs_qp *qp);
/* "LID 7", "GID fe80::1". */
const char *vs_address_text(struct vs_pool *pool, const struct vs_address *address);
/* "IBV_WR_SEND, 4 bytes on QP 0x12, unsignaled". */
const char *vs_send_text(struct vs_pool *pool, const struct vs_qp *qp, const struct vs_wqe *send);

#endif
