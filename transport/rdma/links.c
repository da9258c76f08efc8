/* The life of links, as far as both connectors share it. */
#include "base/environment.h"
#include "transport/rdma/packets.h"

#define WANTED_INLINE 128
/* Room for credit packets and writes, which take no credit. */
#define UNCREDITED 4
#define FIRST_RETRY (50 * VS_MS)
#define MAX_DOUBLINGS 5U

static struct vs_link *due, *with_qps;

void vs_set_state(struct vs_link *link, enum vs_link_state state)
{
	struct vs_transfer *transfer;
	uint32_t queued = 0;
	uint64_t bytes = 0;

	link->state = state;
	DL_FOREACH(link->queue, transfer) {
		queued++;
		bytes += transfer->envelope.bytes;
	}
	VS_TRACE(peer_link, .peer = link->label, .state = state,
		 .qpn = link->qp ? link->qp->qp_num : 0, .queued = queued, .queued_bytes = bytes);
}

void vs_take_card(struct vs_link *link, const struct vs_card *card)
{
	const char *differs = card->uses_cm != vs_net.card.uses_cm ? VS_ENV_MPI_CONNECT
			      : card->eager != vs_net.card.eager   ? VS_ENV_MPI_EAGER
			      : card->credits != vs_net.card.credits && link->peer < vs_boot.size
				      ? VS_ENV_MPI_CREDITS
				      : NULL;

	if (differs)
		VS_DIE("%s has another %s; give all ranks the same", link->title, differs);
	if (!link->card.eager)
		link->credits = link->most_credits = vs_credits_for(link, card);
	link->card = *card;
}

void vs_fetch_card(struct vs_link *link)
{
	struct vs_card card = vs_net.card;

	if (link->card.eager)
		return;
	if (link->peer != vs_boot.rank)
		vs_boot.launcher->fetch(link->peer, &card, sizeof(card));
	vs_take_card(link, &card);
}

void vs_dial(struct vs_link *link)
{
	vs_fetch_card(link);
	vs_set_state(link, VS_LINK_CONNECTING);
	vs_net.connector->tick(link);
}

uint8_t vs_reads_to(const struct vs_link *link)
{
	return MIN(link->card.reads, vs_net.card.reads);
}

/* No call tells how much inline data a device takes. */
void vs_make_qp(struct vs_link *link)
{
	static uint32_t inline_bytes = WANTED_INLINE;
	uint32_t depth =
		MIN(MIN(vs_net.settings.credits + UNCREDITED, vs_net.settings.sends) + VS_CHAINED,
		    (uint32_t)vs_net.device.max_qp_wr);

	for (;; inline_bytes /= 2) {
		struct ibv_qp_init_attr wanted = { .qp_context = link,
						   .send_cq = vs_net.cq,
						   .recv_cq = vs_net.cq,
						   .srq = vs_net.srq,
						   .cap = { .max_send_wr = depth,
							    .max_send_sge = 1,
							    .max_inline_data = inline_bytes },
						   .qp_type = IBV_QPT_RC };

		if (link->id)
			link->qp =
				rdma_create_qp(link->id, vs_net.pd, &wanted) ? NULL : link->id->qp;
		else
			link->qp = ibv_create_qp(vs_net.pd, &wanted);
		if (link->qp)
			break;
		if (errno != EINVAL || !inline_bytes)
			VS_DIE("cannot create a QP for %s: %m", link->title);
	}
	link->room = link->depth = depth;
	link->max_inline = inline_bytes;
	link->qpn = link->qp->qp_num;
	HASH_ADD(by_qpn, with_qps, qpn, sizeof(link->qpn), link);
}

void vs_forget_qp(struct vs_link *link)
{
	HASH_DELETE(by_qpn, with_qps, link);
	link->qp = NULL;
}

struct vs_link *vs_link_of_qp(uint32_t qpn)
{
	struct vs_link *link;

	HASH_FIND(by_qpn, with_qps, &qpn, sizeof(qpn), link);
	return link;
}

void vs_link_up(struct vs_link *link)
{
	vs_forget_retry(link);
	vs_set_state(link, VS_LINK_CONNECTED);
	vs_pump(link);
}

void vs_forget_retry(struct vs_link *link)
{
	if (link->due)
		DL_DELETE2(due, link, prev_due, next_due);
	link->due = 0;
}

/* There is no last try: a peer answers only from inside MPI, and may compute for hours. */
void vs_retry_later(struct vs_link *link)
{
	uint64_t now = vs_now(), span = FIRST_RETRY << MIN(link->tries, MAX_DOUBLINGS);

	if (!link->due)
		DL_APPEND2(due, link, prev_due, next_due);
	/* Spread out, or all who overran one rank's queue would do so again. */
	link->due = now + span / 2 + (now * 0x9e3779b97f4a7c15ULL >> 32) % span;
}

void vs_run_retries(uint64_t now)
{
	struct vs_link *link, *next;

	DL_FOREACH_SAFE2(due, link, next, next_due)
		if (link->due <= now) {
			vs_forget_retry(link);
			vs_net.connector->tick(link);
		}
}
