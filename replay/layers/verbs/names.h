/* How the things of verbs are called in a sentence. */
#ifndef VS_REPLAY_LAYERS_VERBS_NAMES_H
#define VS_REPLAY_LAYERS_VERBS_NAMES_H

#include "replay/layers/verbs/verbs.h"
#include "replay/model/names.h"

/* Where a send was found that no call posted. */
#define VS_SEND_RING "send ring"

/* The call that makes this event of a context, CQ, SRQ or QP, through that `enum vs_interface`. */
const char *vs_call_via(enum vs_event_id id, unsigned via);
#define vs_made_by(qp) vs_call_via(VS_EV_qp_create, (qp)->made_via)
#define vs_moved_by(qp) vs_call_via(VS_EV_qp_modify, (qp)->moved_via)
/* "QP 0x12 of rank 3". */
const char *vs_qp_name(struct vs_pool *pool, const struct vs_qp *qp);
/* "QP 0x12", "CQ 3", "soft0"; NULL if the process has no object of that number in the trace. */
const char *vs_object_name(struct vs_pool *pool, const struct vs_process *process, uint32_t id);
/* "LID 7", "GID fe80::1". */
const char *vs_address_text(struct vs_pool *pool, const struct vs_address *address);
/* "IBV_WR_SEND, 4 bytes on QP 0x12, unsignaled". */
const char *vs_send_text(struct vs_pool *pool, const struct vs_qp *qp, const struct vs_wqe *send);

#endif
