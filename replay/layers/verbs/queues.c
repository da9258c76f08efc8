#include "base/log.h"
#include "base/spares.h"
#include "replay/layers/verbs/verbs.h"

#include <utlist.h>

bool vs_takes_a_receive(const struct vs_wqe *send)
{
	return send->opcode == IBV_WR_SEND || send->opcode == IBV_WR_SEND_WITH_IMM ||
	       send->opcode == IBV_WR_SEND_WITH_INV || send->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

bool vs_fetches(const struct vs_wqe *send)
{
	return vs_rights_for(send, VS_REMOTE) & (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC);
}

uint32_t vs_rights_for(const struct vs_wqe *send, enum vs_side side)
{
	switch (send->opcode) {
	case IBV_WR_RDMA_WRITE:
	case IBV_WR_RDMA_WRITE_WITH_IMM:
	case IBV_WR_ATOMIC_WRITE:
		return side == VS_REMOTE ? IBV_ACCESS_REMOTE_WRITE : 0;
	case IBV_WR_RDMA_READ:
		return side == VS_REMOTE ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_LOCAL_WRITE;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		return side == VS_REMOTE ? IBV_ACCESS_REMOTE_ATOMIC : IBV_ACCESS_LOCAL_WRITE;
	default:
		return 0;
	}
}

void vs_wqes_drop(struct vs_wqes *wqes, struct vs_wqe *wqe)
{
	VS_ASSERT(wqes->list && wqes->count);
	DL_DELETE(wqes->list,
		  wqe); /* NOLINT(clang-analyzer-core.NullDereference): it is in the list */
	wqes->count--;
	vs_release_block(wqe, sizeof(*wqe));
}

void vs_wqes_append(struct vs_wqes *wqes, const struct vs_wqe *from, size_t most)
{
	struct vs_wqe *wqe = vs_take_block(sizeof(*wqe));

	*wqe = *from;
	DL_APPEND(wqes->list, wqe);
	if (++wqes->count > most)
		vs_wqes_drop(wqes, wqes->list);
}

void vs_wqes_move(struct vs_wqes *wqes, const struct vs_wqe *last, struct vs_wqes *to)
{
	for (bool reached = false; !reached && wqes->list;) {
		reached = wqes->list == last;
		if (to && to->count < VS_MAX_QUEUED)
			vs_wqes_append(to, wqes->list, VS_MAX_QUEUED);
		vs_wqes_drop(wqes, wqes->list);
	}
}

void vs_wqes_clear(struct vs_wqes *wqes)
{
	vs_wqes_move(wqes, NULL, NULL);
}

void vs_create_srq(const struct vs_ev_srq_create *create, const struct vs_mark *at)
{
	struct vs_verbs_process *verbs = vs_verbs(at->process);
	struct vs_srq *srq;

	if (!create->srq)
		return;
	srq = vs_map_ensure(&verbs->srqs, VS_KEY(create->srq), sizeof(*srq));
	srq->id = create->srq;
	srq->pd = vs_map_get(&verbs->memory.pds, VS_KEY(create->pd));
	srq->created = *at;
	srq->queue.asked = create->asked_wr;
	srq->queue.size = create->max_wr;
	srq->queue.max_sge = create->max_sge;
}

void vs_srq_free(void *value)
{
	struct vs_srq *srq = value;

	vs_wqes_clear(&srq->queue.open);
	free(srq->qps.at);
	free(srq);
}
