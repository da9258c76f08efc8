#include "interpose/libfabric/endpoints.h"

#include "interpose/libfabric/connections.h"
#include "interpose/libfabric/posts.h"

#include <rdma/fi_cm.h>

/* Bits that not every version has. */
#define TAGGED_DIRECTED_RECV (1ULL << 45)
#define BUFFERED_RECV (1ULL << 51)

#define REAL(endpoint) VS_FI_REAL(endpoint, VS_OPS_TABLE, fi_ops_ep)

static uint32_t queue_of(const struct vs_fi_side *side)
{
	return side->cq ? side->cq->queue.polls.id : 0;
}

void vs_fi_emit_endpoint(const struct vs_fi_endpoint *endpoint, uint64_t address, uint32_t site)
{
	VS_EMIT(fi_endpoint, .endpoint = endpoint->id, .address = address,
		.transport = endpoint->domain->space.provider,
		.send_queue = queue_of(&endpoint->sides[0]),
		.recv_queue = queue_of(&endpoint->sides[1]),
		.is_library = endpoint->object.is_library,
		.is_automatic = endpoint->domain->is_automatic, .site = site);
}

bool vs_fi_get_name(const struct vs_fi_endpoint *endpoint, struct vs_fi_address *name)
{
	const struct fi_ops_cm *real = VS_FI_REAL(endpoint, VS_CM_TABLE, fi_ops_cm);
	struct fid *fid = (struct fid *)endpoint->object.handle.address;

	*name = (struct vs_fi_address){ .length = sizeof(name->bytes) };
	return real && real->getname &&
	       !VS_FI_CALL(real->getname(fid, name->bytes, &name->length)) &&
	       name->length <= sizeof(name->bytes);
}

static void claim_address(uint64_t digest, void *data)
{
	const struct vs_fi_endpoint *endpoint = data;

	vs_fi_emit_endpoint(endpoint, vs_fi_context_digest(digest, (uint64_t)endpoint->index), 0);
}

static size_t class_of(const struct vs_fi_object *object)
{
	return ((const struct fid *)object->handle.address)->fclass;
}

struct naming {
	const struct vs_fi_endpoint *scalable;
	struct vs_fi_address name;
};

static void name_context(struct vs_fi_object *object, void *data)
{
	struct vs_fi_endpoint *context = (struct vs_fi_endpoint *)object;
	const struct naming *naming = data;

	if (context->scalable == naming->scalable && class_of(object) == FI_CLASS_RX_CTX)
		vs_fi_each_digest(&context->domain->space, &naming->name, claim_address, context);
}

/*
 * The program need not ask for it: a server's address may be well known. A scalable endpoint may
 * have its own before or after its contexts are enabled.
 */
static void find_address(struct vs_fi_endpoint *endpoint)
{
	struct naming naming = { .scalable = endpoint->scalable ?: endpoint };
	size_t fclass = class_of(&endpoint->object);

	if (endpoint->peer || fclass == FI_CLASS_TX_CTX || fclass == FI_CLASS_SRX_CTX ||
	    !vs_fi_get_name(naming.scalable, &naming.name))
		return;
	endpoint->domain->space.length = naming.name.length;
	if (fclass == FI_CLASS_SEP)
		vs_fi_each_object(&vs_fi_endpoint_class, name_context, &naming);
	else
		vs_fi_each_digest(&endpoint->domain->space, &naming.name, claim_address, endpoint);
}

static struct vs_fi_endpoint *new_endpoint(struct fid *fid, struct vs_fi_domain *domain)
{
	struct vs_fi_endpoint *endpoint =
		vs_fi_new_record(&vs_fi_endpoint_class, fid, domain->object.is_library);

	if (!endpoint)
		return NULL;
	memset(&endpoint->base, 0, sizeof(*endpoint) - offsetof(struct vs_fi_endpoint, base));
	endpoint->object.real[VS_CM_TABLE] = NULL;
	endpoint->base = endpoint;
	endpoint->domain = domain;
	return endpoint;
}

static void open_endpoint(struct vs_fi_endpoint *endpoint, const void *caller)
{
	endpoint->id = vs_new_object_number();
	vs_open_queue(&endpoint->polls, VS_LIBFABRIC, endpoint->id, endpoint->object.is_library);
	vs_fi_emit_endpoint(endpoint, 0, vs_stack(caller));
	vs_fi_open(&endpoint->object);
}

static void read_info(struct vs_fi_endpoint *endpoint, const struct fi_info *info)
{
	endpoint->default_flags[0] = info->tx_attr ? info->tx_attr->op_flags : 0;
	endpoint->default_flags[1] = info->rx_attr ? info->rx_attr->op_flags : 0;
	endpoint->directs[0] = info->caps & FI_DIRECTED_RECV;
	endpoint->directs[1] = info->caps & (FI_DIRECTED_RECV | TAGGED_DIRECTED_RECV);
	endpoint->tells_sources = info->caps & FI_SOURCE;
	if (info->ep_attr && info->ep_attr->type == FI_EP_MSG)
		endpoint->peer = vs_new_object_number();
	if (info->mode & BUFFERED_RECV)
		vs_fi_note_partial("buffered receives are not recorded");
}

void vs_fi_add_endpoint(struct fid_ep *fid, const struct fi_info *info, struct vs_fi_domain *domain,
			const void *caller)
{
	struct vs_fi_endpoint *endpoint = new_endpoint(&fid->fid, domain);

	if (!endpoint)
		return;
	if (info)
		read_info(endpoint, info);
	else
		vs_fi_note_partial("the receives of a shared context are not joined to their "
				   "completions");
	open_endpoint(endpoint, caller);
	if (endpoint->peer)
		VS_EMIT(fi_peer, .peer = endpoint->peer, .endpoint = endpoint->id);
}

/* `flags` names the side that they are for. */
static void set_default_flags(struct vs_fi_endpoint *endpoint, uint64_t flags)
{
	endpoint->default_flags[!(flags & FI_TRANSMIT)] = flags & ~(FI_TRANSMIT | FI_RECV);
}

static void add_alias(struct vs_fi_endpoint *original, const struct fi_alias *alias)
{
	struct vs_fi_endpoint *endpoint = new_endpoint(*alias->fid, original->domain);

	if (!endpoint)
		return;
	endpoint->base = original->base;
	endpoint->default_flags[0] = original->default_flags[0];
	endpoint->default_flags[1] = original->default_flags[1];
	set_default_flags(endpoint, alias->flags);
	vs_fi_open(&endpoint->object);
}

static void controlled(struct vs_fi_object *object, int command, void *arg, int result,
		       const void *caller)
{
	struct vs_fi_endpoint *endpoint = (struct vs_fi_endpoint *)object;

	if (command == FI_ENABLE && result)
		vs_fi_emit_error(VS_FI_ENABLE, endpoint->base->id, 0, result, caller);
	else if (command == FI_ENABLE)
		find_address(endpoint->base);
	else if (command == FI_SETOPSFLAG && !result)
		set_default_flags(endpoint, *(const uint64_t *)arg);
	else if (command == FI_ALIAS && !result)
		add_alias(endpoint, arg);
}

static void bind_cq(struct vs_fi_endpoint *endpoint, struct vs_fi_cq *cq, uint64_t flags)
{
	static const uint64_t bits[] = { FI_TRANSMIT, FI_RECV };

	for (size_t i = 0; i < VS_COUNT(bits); i++) {
		if (flags & bits[i]) {
			endpoint->sides[i].cq = cq;
			endpoint->sides[i].is_selective = flags & FI_SELECTIVE_COMPLETION;
		}
	}
	vs_fi_emit_endpoint(endpoint, 0, 0);
}

static void bind_counter(struct vs_fi_endpoint *endpoint, struct vs_fi_counter *counter,
			 uint64_t flags)
{
	static const uint64_t bits[VS_COUNTED_KINDS] = { FI_SEND, FI_RECV, FI_READ, FI_WRITE };

	for (size_t i = 0; i < VS_COUNT(bits); i++)
		if (flags & bits[i])
			endpoint->counters[i] = counter;
	if (flags & (FI_REMOTE_READ | FI_REMOTE_WRITE))
		vs_fi_give_up_counter(counter);
}

static void bound(struct vs_fi_object *object, struct vs_fi_object *other, uint64_t flags)
{
	struct vs_fi_endpoint *endpoint = ((struct vs_fi_endpoint *)object)->base;

	if (other->class == &vs_fi_cq_class)
		bind_cq(endpoint, (struct vs_fi_cq *)other, flags);
	else if (other->class == &vs_fi_counter_class)
		bind_counter(endpoint, (struct vs_fi_counter *)other, flags);
	else if (other->class == &vs_fi_vector_class)
		endpoint->vector = (struct vs_fi_vector *)other;
}

static void closing(struct vs_fi_object *object, const void *caller)
{
	struct vs_fi_endpoint *endpoint = (struct vs_fi_endpoint *)object;

	if (endpoint->base != endpoint)
		return;
	vs_close_queue(&endpoint->polls);
	for (size_t i = 0; i < VS_COUNT(endpoint->sides); i++)
		if (endpoint->sides[i].cq)
			vs_fi_forget_endpoint(&endpoint->sides[i].cq->queue, endpoint->id);
	for (size_t i = 0; i < VS_COUNTED_KINDS; i++)
		if (endpoint->counters[i] &&
		    vs_fi_forget_endpoint(&endpoint->counters[i]->queue, endpoint->id))
			vs_fi_give_up_counter(endpoint->counters[i]);
	VS_EMIT(fi_closed, .object = endpoint->id, .site = vs_stack(caller));
	if (endpoint->peer)
		VS_EMIT(fi_closed, .object = endpoint->peer);
}

/* A CQ tells of a cancelled receive. A counter does not. */
static ssize_t cancel(struct fid *fid, void *context)
{
	struct vs_fi_endpoint *endpoint = vs_fi_record_of(fid);
	struct vs_fi_counter *counter = endpoint->base->counters[VS_RECEIVES];

	if (counter && vs_fi_enter()) {
		vs_fi_give_up_counter(counter);
		vs_leave_messaging();
	}
	return VS_FI_CALL(REAL(endpoint)->cancel(fid, context));
}

/* An option may choose other functions. */
static int set_option(struct fid *fid, int level, int name, const void *value, size_t length)
{
	struct vs_fi_endpoint *endpoint = vs_fi_record_of(fid);
	int result = VS_FI_CALL(REAL(endpoint)->setopt(fid, level, name, value, length));

	if (vs_fi_enter()) {
		vs_fi_follow_swaps(&endpoint->object);
		vs_leave();
	}
	return result;
}

/* Its receives are taken to be for any source, since a source does not say from which context. */
static int made_context(struct vs_fi_endpoint *scalable, int index, const uint64_t *flags,
			struct fid_ep **fid, int result, const void *caller)
{
	struct vs_fi_endpoint *endpoint;

	if (result || !vs_fi_enter())
		return result;
	endpoint = new_endpoint(&(*fid)->fid, scalable->domain);
	if (endpoint) {
		endpoint->scalable = scalable;
		endpoint->index = index;
		endpoint->vector = scalable->vector;
		for (size_t i = 0; i < VS_COUNT(endpoint->sides); i++)
			endpoint->default_flags[i] = flags ? *flags : scalable->default_flags[i];
		open_endpoint(endpoint, caller);
	}
	vs_leave();
	return result;
}

static int open_transmitter(struct fid_ep *fid, int index, struct fi_tx_attr *attr,
			    struct fid_ep **made, void *context)
{
	struct vs_fi_endpoint *scalable = vs_fi_record_of(&fid->fid);
	int result = VS_FI_UNCOVERED(&scalable->object,
				     REAL(scalable)->tx_ctx(fid, index, attr, made, context));

	return made_context(scalable, index, attr ? &attr->op_flags : NULL, made, result,
			    VS_CALLER);
}

static int open_receiver(struct fid_ep *fid, int index, struct fi_rx_attr *attr,
			 struct fid_ep **made, void *context)
{
	struct vs_fi_endpoint *scalable = vs_fi_record_of(&fid->fid);
	int result = VS_FI_UNCOVERED(&scalable->object,
				     REAL(scalable)->rx_ctx(fid, index, attr, made, context));

	return made_context(scalable, index, attr ? &attr->op_flags : NULL, made, result,
			    VS_CALLER);
}

static const struct fi_ops_ep table = {
	.cancel = cancel, .setopt = set_option, .tx_ctx = open_transmitter, .rx_ctx = open_receiver
};
static const struct vs_fi_hooks hooks = VS_FI_HOOKS(table, tx_size_left);
const struct vs_fi_class vs_fi_endpoint_class = {
	.size = sizeof(struct vs_fi_endpoint),
	.hooks = { [VS_OPS_TABLE] = &hooks,
		   [VS_CM_TABLE] = &vs_fi_cm_hooks,
		   [VS_MSG_TABLE] = &vs_fi_msg_hooks,
		   [VS_RMA_TABLE] = &vs_fi_rma_hooks,
		   [VS_TAGGED_TABLE] = &vs_fi_tagged_hooks,
		   [VS_ATOMIC_TABLE] = &vs_fi_atomic_hooks },
	.closing = closing,
	.bound = bound,
	.controlled = controlled,
};
