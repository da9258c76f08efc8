/*
 * Connects by exchanging QP numbers in datagrams. A rank has one QP for a peer whoever began, and a
 * hello is both question and answer, so hellos that cross need no rule.
 */
#include "transport/rdma/packets.h"

#define QKEY 0x76736d70
#define GRH_BYTES 40
#define PSN_MASK 0xffffff
#define HOP_LIMIT 64

struct hello {
	uint64_t job;
	int32_t from;
	uint32_t to, qpn;
	uint8_t is_ready;    /* the sender's QP can receive */
	uint8_t knows_ready; /* the sender needs no answer */
	struct vs_card card;
};

_Static_assert(GRH_BYTES + sizeof(struct hello) <= VS_HELLO_BYTES, "a hello must fit its buffer");

static struct ibv_qp *datagrams;

/* So that a packet left over from an earlier QP of this number does not fit. */
static uint32_t first_psn(uint32_t qpn, const struct vs_card *card)
{
	return (qpn * 2654435761U + card->endpoint) & PSN_MASK;
}

static struct ibv_ah_attr address_of(const struct vs_card *card)
{
	struct ibv_ah_attr address = { .dlid = card->lid, .port_num = vs_net.settings.port };

	if (vs_net.port.link_layer == IBV_LINK_LAYER_ETHERNET ||
	    vs_net.port.flags & IBV_QPF_GRH_REQUIRED) {
		address.is_global = 1;
		address.grh.sgid_index = vs_net.settings.gid_index;
		address.grh.hop_limit = HOP_LIMIT;
		memcpy(&address.grh.dgid, card->address, sizeof(address.grh.dgid));
	}
	return address;
}

static void modify(struct ibv_qp *qp, int mask, struct ibv_qp_attr attributes)
{
	VS_CHECK(ibv_modify_qp, qp, &attributes, IBV_QP_STATE | mask);
}

static void prepare(struct vs_link *link)
{
	struct ibv_ah_attr address = address_of(&link->card);

	link->ah = ibv_create_ah(vs_net.pd, &address);
	if (!link->ah)
		VS_DIE("the address of %s cannot be reached: %m", link->title);
	vs_make_qp(link);
	modify(link->qp, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
	       (struct ibv_qp_attr){ .qp_state = IBV_QPS_INIT,
				     .port_num = vs_net.settings.port,
				     .qp_access_flags = vs_remote_rights() });
}

static void join(struct vs_link *link, uint32_t qpn)
{
	modify(link->qp,
	       IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		       IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
	       (struct ibv_qp_attr){ .qp_state = IBV_QPS_RTR,
				     .ah_attr = address_of(&link->card),
				     .path_mtu = MIN(link->card.mtu, vs_net.card.mtu),
				     .dest_qp_num = qpn,
				     .rq_psn = first_psn(qpn, &link->card),
				     .max_dest_rd_atomic = vs_reads_to(link),
				     .min_rnr_timer = VS_RNR_TIMER });
	modify(link->qp,
	       IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
		       IBV_QP_MAX_QP_RD_ATOMIC,
	       (struct ibv_qp_attr){ .qp_state = IBV_QPS_RTS,
				     .sq_psn = first_psn(link->qp->qp_num, &vs_net.card),
				     .max_rd_atomic = vs_reads_to(link),
				     .timeout = VS_ACK_TIMEOUT,
				     .retry_cnt = VS_RETRIES,
				     .rnr_retry = VS_RETRIES });
	vs_set_state(link, VS_LINK_ACCEPTING);
}

static uint32_t datagram_depth(void)
{
	return MIN(vs_net.settings.sends, (uint32_t)vs_net.device.max_qp_wr);
}

/* Without a slot it is left to the timer, like one that was lost. */
static void say_hello(struct vs_link *link)
{
	struct hello hello = { vs_boot.job,
			       vs_boot.rank,
			       vs_digest_of(link->name.job, link->name.rank),
			       link->qp->qp_num,
			       link->state != VS_LINK_CONNECTING,
			       link->state == VS_LINK_CONNECTED,
			       vs_net.card };
	bool can_send = vs_net.busy_slots < datagram_depth();
	struct ibv_send_wr *refused;
	struct vs_slot *slot;

	if (!hello.knows_ready || !can_send)
		vs_retry_later(link);
	if (!can_send)
		return;
	link->tries++;
	slot = vs_take_slot(NULL);
	memcpy(slot->buffer, &hello, sizeof(hello));
	VS_CHECK(ibv_post_send, datagrams,
		 (&(struct ibv_send_wr){ .wr_id = (uintptr_t)slot | VS_WORK_SEND,
					 .sg_list = &(struct ibv_sge){ (uintptr_t)slot->buffer,
								       sizeof(hello), vs_net.lkey },
					 .num_sge = 1,
					 .opcode = IBV_WR_SEND,
					 .send_flags = IBV_SEND_SIGNALED,
					 .wr.ud = { link->ah, link->card.endpoint, QKEY } }),
		 &refused);
}

static void listen_in(char *buffer)
{
	struct ibv_sge sge = { (uintptr_t)buffer, VS_HELLO_BYTES, vs_net.lkey };
	struct ibv_recv_wr request = { (uintptr_t)buffer | VS_WORK_HELLO, NULL, &sge, 1 }, *refused;

	VS_CHECK(ibv_post_recv, datagrams, &request, &refused);
}

void vs_take_hello(char *buffer)
{
	struct vs_link *link;
	struct hello hello;

	memcpy(&hello, buffer + GRH_BYTES, sizeof(hello));
	listen_in(buffer);
	link = hello.to == vs_digest_of(vs_boot.job, vs_boot.rank)
		       ? vs_link_named(hello.job, hello.from)
		       : NULL;
	if (!link)
		return;
	if (!link->qp) {
		vs_take_card(link, &hello.card);
		prepare(link);
	}
	if (link->state == VS_LINK_IDLE || link->state == VS_LINK_CONNECTING)
		join(link, hello.qpn);
	if (hello.is_ready && link->state != VS_LINK_CONNECTED) {
		vs_link_up(link);
		/* The peer takes our first packet for the answer. */
		if (link->sent)
			return;
	}
	if (!hello.knows_ready)
		say_hello(link);
}

static void tick(struct vs_link *link)
{
	if (!link->qp)
		prepare(link);
	say_hello(link);
}

static void start(struct vs_card *card)
{
	uint32_t receives = MIN(VS_HELLOS, vs_net.device.max_qp_wr);

	datagrams =
		VS_NEED(ibv_create_qp, vs_net.pd,
			(&(struct ibv_qp_init_attr){ .send_cq = vs_net.cq,
						     .recv_cq = vs_net.cq,
						     .cap = { datagram_depth(), receives, 1, 1, 0 },
						     .qp_type = IBV_QPT_UD }));
	modify(datagrams, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY,
	       (struct ibv_qp_attr){
		       .qp_state = IBV_QPS_INIT, .port_num = vs_net.settings.port, .qkey = QKEY });
	for (unsigned i = 0; i < receives; i++)
		listen_in(vs_hello_buffer(i));
	modify(datagrams, 0, (struct ibv_qp_attr){ .qp_state = IBV_QPS_RTR });
	modify(datagrams, IBV_QP_SQ_PSN, (struct ibv_qp_attr){ .qp_state = IBV_QPS_RTS });
	memcpy(card->address, &vs_net.gid, sizeof(card->address));
	card->endpoint = datagrams->qp_num;
	card->lid = vs_net.port.lid;
	card->mtu = vs_net.port.active_mtu;
}

static void release(struct vs_link *link)
{
	if (link->qp) {
		ibv_destroy_qp(link->qp);
		vs_forget_qp(link);
	}
	if (link->ah)
		ibv_destroy_ah(link->ah);
}

static void stop(void)
{
	ibv_destroy_qp(datagrams);
}

const struct vs_connector vs_by_numbers = { start, tick, release, stop };
