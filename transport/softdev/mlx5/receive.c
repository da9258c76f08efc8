/* Receive rings. An entry is read only when a message needs it. */
#include "transport/softdev/mlx5/objects.h"

uint32_t vs_take_ring_receive(struct vs_rq *rq, struct vs_receive *receive)
{
	bool is_shared = rq->direct->kind == VS_SRQ;
	struct vs_receive_ring *receives = is_shared ? &VS_RECORD(srq, rq->direct)->receives
						     : &VS_RECORD(qp, rq->direct)->receives;
	const struct vs_ring *ring = &receives->ring;
	uint16_t posted = ring->count ? vs_read_doorbell(ring->doorbell) - receives->taken : 0;
	const char *at, *end;

	if (!posted)
		return 0;
	*receive = (struct vs_receive){ .counter = receives->is_list ? receives->head
								     : receives->taken };
	at = vs_ring_at(ring, receive->counter);
	end = at + ring->stride;
	if (is_shared) {
		struct mlx5_wqe_srq_next_seg link;

		vs_adapter.load(&link, at, sizeof(link));
		receives->head = be16toh(link.next_wqe_index);
		at += sizeof(link);
	}
	for (; at < end && receive->sge_count < rq->max_sge; at += VS_SEGMENT) {
		struct mlx5_wqe_data_seg segment;

		vs_adapter.load(&segment, at, sizeof(segment));
		if (be32toh(segment.lkey) == MLX5_INVALID_LKEY)
			break;
		receive->sges[receive->sge_count] = vs_sge_of(&segment);
		receive->length += receive->sges[receive->sge_count++].length;
	}
	receives->taken++;
	rq->held++;
	return posted;
}
