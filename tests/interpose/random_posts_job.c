/*
 * random-posts SEED: lists of every length, whose values often repeat or are zero, since the short
 * forms of events leave those out. It prints each request and completion as a trace must show it.
 */
#include "tests/interpose/rig.h"

#include <inttypes.h>

enum { ROUNDS = 300, LONGEST = 100, MOST_SGES = 3 };

/* Each list has a habit, so that whole columns come out alike. */
static enum { ALL_ZERO, ALL_ALIKE, MIXED, ALL_NEW, HABITS } habit;
static uint64_t favourite;
static int usual_sges;

static uint64_t fresh(void)
{
	return ((uint64_t)random() << 31 | (uint64_t)random()) >> (9 + random() % 53);
}

static uint64_t draw(void)
{
	long choice = habit == MIXED ? random() % HABITS : habit;

	return choice == ALL_ZERO ? 0 : choice == ALL_NEW ? fresh() : favourite;
}

static int begin_list(void)
{
	habit = random() % HABITS;
	favourite = fresh();
	usual_sges = random() % 3 ? 1 : -1;
	return random() % 2 ? 1 : 1 + (int)(random() % (random() % 4 ? 8 : LONGEST));
}

#define PRINT_COLUMN(sges, count, member) \
	for (int at = 0; at <= (count); at++) { \
		fputs(!at ? " [" : at < (count) ? "," : "", stdout); \
		at < (count) ? printf("%" PRIu64, (uint64_t)(sges)[at].member) : putchar(']'); \
	}

static int draw_sges(struct ibv_sge *sges)
{
	int count = usual_sges < 0 ? (int)(random() % (MOST_SGES + 1)) : usual_sges;

	for (int i = 0; i < count; i++)
		sges[i] = (struct ibv_sge){ draw(), (uint32_t)draw() >> 2, (uint32_t)draw() };
	PRINT_COLUMN(sges, count, addr)
	PRINT_COLUMN(sges, count, length)
	PRINT_COLUMN(sges, count, lkey)
	putchar('\n');
	return count;
}

static int post_receives(struct ibv_qp *qp)
{
	struct ibv_sge sges[LONGEST][MOST_SGES];
	struct ibv_recv_wr list[LONGEST], *bad;
	int count = begin_list();

	for (int i = 0; i < count; i++) {
		list[i] = (struct ibv_recv_wr){ .wr_id = draw(),
						.next = i + 1 < count ? &list[i + 1] : NULL,
						.sg_list = sges[i] };
		printf("post_recv %" PRIu64, list[i].wr_id);
		list[i].num_sge = draw_sges(sges[i]);
	}
	MUST(!ibv_post_recv(qp, list, &bad));
	return count;
}

/* Returns how many receives they take. */
static int post_sends(struct ibv_qp *qp)
{
	struct ibv_sge sges[LONGEST][MOST_SGES];
	struct ibv_send_wr list[LONGEST], *bad;
	int count = begin_list(), sends = 0;

	for (int i = 0; i < count; i++) {
		struct ibv_send_wr *wr = &list[i];
		bool writes = draw() % 2;

		*wr = (struct ibv_send_wr){ .next = i + 1 < count ? wr + 1 : NULL,
					    .sg_list = sges[i] };
		wr->wr_id = draw();
		wr->opcode = writes ? IBV_WR_RDMA_WRITE : IBV_WR_SEND;
		wr->send_flags = draw() & (IBV_SEND_SIGNALED | IBV_SEND_FENCE);
		wr->wr.rdma.remote_addr = writes ? draw() : 0;
		wr->wr.rdma.rkey = writes ? (uint32_t)draw() : 0;
		printf("post_send %" PRIu64 " %s %u %" PRIu64 " %u", wr->wr_id,
		       writes ? "IBV_WR_RDMA_WRITE" : "IBV_WR_SEND", wr->send_flags,
		       wr->wr.rdma.remote_addr, wr->wr.rdma.rkey);
		wr->num_sge = draw_sges(sges[i]);
		sends += !writes;
	}
	MUST(!ibv_post_send(qp, list, &bad));
	return sends;
}

static void poll_all(struct ibv_cq *cq)
{
	struct ibv_wc wc[LONGEST];

	for (int count; (count = ibv_poll_cq(cq, begin_list(), wc));)
		for (int i = 0; i < count; i++)
			printf("completion %" PRIu64 " %s %u %u\n", wc[i].wr_id,
			       wc[i].opcode == IBV_WC_RECV   ? "IBV_WC_RECV"
			       : wc[i].opcode == IBV_WC_SEND ? "IBV_WC_SEND"
							     : "IBV_WC_RDMA_WRITE",
			       wc[i].qp_num, wc[i].opcode == IBV_WC_RECV ? wc[i].byte_len : 0);
}

int main(int argc, char **argv)
{
	struct rig rig = make_rig(0);
	struct ibv_qp_init_attr attr = shape(rig.cq);
	int receives = 0;

	MUST(argc == 2);
	srandom((unsigned)strtoul(argv[1], NULL, 10));
	attr.cap = (struct ibv_qp_cap){ LONGEST, 2 * LONGEST, MOST_SGES, MOST_SGES, 0 };
	rig.qp = connected(ibv_create_qp(rig.pd, &attr));
	for (int round = 0; round < ROUNDS; round++) {
		if (receives < LONGEST)
			receives += post_receives(rig.qp);
		receives -= post_sends(rig.qp);
		receives = receives < 0 ? 0 : receives;
		poll_all(rig.cq);
	}
	return 0;
}
