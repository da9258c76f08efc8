/* Contexts: their devices, ports and GIDs, their asynchronous events, and patching their tables. */
#include "interpose/verbs/calls.h"

#include <arpa/inet.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>

/* Without the call for the whole table, each entry costs a read of sysfs. */
#define MAX_GIDS_ONE_BY_ONE 64

/* Returns the length of the port's GID table. */
static int emit_port(const struct vs_context *record, uint8_t port)
{
	struct ibv_context *context = record->object.handle;
	struct verbs_context *extended = verbs_get_ctx_op(context, query_port);
	struct ibv_port_attr attr = { 0 };

	if (extended ? extended->query_port(context, port, &attr, sizeof(attr))
		     : VS_REAL(ibv_query_port)(context, port, (void *)&attr))
		return 0;
	VS_EMIT(port, .context = vs_id(record), .port = port, .state = attr.state,
		.link_layer = attr.link_layer, .lid = attr.lid, .lmc = attr.lmc,
		.active_mtu = vs_mtu_bytes(attr.active_mtu), .max_msg_sz = attr.max_msg_sz);
	return attr.gid_tbl_len;
}

static void emit_gid(const struct vs_context *record, const struct ibv_gid_entry *entry,
		     enum vs_gid_type type)
{
	char text[INET6_ADDRSTRLEN];

	/* An unused entry may still have the subnet's prefix. */
	if (entry->gid.global.interface_id)
		VS_EMIT(gid, .context = vs_id(record), .port = entry->port_num,
			.index = entry->gid_index, .type = type,
			.gid = inet_ntop(AF_INET6, entry->gid.raw, text, sizeof(text)));
}

static bool emit_gid_table(const struct vs_context *record, size_t room)
{
	static const enum vs_gid_type types[] = { [IBV_GID_TYPE_IB] = VS_GID_IB,
						  [IBV_GID_TYPE_ROCE_V1] = VS_GID_ROCE_V1,
						  [IBV_GID_TYPE_ROCE_V2] = VS_GID_ROCE_V2 };
	struct ibv_gid_entry *entries = calloc(room, sizeof(*entries));
	ssize_t count = entries ? VS_REAL(_ibv_query_gid_table)(record->object.handle, entries,
								room, 0, sizeof(*entries))
				: -1;

	for (ssize_t i = 0; i < count; i++)
		emit_gid(record, &entries[i],
			 entries[i].gid_type < VS_COUNT(types) ? types[entries[i].gid_type]
							       : VS_GID_UNKNOWN);
	free(entries);
	return count >= 0;
}

static void emit_ports_and_gids(const struct vs_context *record)
{
	size_t gids = 0;

	for (unsigned port = 1; port <= record->ports; port++)
		gids += (size_t)emit_port(record, port);
	if (!gids || emit_gid_table(record, gids))
		return;
	for (unsigned port = 1; port <= record->ports; port++) {
		struct ibv_gid_entry entry = { .port_num = port };

		for (; entry.gid_index < MIN(gids, MAX_GIDS_ONE_BY_ONE); entry.gid_index++)
			if (!VS_REAL(ibv_query_gid)(record->object.handle, port,
						    (int)entry.gid_index, &entry.gid))
				emit_gid(record, &entry, VS_GID_UNKNOWN);
	}
}

void vs_capture_ports(void *record)
{
	for (unsigned port = 1; port <= ((struct vs_context *)record)->ports; port++)
		emit_port(record, port);
}

void vs_report_ports(const struct ibv_context *context)
{
	int held = vs_objects_hold();
	struct vs_context *record = vs_object_find(VS_CONTEXT, context);

	if (record)
		vs_capture_ports(record);
	vs_objects_release(held);
}

void vs_name_gids(struct ibv_context *context, const struct ibv_ah_attr *address, uint8_t port,
		  struct vs_gid_texts *gids)
{
	union ibv_gid source;
	int held;

	*gids->source = *gids->destination = '\0';
	if (!address->is_global)
		return;
	inet_ntop(AF_INET6, address->grh.dgid.raw, gids->destination, sizeof(gids->destination));
	held = vs_objects_hold();
	if (!VS_REAL(ibv_query_gid)(context, address->port_num ?: port, address->grh.sgid_index,
				    &source))
		inet_ntop(AF_INET6, source.raw, gids->source, sizeof(gids->source));
	vs_objects_release(held);
}

static struct ibv_xrcd *open_xrcd(struct ibv_context *context, struct ibv_xrcd_init_attr *attr)
{
	struct ibv_xrcd *xrcd = vs_provider_of(context)->open_xrcd(context, attr);

	vs_record_call(VS_VERB_OPEN_XRCD, VS_CONTEXT, context, 0, xrcd ? 0 : -1, VS_CALLER);
	return xrcd;
}

static struct ibv_wq *create_wq(struct ibv_context *context, struct ibv_wq_init_attr *attr)
{
	struct ibv_wq *wq = vs_provider_of(context)->create_wq(context, attr);

	vs_record_call(VS_VERB_CREATE_WQ, VS_CONTEXT, context, wq ? wq->wq_num : 0, wq ? 0 : -1,
		       VS_CALLER);
	return wq;
}

static void patch(struct ibv_context *context, struct vs_context *record)
{
	VS_PATCH_EXTENDED(open_xrcd);
	VS_PATCH_EXTENDED(create_wq);
	vs_patch_memory(context, record);
	vs_patch_cqs(context, record);
	vs_patch_polls(context, record);
	vs_patch_srqs(context, record);
	vs_patch_qps(context, record);
	vs_patch_posts(context, record);
}

/* Of the call that is opening a device. */
static VS_THREAD_LOCAL enum vs_interface opening_via;

void vs_adopt_context(void *data, const void *caller)
{
	struct vs_context *record = data;
	struct ibv_context *context = record->object.handle;
	struct ibv_device_attr attr = { 0 };

	VS_REAL(ibv_query_device)(context, &attr);
	attr.fw_ver[sizeof(attr.fw_ver) - 1] = '\0';
	record->ports = attr.phys_port_cnt;
	vs_has_a_device = true;
	VS_EMIT(device_open, .context = vs_id(record), .device = context->device->name,
		.guid = be64toh(attr.node_guid), .transport = context->device->transport_type,
		.vendor = attr.vendor_id, .part = attr.vendor_part_id, .firmware = attr.fw_ver,
		.ports = attr.phys_port_cnt, .max_qp = attr.max_qp, .max_qp_wr = attr.max_qp_wr,
		.max_sge = attr.max_sge, .max_cq = attr.max_cq, .max_cqe = attr.max_cqe,
		.max_mr = attr.max_mr, .max_mr_size = attr.max_mr_size, .max_pd = attr.max_pd,
		.max_srq = attr.max_srq, .max_srq_wr = attr.max_srq_wr,
		.max_srq_sge = attr.max_srq_sge, .max_qp_rd_atom = attr.max_qp_rd_atom,
		.max_qp_init_rd_atom = attr.max_qp_init_rd_atom, .via = opening_via,
		.site = vs_stack(caller));
	emit_ports_and_gids(record);
	/* Once only: another tool may have put its own hooks on top of ours since. */
	if (!record->object.context)
		patch(context, record);
	record->object.context = context;
}

struct ibv_context *vs_opened(struct ibv_context *context, const struct ibv_device *device,
			      enum vs_interface via, const void *caller)
{
	if (vs_wrapping || !vs_enter())
		return context;
	/* A record may be left of a context that was closed unseen, or is just being closed. */
	if (context && !vs_is_own((const void *)context->ops.poll_cq))
		vs_change_end(vs_change_begin(vs_object_find(VS_CONTEXT, context)), true);
	opening_via = via;
	if (context)
		vs_object_get(VS_CONTEXT, context, caller);
	else
		VS_EMIT(device_open, .device = device ? device->name : NULL, .via = via,
			.error = vs_object_error(NULL), .site = vs_stack(caller));
	opening_via = VS_VIA_VERBS;
	vs_leave();
	return context;
}

VS_EXPORT struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	return vs_opened(VS_REAL(ibv_open_device)(device), device, VS_VIA_VERBS, VS_CALLER);
}

VS_EXPORT struct ibv_context *ibv_import_device(int cmd_fd)
{
	return vs_opened(VS_REAL(ibv_import_device)(cmd_fd), NULL, VS_VIA_VERBS, VS_CALLER);
}

VS_EXPORT int ibv_close_device(struct ibv_context *context)
{
	return vs_destroy(VS_VERB_CLOSE_DEVICE, VS_CONTEXT, context, VS_REAL(ibv_close_device),
			  VS_CALLER);
}

VS_EXPORT int ibv_fork_init(void)
{
	int result = VS_REAL(ibv_fork_init)();

	vs_record_call(VS_VERB_FORK_INIT, VS_CONTEXT, NULL, 0, result, VS_CALLER);
	return result;
}

struct subject {
	uint32_t object;
	uint8_t port;
};

static struct subject subject_of(const struct ibv_async_event *event, const void *caller)
{
	switch (event->event_type) {
	case IBV_EVENT_CQ_ERR:
		return (struct subject){ .object = vs_get_id(VS_CQ, event->element.cq, caller) };
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
	case IBV_EVENT_COMM_EST:
	case IBV_EVENT_SQ_DRAINED:
	case IBV_EVENT_PATH_MIG:
	case IBV_EVENT_PATH_MIG_ERR:
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		return (struct subject){ .object = vs_get_id(VS_QP, event->element.qp, caller) };
	case IBV_EVENT_SRQ_ERR:
	case IBV_EVENT_SRQ_LIMIT_REACHED:
		return (struct subject){ .object = vs_get_id(VS_SRQ, event->element.srq, caller) };
	case IBV_EVENT_PORT_ACTIVE:
	case IBV_EVENT_PORT_ERR:
	case IBV_EVENT_LID_CHANGE:
	case IBV_EVENT_PKEY_CHANGE:
	case IBV_EVENT_SM_CHANGE:
	case IBV_EVENT_CLIENT_REREGISTER:
	case IBV_EVENT_GID_CHANGE:
		return (struct subject){ .port = (uint8_t)event->element.port_num };
	default:
		return (struct subject){ 0 };
	}
}

static void record_async_event(struct ibv_context *context, const struct ibv_async_event *event,
			       const void *caller)
{
	struct vs_context *record = vs_object_get(VS_CONTEXT, context, caller);
	struct subject subject = subject_of(event, caller);
	int held;

	VS_EMIT(async_event, .context = vs_id(record), .type = event->event_type,
		.object = subject.object, .port = subject.port, .site = vs_stack(caller));
	if (!record || !subject.port)
		return;
	held = vs_objects_hold();
	if (event->event_type == IBV_EVENT_GID_CHANGE)
		emit_ports_and_gids(record);
	else
		emit_port(record, subject.port);
	vs_objects_release(held);
}

VS_EXPORT int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	VS_WAIT_SCOPE struct vs_wait wait = { 0 };
	int result;

	if (vs_enter()) {
		if (vs_fd_blocks(context->async_fd))
			vs_wait_begin(&wait, VS_VERB_GET_ASYNC_EVENT,
				      vs_get_id(VS_CONTEXT, context, VS_CALLER), false, VS_CALLER);
		vs_leave();
	}
	result = VS_REAL(ibv_get_async_event)(context, event);
	vs_wait_end(&wait);
	if (result) {
		vs_read_failed(VS_VERB_GET_ASYNC_EVENT, VS_CONTEXT, context, VS_CALLER);
	} else if (vs_enter()) {
		record_async_event(context, event, VS_CALLER);
		vs_leave();
	}
	return result;
}

VS_EXPORT void ibv_ack_async_event(struct ibv_async_event *event)
{
	if (vs_enter()) {
		struct subject subject = subject_of(event, VS_CALLER);

		VS_EMIT(async_ack, .type = event->event_type, .object = subject.object,
			.port = subject.port, .site = vs_stack(VS_CALLER));
		vs_leave();
	}
	VS_REAL(ibv_ack_async_event)(event);
}
