/* The lists of records, and what the adapter calls. */
#include "transport/softdev/mlx5/objects.h"

#include <stdlib.h>

static struct vs_direct *lists[VS_KINDS];
static uint32_t last_number;

static void forget_parent(void)
{
	memset(lists, 0, sizeof(lists));
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_parent);
}

static void poll_doorbells(void)
{
	struct vs_direct *direct;

	DL_FOREACH(lists[VS_QP], direct) {
		struct vs_qp *qp = vs_qp_of(direct->object);

		if (!direct->watched)
			continue;
		vs_take_sends(VS_RECORD(qp, direct));
		if (qp->attr.qp_state == IBV_QPS_ERR)
			vs_adapter.flush_receives(qp);
	}
	DL_FOREACH(lists[VS_CQ], direct)
		if (direct->watched)
			vs_notify_if_armed(VS_RECORD(cq, direct));
}

/* libmlx5 clears the records of its own QPs. Those of a command's QP are the program's to clear. */
static void reset(struct vs_qp *qp)
{
	struct vs_direct_qp *direct = VS_RECORD(qp, qp->direct);

	direct->taken = direct->receives.taken = 0;
	if (direct->direct.memory)
		*direct->sends.doorbell = *direct->receives.ring.doorbell = 0;
}

static void unlist(struct vs_direct *direct)
{
	vs_unsubscribe(direct);
	DL_DELETE(lists[direct->kind], direct);
	if (direct->watched)
		vs_adapter.count_doorbells(-1);
	for (size_t i = 0; i < VS_COUNT(direct->uses); i++)
		if (direct->uses[i])
			direct->uses[i]->users--;
	if (direct->kind == VS_KEY)
		vs_adapter.remove_indirect_key(direct->number);
	if (direct->kind == VS_UMEM) {
		const struct vs_umem *umem = VS_CONTAINER(direct, struct vs_umem, direct);

		vs_adapter.unpin(umem->start, umem->size);
	}
}

void vs_release(struct vs_direct *direct)
{
	unlist(direct);
	free(direct->memory);
	free(direct);
}

/* What was left behind stops working, and its memory is the program's loss. */
static void close_context(struct ibv_context *context)
{
	struct vs_direct *direct, *next;

	for (int kind = 0; kind < VS_KINDS; kind++)
		DL_FOREACH_SAFE(lists[kind], direct, next)
			if (direct->context == context)
				unlist(direct);
}

static const struct vs_driver driver = {
	.poll = poll_doorbells,
	.buffers_of = vs_ring_buffers,
	.take_receive = vs_take_ring_receive,
	.complete = vs_write_cqe,
	.consume = vs_consume_cqe,
	.raise = vs_route_event,
	.reset = reset,
	.release = vs_release,
	.close = close_context,
};

int vs_enter_mlx5(struct ibv_context *context)
{
	if (!vs_adapter.is_mlx5(context->device))
		return errno = EOPNOTSUPP;
	if (!vs_adapter.enter(context))
		return EIO;
	vs_adapter.nic->driver = &driver;
	return 0;
}

void vs_enlist(struct vs_direct *direct, enum vs_kind kind, struct ibv_context *context)
{
	direct->kind = kind;
	direct->context = context;
	while (!direct->number) {
		last_number = (last_number + 1) & VS_24_BITS;
		if (!vs_find(context, kind, last_number))
			direct->number = last_number;
	}
	for (size_t i = 0; i < VS_COUNT(direct->uses); i++)
		if (direct->uses[i])
			direct->uses[i]->users++;
	DL_APPEND(lists[kind], direct);
}

struct vs_direct *vs_find(struct ibv_context *context, enum vs_kind kind, uint32_t number)
{
	struct vs_direct *direct = lists[kind];

	while (direct && (direct->number != number || direct->context != context))
		direct = direct->next;
	return direct;
}

void vs_watch(struct vs_direct *direct)
{
	if (!direct->watched)
		vs_adapter.count_doorbells(1);
	direct->watched = true;
}
