/* How the things of verbs are called in a sentence. */
#ifndef VS_REPLAY_LAYERS_VERBS_NAMES_H
#define VS_REPLAY_LAYERS_VERBS_NAMES_H

#include "replay/layers/verbs/verbs.h"
#include "replay/model/names.h"

/* "QP 0x12 of rank 3". */
const char *vs_qp_name(struct vs_pool *pool, const struct vs_qp *qp);
/* "LID 7", "GID fe80::1". */
const char *vs_address_text(struct vs_pool *pool, const struct vs_address *address);
/* "IBV_WR_SEND, 4 bytes on QP 0x12, unsignaled". */
const char *vs_send_text(struct vs_pool *pool, const struct vs_qp *qp, const struct vs_wqe *send);

#endif
