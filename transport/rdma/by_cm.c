/*
 * Connects through librdmacm. When two ranks dial each other, the lower rank's request wins: it
 * rejects the other, and the higher rank drops its own attempt for it. The reject may come before
 * or after the winning request. Queued data belongs to the link, not to an attempt, so it goes out
 * on whichever connection survives.
 */
#include "base/environment.h"
#include "transport/rdma/packets.h"

#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>

#define RESOLVE_MS 5000
#define MAX_REFUSALS 8
#define IPV4_AT 12

/* The private data of requests and accepts. A reject that has it means "yours lost". */
struct greeting {
	int32_t from, to; /* first, where the demo of a crossover reads them */
	uint64_t job;
	uint32_t addressee, attempt;
	struct vs_card card;
};

_Static_assert(sizeof(struct greeting) <= 56, "InfiniBand's requests carry no more");

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static struct rdma_cm_id *listener;
/* The other end of our link to ourselves, through which atomics reach our own windows. */
static struct vs_link *own_end;

static union address address_of(const uint8_t raw[16], uint16_t port)
{
	union address address = { .v6 = { .sin6_family = AF_INET6, .sin6_port = htobe16(port) } };

	memcpy(&address.v6.sin6_addr, raw, sizeof(address.v6.sin6_addr));
	if (IN6_IS_ADDR_V4MAPPED(&address.v6.sin6_addr)) {
		address.v4.sin_family = AF_INET;
		memcpy(&address.v4.sin_addr, raw + IPV4_AT, sizeof(address.v4.sin_addr));
	}
	return address;
}

static struct rdma_cm_id *new_id(struct vs_link *link)
{
	struct rdma_cm_id *id;

	VS_CHECK(rdma_create_id, vs_net.channel, &id, link, RDMA_PS_TCP);
	return id;
}

static struct greeting greeting_for(const struct vs_link *link)
{
	return (struct greeting){ vs_boot.rank, (int32_t)link->name.rank,
				  vs_boot.job,	vs_digest_of(link->name.job, link->name.rank),
				  link->tries,	vs_net.card };
}

static int offer(struct vs_link *link, int (*call)(struct rdma_cm_id *, struct rdma_conn_param *))
{
	struct greeting greeting = greeting_for(link);

	rdma_set_option(link->id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT,
			&(uint8_t){ VS_ACK_TIMEOUT }, 1);
	vs_make_qp(link);
	return call(link->id, &(struct rdma_conn_param){ .private_data = &greeting,
							 .private_data_len = sizeof(greeting),
							 .responder_resources = vs_reads_to(link),
							 .initiator_depth = vs_reads_to(link),
							 .retry_count = VS_RETRIES,
							 .rnr_retry_count = VS_RETRIES });
}

static void release(struct vs_link *link)
{
	if (link->qp) {
		rdma_destroy_qp(link->id);
		vs_forget_qp(link);
	}
	if (link->id)
		rdma_destroy_id(link->id);
	link->id = NULL;
}

static void tick(struct vs_link *link)
{
	union address own = address_of(vs_net.card.address, 0);
	union address peer = address_of(link->card.address, (uint16_t)link->card.endpoint);

	link->tries++;
	link->id = new_id(link);
	VS_CHECK(rdma_resolve_addr, link->id, &own.any, &peer.any, RESOLVE_MS);
}

/* The caller may have given up on a request that waited long for us. */
static void accept_failed(struct vs_link *link)
{
	release(link);
	vs_set_state(link, VS_LINK_IDLE);
	if (link->queue || link->accesses)
		vs_dial(link);
}

static bool must_refuse(const struct vs_link *link, const struct greeting *greeting)
{
	if (link->state == VS_LINK_CONNECTING)
		return vs_net_precedes(vs_boot.rank, link->peer);
	return link->state == VS_LINK_CONNECTED || greeting->attempt <= link->peer_tries;
}

static void take_request(struct rdma_cm_id *id, const struct greeting *greeting)
{
	struct vs_link *link = greeting ? vs_link_named(greeting->job, greeting->from) : NULL;

	if (link && link->peer == vs_boot.rank)
		link = own_end = own_end ?: vs_new_link(link->peer, link->name);
	if (!link || must_refuse(link, greeting)) {
		struct greeting answer = link ? greeting_for(link) : (struct greeting){ 0 };

		rdma_reject(id, &answer, sizeof(answer));
		rdma_destroy_id(id);
		return;
	}
	vs_forget_retry(link);
	release(link);
	vs_take_card(link, &greeting->card);
	link->peer_tries = greeting->attempt;
	link->id = id;
	id->context = link;
	if (offer(link, rdma_accept))
		accept_failed(link);
	else
		vs_set_state(link, VS_LINK_ACCEPTING);
}

static void take_failure(struct vs_link *link, const struct rdma_cm_event *event, bool has_lost)
{
	const char *what = rdma_event_str(event->event);

	if (link->state == VS_LINK_ACCEPTING) {
		accept_failed(link);
		return;
	}
	/* The rule says that ours wins, so the peer does not follow it, and will not dial again. */
	if (link->state == VS_LINK_CONNECTED ||
	    (has_lost && vs_net_precedes(vs_boot.rank, link->peer)) ||
	    (event->event != RDMA_CM_EVENT_UNREACHABLE && ++link->refusals > MAX_REFUSALS))
		VS_DIE("cannot connect to %s: %s, status %d", link->title, what, event->status);
	release(link);
	if (has_lost)
		vs_set_state(link, VS_LINK_YIELDED);
	else
		vs_retry_later(link);
}

static void take_event(const struct rdma_cm_event *event, struct vs_link *link,
		       const struct greeting *greeting)
{
	switch (event->event) {
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		take_request(event->id, greeting);
		break;
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		VS_CHECK(rdma_resolve_route, event->id, RESOLVE_MS);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		vs_check("rdma_connect", offer(link, rdma_connect));
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		/* iWARP has the caller send first. So it does, and that packet opens the other end.
		 */
		if (link->state != VS_LINK_CONNECTING)
			break;
		link->must_speak = true;
		vs_link_up(link);
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
		if (link->state == VS_LINK_ACCEPTING)
			accept_failed(link);
		else if (link->is_used || !link->disconnects_sent)
			vs_fail_link(link, rdma_event_str(event->event));
		break;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		VS_DIE("the device has gone: %s", rdma_event_str(event->event));
	case RDMA_CM_EVENT_ADDR_CHANGE:
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
		break;
	default:
		take_failure(link, event, greeting != NULL);
	}
}

/* An id cannot be destroyed while one of its events is unacknowledged, so we work on copies. */
void vs_take_cm_events(void)
{
	struct rdma_cm_event *event;

	while (!rdma_get_cm_event(vs_net.channel, &event)) {
		struct rdma_cm_event copy = *event;
		struct greeting greeting = { 0 };
		bool is_ours;

		if (copy.param.conn.private_data &&
		    copy.param.conn.private_data_len >= sizeof(greeting))
			memcpy(&greeting, copy.param.conn.private_data, sizeof(greeting));
		is_ours = greeting.addressee == vs_digest_of(vs_boot.job, vs_boot.rank);
		rdma_ack_cm_event(event);
		take_event(&copy, copy.id->context, is_ours ? &greeting : NULL);
	}
}

static bool try_address(const uint8_t raw[16], struct vs_card *card)
{
	union address address = address_of(raw, 0);

	listener = new_id(NULL);
	if (rdma_bind_addr(listener, &address.any) || listener->verbs != vs_net.context ||
	    listener->port_num != vs_net.settings.port) {
		rdma_destroy_id(listener);
		return false;
	}
	memcpy(card->address, raw, sizeof(card->address));
	return true;
}

static bool try_interface(const struct ifaddrs *interface, struct vs_card *card)
{
	const union address *address = (const union address *)interface->ifa_addr;
	uint8_t mapped[16] = { [IPV4_AT - 2] = 0xff, 0xff };

	if (!address || !(interface->ifa_flags & IFF_UP))
		return false;
	if (address->any.sa_family == AF_INET6)
		return !IN6_IS_ADDR_LINKLOCAL(&address->v6.sin6_addr) &&
		       try_address(address->v6.sin6_addr.s6_addr, card);
	memcpy(mapped + IPV4_AT, &address->v4.sin_addr, sizeof(address->v4.sin_addr));
	return address->any.sa_family == AF_INET && try_address(mapped, card);
}

/* Loopback serves one host only, so it comes last; but the software device has only one. */
static void bind_listener(struct vs_card *card)
{
	struct ifaddrs *interfaces;
	bool is_bound =
		getenv(VS_ENV_FABRIC) &&
		try_address((uint8_t[16]){ [IPV4_AT - 2] = 0xff, 0xff, IN_LOOPBACKNET, 0, 0, 1 },
			    card);

	VS_CHECK(getifaddrs, &interfaces);
	for (int loopback = 0; loopback <= IFF_LOOPBACK; loopback += IFF_LOOPBACK)
		for (struct ifaddrs *each = interfaces; each && !is_bound; each = each->ifa_next)
			is_bound = (int)(each->ifa_flags & IFF_LOOPBACK) == loopback &&
				   try_interface(each, card);
	freeifaddrs(interfaces);
	if (!is_bound)
		VS_DIE("port %d of %s has no IP address, which librdmacm needs",
		       vs_net.settings.port, vs_net.context->device->name);
}

static void start(struct vs_card *card)
{
	vs_net.channel = vs_need("rdma_create_event_channel", rdma_create_event_channel());
	fcntl(vs_net.channel->fd, F_SETFL, O_NONBLOCK);
	bind_listener(card);
	VS_CHECK(rdma_listen, listener, 0);
	card->endpoint = be16toh(rdma_get_src_port(listener));
}

static void stop(void)
{
	if (own_end)
		release(own_end);
	free(own_end);
	rdma_destroy_id(listener);
	rdma_destroy_event_channel(vs_net.channel);
}

const struct vs_connector vs_by_cm = { start, tick, release, stop };
