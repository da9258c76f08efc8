/* Protection domains, memory regions and memory windows. */
#include "interpose/unmap/regions.h"
#include "interpose/unmap/watch.h"
#include "interpose/verbs/calls.h"
#include "interpose/verbs/pinning.h"

#include <errno.h>
#include <string.h>

void vs_adopt_pd(void *record, const void *caller)
{
	struct vs_object *object = record;
	struct ibv_pd *pd = object->handle;

	object->context = pd->context;
	VS_EMIT(pd_alloc, .pd = object->id, .context = vs_get_id(VS_CONTEXT, pd->context, caller),
		.site = vs_stack(caller));
}

static struct ibv_pd *allocated(struct ibv_pd *pd, struct ibv_context *context,
				struct ibv_pd *parent, const void *caller)
{
	if (vs_enter()) {
		struct vs_ev_pd_alloc event = { .context = vs_get_id(VS_CONTEXT, context, caller),
						.parent = vs_known_id(VS_PD, parent),
						.error = vs_object_error(pd),
						.site = vs_stack(caller) };

		event.pd = vs_id(vs_object_add(VS_PD, pd, context));
		vs_emit(VS_EV_pd_alloc, &event.head);
		vs_leave();
	}
	return pd;
}

VS_EXPORT struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	return allocated(VS_REAL(ibv_alloc_pd)(context), context, NULL, VS_CALLER);
}

VS_EXPORT struct ibv_pd *ibv_import_pd(struct ibv_context *context, uint32_t pd_handle)
{
	return allocated(VS_REAL(ibv_import_pd)(context, pd_handle), context, NULL, VS_CALLER);
}

static struct ibv_pd *alloc_parent_domain(struct ibv_context *context,
					  struct ibv_parent_domain_init_attr *attr)
{
	struct ibv_pd *pd = vs_provider_of(context)->alloc_parent_domain(context, attr);

	return allocated(pd, context, attr ? attr->pd : NULL, VS_CALLER);
}

VS_EXPORT int ibv_dealloc_pd(struct ibv_pd *pd)
{
	return vs_destroy(VS_VERB_DEALLOC_PD, VS_PD, pd, VS_REAL(ibv_dealloc_pd), VS_CALLER);
}

VS_EXPORT void ibv_unimport_pd(struct ibv_pd *pd)
{
	vs_destroy(VS_VERB_UNIMPORT_PD, VS_PD, pd, VS_REAL(ibv_unimport_pd), VS_CALLER);
}

void vs_release_mr(void *data)
{
	struct vs_mr *record = data;

	if (record->watched)
		vs_regions_remove(record->addr, record->length);
	record->watched = false;
}

/* An on-demand region follows the mapping, and the other verbs' regions are not host memory. */
static bool pins_memory(const struct vs_ev_mr_reg *event)
{
	return (event->verb == VS_VERB_REG_MR || event->verb == VS_VERB_REREG_MR) &&
	       !(event->access & IBV_ACCESS_ON_DEMAND) && event->length;
}

static void remember(struct vs_mr *record, const struct vs_ev_mr_reg *event)
{
	int held = vs_objects_hold();

	vs_release_mr(record);
	record->addr = event->addr;
	record->length = event->length;
	record->iova = event->iova;
	record->access = event->access;
	record->watched = pins_memory(event) && vs_regions_add(event->addr, event->length);
	vs_objects_release(held);
	if (pins_memory(event)) {
		vs_watch_unmapping();
		vs_learn_fork_safety();
	}
}

static void emit_region(struct vs_ev_mr_reg *event, struct vs_mr *record, const struct ibv_mr *mr,
			const void *caller)
{
	event->mr = vs_id(record);
	event->site = vs_stack(caller);
	if (event->error)
		vs_describe_limits(event);
	if (mr && !event->error) {
		event->lkey = mr->lkey;
		event->rkey = mr->rkey;
	}
	vs_emit(VS_EV_mr_reg, &event->head);
	if (record && !event->error)
		remember(record, event);
}

struct ibv_mr *vs_registered(struct ibv_mr *mr, struct ibv_pd *pd, struct vs_ev_mr_reg *event,
			     const void *caller)
{
	if (vs_wrapping || !vs_enter())
		return mr;
	event->error = vs_object_error(mr);
	event->pd = vs_get_id(VS_PD, pd, caller);
	if (mr && !event->length)
		event->length = mr->length;
	emit_region(event, mr ? vs_object_add(VS_MR, mr, pd->context) : NULL, mr, caller);
	vs_leave();
	return mr;
}

#define REGION(by, start, size, address, rights) \
	(&(struct vs_ev_mr_reg){ .verb = VS_VERB_##by, \
				 .addr = (uintptr_t)(start), \
				 .length = (size), \
				 .iova = (uintptr_t)(address), \
				 .access = (uint32_t)(rights) })

VS_EXPORT struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	struct ibv_mr *mr = VS_WRAPPING(VS_REAL(ibv_reg_mr)(pd, addr, length, access));

	return vs_registered(mr, pd, REGION(REG_MR, addr, length, addr, access), VS_CALLER);
}

VS_EXPORT struct ibv_mr *ibv_reg_mr_iova(struct ibv_pd *pd, void *addr, size_t length,
					 uint64_t iova, int access)
{
	struct ibv_mr *mr = VS_WRAPPING(VS_REAL(ibv_reg_mr_iova)(pd, addr, length, iova, access));

	return vs_registered(mr, pd, REGION(REG_MR, addr, length, iova, access), VS_CALLER);
}

VS_EXPORT struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length,
					  uint64_t iova, unsigned int access)
{
	struct ibv_mr *mr = VS_WRAPPING(VS_REAL(ibv_reg_mr_iova2)(pd, addr, length, iova, access));

	return vs_registered(mr, pd, REGION(REG_MR, addr, length, iova, access), VS_CALLER);
}

VS_EXPORT struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
					   uint64_t iova, int fd, int access)
{
	struct ibv_mr *mr = VS_REAL(ibv_reg_dmabuf_mr)(pd, offset, length, iova, fd, access);

	return vs_registered(mr, pd, REGION(REG_DMABUF_MR, offset, length, iova, access),
			     VS_CALLER);
}

/* How struct ibv_mr_init_attr begins, in every library that has it. */
struct region_attr {
	size_t length;
	int access;
	uint64_t comp_mask, iova;
	void *addr;
	int fd;
	uint64_t fd_offset;
};

/* As the older verb that does the same, so that the trace tells host memory from a DMA-buf. */
static struct vs_ev_mr_reg describe_region(const struct ibv_mr_init_attr *given)
{
	enum { HAS_IOVA = 1 << 0, HAS_ADDR = 1 << 1, HAS_FD = 1 << 2, HAS_FD_OFFSET = 1 << 3 };
	struct region_attr attr = { 0 };
	uint64_t addr, iova;

	if (given)
		memcpy(&attr, given, sizeof(attr));
	addr = attr.comp_mask & HAS_ADDR ? (uintptr_t)attr.addr : 0;
	iova = attr.comp_mask & HAS_IOVA ? attr.iova : addr;
	if (attr.comp_mask & HAS_FD)
		return *REGION(REG_DMABUF_MR, attr.comp_mask & HAS_FD_OFFSET ? attr.fd_offset : 0,
			       attr.length, iova, attr.access);
	return *REGION(REG_MR, addr, attr.length, iova, attr.access);
}

VS_EXPORT struct ibv_mr *ibv_reg_mr_ex(struct ibv_pd *pd, struct ibv_mr_init_attr *mr_init_attr)
{
	/* First, since the library may write to the attributes. */
	struct vs_ev_mr_reg event = describe_region(mr_init_attr);
	struct ibv_mr *mr = VS_WRAPPING(VS_REAL(ibv_reg_mr_ex)(pd, mr_init_attr));

	return vs_registered(mr, pd, &event, VS_CALLER);
}

VS_EXPORT struct ibv_mr *ibv_reg_buf_mr(struct ibv_pd *pd, struct ibv_buf *buf, void *addr,
					size_t length, int access)
{
	struct ibv_mr *mr = VS_WRAPPING(VS_REAL(ibv_reg_buf_mr)(pd, buf, addr, length, access));

	return vs_registered(mr, pd, REGION(REG_MR, addr, length, addr, access), VS_CALLER);
}

VS_EXPORT struct ibv_mr *ibv_import_mr(struct ibv_pd *pd, uint32_t mr_handle)
{
	return vs_registered(VS_REAL(ibv_import_mr)(pd, mr_handle), pd,
			     REGION(IMPORT_MR, 0, 0, 0, 0), VS_CALLER);
}

static struct ibv_mr *alloc_null_mr(struct ibv_pd *pd)
{
	return vs_registered(vs_provider_of(pd->context)->alloc_null_mr(pd), pd,
			     REGION(ALLOC_NULL_MR, 0, 0, 0, 0), VS_CALLER);
}

static struct ibv_mr *reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset,
				size_t length, unsigned int access)
{
	struct ibv_mr *mr = vs_provider_of(pd->context)->reg_dm_mr(pd, dm, offset, length, access);

	return vs_registered(mr, pd, REGION(REG_DM_MR, offset, length, 0, access), VS_CALLER);
}

/* The event describes the whole region as it now is, or would have been. */
VS_EXPORT int ibv_rereg_mr(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr,
			   size_t length, int access)
{
	int result = VS_REAL(ibv_rereg_mr)(mr, flags, pd, addr, length, access);
	struct vs_ev_mr_reg *event = REGION(REREG_MR, addr, length, addr, access);
	struct vs_mr *record;

	if (!vs_enter())
		return result;
	record = vs_object_get(VS_MR, mr, VS_CALLER);
	event->error = result ? vs_object_error(NULL) : 0;
	event->pd = vs_known_id(VS_PD, flags & IBV_REREG_MR_CHANGE_PD ? pd : mr->pd);
	if (record && !(flags & IBV_REREG_MR_CHANGE_TRANSLATION)) {
		event->addr = record->addr;
		event->length = record->length;
		event->iova = record->iova;
	}
	if (record && !(flags & IBV_REREG_MR_CHANGE_ACCESS))
		event->access = record->access;
	emit_region(event, record, mr, VS_CALLER);
	vs_leave();
	return result;
}

static int advise_mr(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags,
		     struct ibv_sge *list, uint32_t count)
{
	int result = vs_provider_of(pd->context)->advise_mr(pd, advice, flags, list, count);

	vs_record_call(VS_VERB_ADVISE_MR, VS_PD, pd, advice, result, VS_CALLER);
	return result;
}

VS_EXPORT int ibv_dereg_mr(struct ibv_mr *mr)
{
	return vs_destroy(VS_VERB_DEREG_MR, VS_MR, mr, VS_REAL(ibv_dereg_mr), VS_CALLER);
}

VS_EXPORT void ibv_unimport_mr(struct ibv_mr *mr)
{
	vs_destroy(VS_VERB_UNIMPORT_MR, VS_MR, mr, VS_REAL(ibv_unimport_mr), VS_CALLER);
}

static struct ibv_mw *alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	struct ibv_mw *mw = vs_provider_of(pd->context)->context.ops.alloc_mw(pd, type);

	if (vs_enter()) {
		VS_EMIT(mw_alloc, .mw = vs_id(vs_object_add(VS_MW, mw, pd->context)),
			.pd = vs_get_id(VS_PD, pd, VS_CALLER), .type = type,
			.rkey = mw ? mw->rkey : 0, .error = vs_object_error(mw),
			.site = vs_stack(VS_CALLER));
		vs_leave();
	}
	return mw;
}

static int dealloc_mw(struct ibv_mw *mw)
{
	return vs_destroy(VS_VERB_DEALLOC_MW, VS_MW, mw,
			  vs_provider_of(mw->context)->context.ops.dealloc_mw, VS_CALLER);
}

void vs_patch_memory(struct ibv_context *context, struct vs_context *record)
{
	VS_PATCH_OP(alloc_mw);
	VS_PATCH_OP(dealloc_mw);
	VS_PATCH_EXTENDED(alloc_parent_domain);
	VS_PATCH_EXTENDED(alloc_null_mr);
	VS_PATCH_EXTENDED(reg_dm_mr);
	VS_PATCH_EXTENDED(advise_mr);
}
