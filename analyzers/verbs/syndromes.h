/* The `vendor_err` of an error completion. */
#ifndef VS_ANALYZERS_VERBS_SYNDROMES_H
#define VS_ANALYZERS_VERBS_SYNDROMES_H

#include "replay/layers/verbs/verbs.h"

/* "vendor_err 0x93 (mlx5: ...)", or NULL for 0. */
const char *vs_syndrome_text(struct vs_pool *pool, const struct vs_qp *qp, uint32_t code);

#endif
