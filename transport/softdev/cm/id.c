/* The device as the connection manager holds it, and the life of an id. */
#include "transport/softdev/cm/cm.h"

#include <stdlib.h>

struct vs_cm vs_cm;

static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;

static void forget_parent(void)
{
	vs_cm = (struct vs_cm){ 0 };
	pthread_mutex_init(&starting, NULL);
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_parent);
}

static void open_device(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_device_attr attr;

	if (!devices) {
		errno = ENODEV;
		return;
	}
	vs_cm.context = ibv_open_device(devices[0]);
	ibv_free_device_list(devices);
	if (!vs_cm.context)
		return;
	ibv_query_device(vs_cm.context, &attr);
	vs_cm.pd = ibv_alloc_pd(vs_cm.context);
	vs_soft_manage(&vs_protocol, &vs_cm.port);
}

int vs_start_cm(void)
{
	pthread_mutex_lock(&starting);
	if (!vs_cm.context)
		open_device();
	pthread_mutex_unlock(&starting);
	return vs_cm.context ? 0 : -1;
}

struct ibv_context **rdma_get_devices(int *count)
{
	struct ibv_context **list = vs_start_cm() ? NULL : calloc(2, sizeof(*list));

	if (list)
		list[0] = vs_cm.context;
	if (count)
		*count = list != NULL;
	return list;
}

void rdma_free_devices(struct ibv_context **list)
{
	free(list);
}

struct vs_id *vs_new_id(struct rdma_event_channel *channel, void *context, enum rdma_port_space ps)
{
	struct vs_id *id = calloc(1, sizeof(*id));

	if (!id)
		return NULL;
	id->id = (struct rdma_cm_id){ .channel = channel,
				      .context = context,
				      .ps = ps,
				      .qp_type = ps == RDMA_PS_UDP ? IBV_QPT_UD : IBV_QPT_RC };
	id->serial = vs_soft_serial();
	id->mine = (struct vs_terms){ .psn = id->serial * 2654435761U & VS_24_BITS,
				      .mtu = vs_cm.port.mtu,
				      .timeout = VS_ACK_TIMEOUT };
	HASH_ADD(hh, vs_cm.ids, serial, sizeof(id->serial), id);
	return id;
}

void vs_attach_to_device(struct vs_id *id)
{
	id->id.verbs = vs_cm.context;
	id->id.pd = vs_cm.pd;
	id->id.port_num = VS_PORT;
	id->id.route.addr.addr.ibaddr =
		(struct rdma_ib_addr){ vs_cm.port.gid, vs_cm.port.gid, VS_PKEY };
}

int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **result, void *context,
		   enum rdma_port_space ps)
{
	struct rdma_event_channel *own = NULL;
	struct vs_id *id;

	if (vs_start_cm())
		return -1;
	if (ps != RDMA_PS_TCP && (ps != RDMA_PS_UDP || vs_cm.port.iwarp))
		return rdma_seterrno(EOPNOTSUPP);
	if (!channel && !(own = rdma_create_event_channel()))
		return -1;
	vs_soft_lock();
	id = vs_new_id(own ? own : channel, context, ps);
	vs_soft_unlock();
	if (!id) {
		if (own)
			rdma_destroy_event_channel(own);
		return rdma_seterrno(ENOMEM);
	}
	id->synchronous = own;
	*result = &id->id;
	return 0;
}

static void withdraw(struct vs_id *id)
{
	if (id->state >= VS_REQUEST_SENT && id->state != VS_CLOSED)
		vs_tell_peer(id, VS_GONE, 0, NULL, 0);
	if (id->port)
		vs_soft_unbind(vs_is_datagram(id), id->port);
	vs_discard_events(id);
	HASH_DEL(vs_cm.ids, id);
}

int rdma_destroy_id(struct rdma_cm_id *outer)
{
	struct vs_id *id = vs_id_of(outer), *other, *next;

	/* One that came through fork() is the parent's. */
	vs_soft_lock();
	HASH_FIND(hh, vs_cm.ids, &id->serial, sizeof(id->serial), other);
	if (!other)
		return vs_unlock_with(EIO);
	withdraw(id);
	for (other = id->state == VS_LISTENING ? vs_cm.ids : NULL; other; other = next) {
		next = other->hh.next;
		if (other->listener == id) {
			withdraw(other);
			free(other);
		}
	}
	vs_soft_unlock();
	if (outer->event)
		rdma_ack_cm_event(outer->event);
	vs_await_acknowledgements(id);
	if (id->synchronous)
		rdma_destroy_event_channel(outer->channel);
	free(id->qp_for_requests);
	free(id);
	return 0;
}

int rdma_set_option(struct rdma_cm_id *outer, int level, int name, void *value, size_t size)
{
	struct vs_id *id = vs_id_of(outer);
	bool is_byte = name == RDMA_OPTION_ID_TOS || name == RDMA_OPTION_ID_ACK_TIMEOUT;

	if (level != RDMA_OPTION_ID || name < 0 || name > RDMA_OPTION_ID_ACK_TIMEOUT)
		return rdma_seterrno(EOPNOTSUPP);
	if (!value || size != (is_byte ? sizeof(uint8_t) : sizeof(int)))
		return rdma_seterrno(EINVAL);
	/* There is one class of service, and a port is free as soon as its id is gone. */
	if (name == RDMA_OPTION_ID_ACK_TIMEOUT)
		id->mine.timeout = MIN(*(uint8_t *)value, 31);
	else if (name == RDMA_OPTION_ID_AFONLY)
		id->v6_only = *(int *)value;
	return 0;
}
