#include "analyzers/nccl/cite.h"

#include "tracepoints/schema.h"

void vs_cite_nccl_op(struct vs_node *node, const struct vs_nccl_op *op, const char *remark)
{
	vs_cite(node, &op->at, vs_nccl_function_name(op->function),
		vs_join(node->pool, vs_nccl_op_text(node->pool, op), "; ", remark));
}

void vs_cite_nccl_lack(struct vs_node *node, const struct vs_nccl_lack *lack, const char *remark)
{
	if (lack->op && lack->op->at.process)
		vs_cite_nccl_op(node, lack->op, remark);
	else
		vs_cite(node, vs_nccl_call_of(lack), vs_nccl_function_of(lack),
			vs_join(node->pool, vs_nccl_member_text(node->pool, lack->member), "; ",
				remark));
}

/* Only version 5 and later say which calls a CUDA graph captures, to be run in any order. */
bool vs_nccl_may_miscount(const struct vs_nccl_member *member)
{
	return member->profiler < 5;
}
