/* What NCCL's analyzers share. */
#ifndef VS_ANALYZERS_NCCL_CITE_H
#define VS_ANALYZERS_NCCL_CITE_H

#include "analyzers/core/analyzer.h"
#include "replay/layers/nccl/nccl.h"

/* With its number, communicator and arguments. `remark` may be NULL. */
void vs_cite_nccl_op(struct vs_node *node, const struct vs_nccl_op *op, const char *remark);
void vs_cite_nccl_lack(struct vs_node *node, const struct vs_nccl_lack *lack, const char *remark);
/* Whether its numbers may count something else than the program's calls. */
bool vs_nccl_may_miscount(const struct vs_nccl_member *member);

#endif
