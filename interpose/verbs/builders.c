/*
 * The ibv_wr_* builders. Nothing is posted until ibv_wr_complete, so their requests are staged as
 * the list that would have done the same. The provider lets one thread at a time build on a QP.
 */
#include "interpose/verbs/builders.h"

#include "interpose/verbs/posts.h"

#include <stdlib.h>

struct staged {
	struct ibv_send_wr wr;
	size_t first_sge;
	uint32_t site;
	bool has_data;
};

struct vs_builders {
	struct ibv_qp_ex real;
	atomic_bool patched;
	struct staged *requests;
	struct ibv_sge *sges;
	size_t count, room, sge_count, sge_room;
};

static struct vs_builders *builders_of(const struct ibv_qp_ex *qp)
{
	return ((struct vs_qp *)vs_object_find(VS_QP, qp))->builders;
}

static bool make_room(void *array, size_t *room, size_t needed, size_t size)
{
	void **at = array, *grown;

	if (needed <= *room)
		return true;
	grown = reallocarray(*at, 2 * needed, size);
	if (!grown)
		return false;
	*at = grown;
	*room = 2 * needed;
	return true;
}

/* Returns the provider's functions, for the caller to go on with. So do the other stage_*(). */
static const struct ibv_qp_ex *stage(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr,
				     const void *caller)
{
	struct vs_builders *all = builders_of(qp);

	if (!vs_enter())
		return &all->real;
	if (make_room(&all->requests, &all->room, all->count + 1, sizeof(*all->requests))) {
		struct staged *request = &all->requests[all->count++];

		*request = (struct staged){ .wr = *wr, .site = vs_traffic_site(caller) };
		request->wr.wr_id = qp->wr_id;
		/* The setter decides that. */
		request->wr.send_flags = qp->wr_flags & ~(unsigned)IBV_SEND_INLINE;
	}
	vs_leave();
	return &all->real;
}

#define STAGE(op, ...) \
	stage(qp, &(struct ibv_send_wr){ .opcode = IBV_WR_##op, __VA_ARGS__ }, VS_CALLER)

/* Takes SGEs, or else buffers of inline data. */
static const struct ibv_qp_ex *stage_data(struct ibv_qp_ex *qp, size_t count,
					  const struct ibv_sge *sges,
					  const struct ibv_data_buf *buffers)
{
	struct vs_builders *all = builders_of(qp);
	struct staged *request = all->count ? &all->requests[all->count - 1] : NULL;
	size_t kept = count <= VS_MAX_SGES && (sges || buffers) ? count : 0;

	/* More data belongs to a request that a vendor's own builder began. */
	if (!request || request->has_data || !vs_enter())
		return &all->real;
	if (make_room(&all->sges, &all->sge_room, all->sge_count + kept, sizeof(*all->sges))) {
		request->has_data = true;
		request->first_sge = all->sge_count;
		request->wr.num_sge = (int)(count > VS_MAX_SGES ? VS_MAX_SGES + 1 : kept);
		request->wr.send_flags |= buffers ? IBV_SEND_INLINE : 0;
		for (size_t i = 0; i < kept; i++)
			all->sges[all->sge_count++] =
				sges ? sges[i]
				     : (struct ibv_sge){ .addr = (uintptr_t)buffers[i].addr,
							 .length = (uint32_t)buffers[i].length };
	}
	vs_leave();
	return &all->real;
}

static void wr_atomic_cmp_swp(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr, uint64_t compare,
			      uint64_t swap)
{
	STAGE(ATOMIC_CMP_AND_SWP, .wr.atomic = { .remote_addr = addr, .rkey = rkey })
		->wr_atomic_cmp_swp(qp, rkey, addr, compare, swap);
}

static void wr_atomic_fetch_add(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr, uint64_t add)
{
	STAGE(ATOMIC_FETCH_AND_ADD, .wr.atomic = { .remote_addr = addr, .rkey = rkey })
		->wr_atomic_fetch_add(qp, rkey, addr, add);
}

static void wr_atomic_write(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr, const void *value)
{
	STAGE(ATOMIC_WRITE, .wr.rdma = { addr, rkey })->wr_atomic_write(qp, rkey, addr, value);
}

static void wr_bind_mw(struct ibv_qp_ex *qp, struct ibv_mw *mw, uint32_t rkey,
		       const struct ibv_mw_bind_info *info)
{
	STAGE(BIND_MW, .bind_mw = { mw, rkey, *info })->wr_bind_mw(qp, mw, rkey, info);
}

static void wr_local_inv(struct ibv_qp_ex *qp, uint32_t rkey)
{
	STAGE(LOCAL_INV, .invalidate_rkey = rkey)->wr_local_inv(qp, rkey);
}

static void wr_rdma_read(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr)
{
	STAGE(RDMA_READ, .wr.rdma = { addr, rkey })->wr_rdma_read(qp, rkey, addr);
}

static void wr_rdma_write(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr)
{
	STAGE(RDMA_WRITE, .wr.rdma = { addr, rkey })->wr_rdma_write(qp, rkey, addr);
}

static void wr_rdma_write_imm(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr, __be32 immediate)
{
	STAGE(RDMA_WRITE_WITH_IMM, .wr.rdma = { addr, rkey })
		->wr_rdma_write_imm(qp, rkey, addr, immediate);
}

static void wr_send(struct ibv_qp_ex *qp)
{
	STAGE(SEND, .num_sge = 0)->wr_send(qp);
}

static void wr_send_imm(struct ibv_qp_ex *qp, __be32 immediate)
{
	STAGE(SEND_WITH_IMM, .num_sge = 0)->wr_send_imm(qp, immediate);
}

static void wr_send_inv(struct ibv_qp_ex *qp, uint32_t rkey)
{
	STAGE(SEND_WITH_INV, .invalidate_rkey = rkey)->wr_send_inv(qp, rkey);
}

static void wr_send_tso(struct ibv_qp_ex *qp, void *header, uint16_t size, uint16_t mss)
{
	STAGE(TSO, .num_sge = 0)->wr_send_tso(qp, header, size, mss);
}

static void wr_set_ud_addr(struct ibv_qp_ex *qp, struct ibv_ah *ah, uint32_t qpn, uint32_t qkey)
{
	struct vs_builders *all = builders_of(qp);

	/* On other types, the address would overwrite the target of a write. */
	if (all->count && qp->qp_base.qp_type == IBV_QPT_UD) {
		struct ibv_send_wr *wr = &all->requests[all->count - 1].wr;

		wr->wr.ud.ah = ah;
		wr->wr.ud.remote_qpn = qpn;
		wr->wr.ud.remote_qkey = qkey;
	}
	all->real.wr_set_ud_addr(qp, ah, qpn, qkey);
}

static void wr_set_inline_data(struct ibv_qp_ex *qp, void *addr, size_t length)
{
	stage_data(qp, 1, NULL, &(struct ibv_data_buf){ addr, length })
		->wr_set_inline_data(qp, addr, length);
}

static void wr_set_inline_data_list(struct ibv_qp_ex *qp, size_t count,
				    const struct ibv_data_buf *buffers)
{
	stage_data(qp, count, NULL, buffers)->wr_set_inline_data_list(qp, count, buffers);
}

static void wr_set_sge(struct ibv_qp_ex *qp, uint32_t lkey, uint64_t addr, uint32_t length)
{
	stage_data(qp, 1, &(struct ibv_sge){ addr, length, lkey }, NULL)
		->wr_set_sge(qp, lkey, addr, length);
}

static void wr_set_sge_list(struct ibv_qp_ex *qp, size_t count, const struct ibv_sge *sges)
{
	stage_data(qp, count, sges, NULL)->wr_set_sge_list(qp, count, sges);
}

/* What an aborted batch left is dropped here, once the provider has let this thread in. */
static void wr_start(struct ibv_qp_ex *qp)
{
	struct vs_qp *record = vs_object_find(VS_QP, qp);

	record->builders->real.wr_start(qp);
	record->builders->count = record->builders->sge_count = 0;
	vs_repatch_builders(record);
}

static struct vs_posts record_batch(struct ibv_qp_ex *qp, uint64_t *bytes, const void *caller)
{
	struct vs_qp *record = vs_object_get(VS_QP, qp, caller);
	struct vs_builders *all = record->builders;
	struct vs_posts posts = vs_number_posts(record, &record->sends, (uint32_t)all->count);

	/* Neighbours from one line go together. */
	for (uint32_t i = 0, first = 0; i < posts.count; i++) {
		struct staged *request = &all->requests[i];
		bool is_last = i + 1 == posts.count || request[1].site != request->site;

		request->wr.sg_list = all->sges ? all->sges + request->first_sge : NULL;
		request->wr.next = is_last ? NULL : &request[1].wr;
		*bytes += vs_bytes_of_sends(&request->wr, 0, 1);
		if (!is_last)
			continue;
		vs_emit_sends(&qp->qp_base,
			      (struct vs_posts){ posts.queue, posts.first + first, i + 1 - first },
			      &all->requests[first].wr, request->site);
		first = i + 1;
	}
	all->count = 0;
	return posts;
}

static int wr_complete(struct ibv_qp_ex *qp)
{
	uint64_t bytes = 0;
	struct vs_posts posts = { 0 };
	int result;

	if (vs_enter()) {
		posts = record_batch(qp, &bytes, VS_CALLER);
		vs_leave();
	}
	result = builders_of(qp)->real.wr_complete(qp);
	if (result)
		vs_posts_refused(VS_VERB_WR_COMPLETE, posts, 0, result, bytes, VS_CALLER);
	return result;
}

#define PATCH(name) VS_PATCH(qp->name, record->builders->real.name, name)

/* mlx5 replaces wr_complete when the QP changes state. Another tool's hook must stay on top. */
void vs_repatch_builders(struct vs_qp *record)
{
	struct ibv_qp_ex *qp = record->object.handle;

	if (record->builders && record->builders->patched && qp->wr_complete != wr_complete &&
	    vs_same_library((const void *)qp->wr_complete,
			    (const void *)record->builders->real.wr_start))
		PATCH(wr_complete);
}

void vs_expect_builders(struct vs_qp *record)
{
	if (!record->builders)
		record->builders = calloc(1, sizeof(*record->builders));
}

static void patch(struct ibv_qp_ex *qp, struct vs_qp *record, uint64_t send_ops)
{
	PATCH(wr_atomic_cmp_swp);
	PATCH(wr_atomic_fetch_add);
	PATCH(wr_bind_mw);
	PATCH(wr_local_inv);
	PATCH(wr_rdma_read);
	PATCH(wr_rdma_write);
	PATCH(wr_rdma_write_imm);
	PATCH(wr_send);
	PATCH(wr_send_imm);
	PATCH(wr_send_inv);
	PATCH(wr_send_tso);
	PATCH(wr_set_ud_addr);
	PATCH(wr_set_inline_data);
	PATCH(wr_set_inline_data_list);
	PATCH(wr_set_sge);
	PATCH(wr_set_sge_list);
	PATCH(wr_start);
	PATCH(wr_complete);
	/* The struct has no size field, and that of an older library ends before this slot. */
	if (send_ops & IBV_QP_EX_WITH_ATOMIC_WRITE)
		PATCH(wr_atomic_write);
}

/* Some programs ask before each batch, and from several threads. */
void vs_patch_builders(struct ibv_qp *plain, struct vs_qp *record, uint64_t send_ops)
{
	struct ibv_qp_ex *qp;
	int held;

	if (!record->builders || record->builders->patched)
		return;
	qp = VS_REAL(ibv_qp_to_qp_ex)(plain);
	if (!qp)
		return;
	held = vs_objects_hold();
	if (!record->builders->patched)
		patch(qp, record, send_ops);
	record->builders->patched = true;
	vs_objects_release(held);
}

void vs_release_qp(void *data)
{
	struct vs_qp *record = data;

	if (!record->builders)
		return;
	free(record->builders->requests);
	free(record->builders->sges);
	free(record->builders);
	record->builders = NULL;
}
