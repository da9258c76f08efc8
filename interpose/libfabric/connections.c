#include "interpose/libfabric/connections.h"

#include "interpose/libfabric/endpoints.h"

#include <rdma/fi_cm.h>

#define REAL_CM(endpoint) VS_FI_REAL(endpoint, VS_CM_TABLE, fi_ops_cm)
#define REAL_EQ(eq) VS_FI_REAL(eq, VS_OPS_TABLE, fi_ops_eq)

static void pair(struct vs_fi_endpoint *endpoint)
{
	const struct vs_fi_address_space *space = &endpoint->domain->space;
	struct fid_ep *fid = (struct fid_ep *)endpoint->object.handle.address;
	struct vs_fi_address own, far = { .length = sizeof(far.bytes) };
	char text[FI_NAME_MAX];
	uint64_t here, there;

	if (!endpoint->peer || endpoint->is_paired || !vs_fi_get_name(endpoint, &own) ||
	    VS_FI_CALL(REAL_CM(endpoint)->getpeer(fid, far.bytes, &far.length)) ||
	    far.length > sizeof(far.bytes))
		return;
	here = vs_fi_digest(space, own.bytes, own.length);
	there = vs_fi_digest(space, far.bytes, far.length);
	if (!here || !there || atomic_exchange(&endpoint->is_paired, true))
		return;
	vs_fi_address_text(space, far.bytes, far.length, text);
	vs_fi_emit_endpoint(endpoint, vs_mix(vs_mix(0, here), there), 0);
	VS_EMIT(fi_peer, .peer = endpoint->peer, .endpoint = endpoint->id,
		.address = vs_mix(vs_mix(0, there), here), .name = text);
}

/* Either call enables the endpoint, if the program has not. */
static int connect_to(struct fid_ep *fid, const void *address, const void *param, size_t length)
{
	struct vs_fi_endpoint *endpoint = vs_fi_record_of(&fid->fid), *base = endpoint->base;
	int result = VS_FI_CALL(REAL_CM(endpoint)->connect(fid, address, param, length));

	if (!vs_fi_enter())
		return result;
	vs_fi_follow_swaps(&endpoint->object);
	if (result)
		vs_fi_emit_error(VS_FI_CONNECT, base->id, base->peer, result, VS_CALLER);
	vs_leave();
	return result;
}

/* This end may send before it has read that it is connected. */
static int accept_from(struct fid_ep *fid, const void *param, size_t length)
{
	struct vs_fi_endpoint *endpoint = vs_fi_record_of(&fid->fid), *base = endpoint->base;
	int result = VS_FI_CALL(REAL_CM(endpoint)->accept(fid, param, length));

	if (!vs_fi_enter())
		return result;
	vs_fi_follow_swaps(&endpoint->object);
	if (result)
		vs_fi_emit_error(VS_FI_ACCEPT, base->id, base->peer, result, VS_CALLER);
	else
		pair(base);
	vs_leave();
	return result;
}

static int join(struct fid_ep *fid, const void *address, uint64_t flags, struct fid_mc **group,
		void *context)
{
	struct vs_fi_endpoint *endpoint = vs_fi_record_of(&fid->fid);
	int result = VS_FI_CALL(REAL_CM(endpoint)->join(fid, address, flags, group, context));

	if (!result && vs_fi_enter()) {
		vs_fi_note_partial("collectives and multicast groups are not recorded");
		vs_leave();
	}
	return result;
}

static const struct fi_ops_cm cm_table = { .connect = connect_to,
					   .accept = accept_from,
					   .join = join };
const struct vs_fi_hooks vs_fi_cm_hooks = VS_FI_HOOKS(cm_table, shutdown);

static ssize_t was_read(struct vs_fi_queue *eq, enum vs_fi_function function, ssize_t result,
			const uint32_t *event, const struct fi_eq_cm_entry *entry,
			const void *caller)
{
	struct vs_fi_endpoint *endpoint = NULL;

	if (!vs_fi_is_nested && (result == -FI_EAGAIN || result == -FI_ETIMEDOUT))
		vs_count_empty_poll(&eq->polls, function, caller);
	if (result <= 0 || !vs_fi_enter())
		return result;
	if (event && *event == FI_CONNECTED && entry && (size_t)result >= sizeof(fid_t))
		endpoint = vs_fi_find(&vs_fi_endpoint_class, entry->fid);
	if (endpoint)
		pair(endpoint->base);
	vs_fi_note_news(eq);
	vs_leave();
	return result;
}

static ssize_t read_eq(struct fid_eq *fid, uint32_t *event, void *buf, size_t length,
		       uint64_t flags)
{
	struct vs_fi_queue *eq = vs_fi_record_of(&fid->fid);
	ssize_t result = VS_FI_CALL(REAL_EQ(eq)->read(fid, event, buf, length, flags));

	return was_read(eq, VS_FI_EQ_READ, result, event, buf, VS_CALLER);
}

static ssize_t sread(struct fid_eq *fid, uint32_t *event, void *buf, size_t length, int timeout,
		     uint64_t flags)
{
	struct vs_fi_queue *eq = vs_fi_record_of(&fid->fid);
	ssize_t result = VS_FI_SLEEP(eq, VS_FI_EQ_SREAD, timeout,
				     REAL_EQ(eq)->sread(fid, event, buf, length, timeout, flags));

	return was_read(eq, VS_FI_EQ_SREAD, result, event, buf, VS_CALLER);
}

static ssize_t read_error(struct fid_eq *fid, struct fi_eq_err_entry *entry, uint64_t flags)
{
	struct vs_fi_queue *eq = vs_fi_record_of(&fid->fid);
	ssize_t result = VS_FI_CALL(REAL_EQ(eq)->readerr(fid, entry, flags));
	const struct vs_fi_endpoint *endpoint;

	if (result <= 0 || flags & FI_PEEK || !vs_fi_enter())
		return result;
	endpoint = vs_fi_find(&vs_fi_endpoint_class, entry->fid);
	vs_fi_emit_error(VS_FI_EQ_READERR, endpoint ? endpoint->base->id : 0,
			 endpoint ? endpoint->base->peer : 0, entry->err, VS_CALLER);
	vs_end_polls(&eq->polls);
	vs_leave();
	return result;
}

static const struct fi_ops_eq eq_table = { .read = read_eq, .readerr = read_error, .sread = sread };
static const struct vs_fi_hooks eq_hooks = VS_FI_HOOKS(eq_table, strerror);
static const struct vs_fi_class eq_class = { .size = sizeof(struct vs_fi_queue),
					     .hooks[VS_OPS_TABLE] = &eq_hooks,
					     .closing = vs_fi_queue_closing };

void vs_fi_add_eq(struct fid_eq *fid, bool is_library)
{
	struct vs_fi_queue *eq = vs_fi_new_queue(&eq_class, &fid->fid, is_library);

	if (eq)
		vs_fi_open(&eq->object);
}
