#include "replay/layers/verbs/names.h"

#include "tracepoints/schema.h"

const char *vs_qp_name(struct vs_pool *pool, const struct vs_qp *qp)
{
	return vs_text(pool, "QP 0x%x of %s", qp->qpn, qp->created.process->name);
}

const char *vs_address_text(struct vs_pool *pool, const struct vs_address *address)
{
	return vs_join(pool,
		       address->dlid || !address->is_global ? vs_text(pool, "LID %u", address->dlid)
							    : NULL,
		       ", ", address->is_global ? vs_text(pool, "GID %s", address->dgid) : NULL);
}

const char *vs_send_text(struct vs_pool *pool, const struct vs_qp *qp, const struct vs_wqe *send)
{
	return vs_text(pool, "%s, %s on QP 0x%x%s", vs_wr_opcode_name(send->opcode),
		       vs_counted(pool, (int64_t)send->bytes, "byte"), qp ? qp->qpn : 0,
		       send->signaled ? "" : ", unsignaled");
}
