/* A rank's set-up and teardown, and what it shares with the others. */
#include "tests/random/faults.h"
#include "tests/random/rank.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PORT = 1, ROCE_GID_INDEX = 1, NAP_US = 300 };

struct plan plan;
struct board *board;
int rank;
struct style style;
struct ibv_context *context;
struct ibv_port_attr port;
struct ibv_pd *pd;
struct ibv_comp_channel *channel;
struct ibv_cq *send_cq, *recv_cq;
struct ibv_srq *srq;
struct ibv_mr *own, *offered;
struct link links[MAX_EDGES];

void idle_for_ever(void)
{
	while (!(style.follows && board->failed))
		usleep(10 * NAP_US);
	exit(1);
}

void fail(const char *what)
{
	fprintf(stderr, "rank %d: %s failed\n", rank, what);
	board->failed = 1;
	if (style.reaction == ABORTS)
		abort();
	for (int i = 0; style.reaction == CLEANS_UP && i < plan.edge_count; i++)
		if (links[i].qp)
			ibv_destroy_qp(links[i].qp);
	if (style.reaction == CLEANS_UP && offered)
		ibv_dereg_mr(offered);
	exit(1);
}

static void gather(atomic_int *count, int goal)
{
	for (++*count; *count < goal; usleep(NAP_US))
		if (style.follows && board->failed)
			fail("another rank");
}

void barrier(void)
{
	static int rounds;

	gather(&board->arrivals, ++rounds * plan.ranks);
}

void meet(void)
{
	static int rounds;

	gather(&board->meetings, ++rounds * 2);
}

void *map_pages(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(pages == MAP_FAILED);
	return pages;
}

struct ibv_mr *make_region(struct ibv_pd *in, size_t size, int rights)
{
	return NEED(ibv_reg_mr(in, map_pages(size), size, rights));
}

struct ibv_qp_init_attr qp_shape(void)
{
	return (struct ibv_qp_init_attr){
		.send_cq = send_cq,
		.recv_cq = recv_cq,
		.srq = srq,
		.qp_type = IBV_QPT_RC,
		.cap = { SEND_DEPTH, srq ? 0 : RECEIVE_DEPTH, 2, 1, MOST_INLINE },
	};
}

static struct ibv_qp *make_qp(void)
{
	struct ibv_qp_init_attr shape = qp_shape();
	struct ibv_qp_init_attr_ex extended = {
		.send_cq = send_cq,
		.recv_cq = recv_cq,
		.srq = srq,
		.cap = shape.cap,
		.qp_type = IBV_QPT_RC,
		.pd = pd,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.send_ops_flags = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_RDMA_WRITE,
	};

	return NEED(style.uses_builders ? ibv_create_qp_ex(context, &extended)
					: ibv_create_qp(pd, &shape));
}

void to_init(struct ibv_qp *qp, int rights)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT,
				    .port_num = PORT,
				    .qp_access_flags = (unsigned)rights };

	CHECK(ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
}

void to_rts(const struct link *link)
{
	const __typeof__(board->ends[0][0]) *theirs = &board->ends[link->edge][!link->end];
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTR,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = theirs->qpn,
		.rq_psn = theirs->psn,
		.sq_psn = board->ends[link->edge][link->end].psn,
		.max_dest_rd_atomic = 4,
		.max_rd_atomic = 4,
		.min_rnr_timer = 14,
		.timeout = 14,
		.retry_cnt = 7,
		.rnr_retry = 7,
		.ah_attr = { .dlid = theirs->lid,
			     .port_num = PORT,
			     .is_global = port.link_layer == IBV_LINK_LAYER_ETHERNET,
			     .grh = { theirs->gid, .sgid_index = ROCE_GID_INDEX, .hop_limit = 1 } },
	};
	int mask = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		   IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;

	if (!link->edge && plan.fault && plan.fault->tamper &&
	    !plan.fault->tamper(link, &attr, &mask))
		return;
	CHECK(ibv_modify_qp(link->qp, &attr, mask));
	attr.qp_state = IBV_QPS_RTS;
	CHECK(ibv_modify_qp(link->qp, &attr,
			    IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC |
				    IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY));
}

/* As libraries do: calls that fail, and a QP that is never connected. */
static void probe(void)
{
	struct ibv_qp *qp;

	CHECK(ibv_create_cq(context, INT32_MAX, NULL, NULL, 0));
	CHECK(ibv_reg_mr(pd, map_pages(LONGEST), LONGEST, IBV_ACCESS_REMOTE_WRITE));
	qp = make_qp();
	to_init(qp, 0);
	CHECK(ibv_destroy_qp(qp));
}

static void open_device(void)
{
	struct ibv_device **devices = NEED(ibv_get_device_list(NULL));
	struct ibv_srq_init_attr shape = { .attr = { RECEIVE_DEPTH, 1, 0 } };

	context = NEED(ibv_open_device(NEED(devices[0])));
	ibv_free_device_list(devices);
	CHECK(ibv_query_port(context, PORT, &port));
	pd = NEED(ibv_alloc_pd(context));
	channel = style.waiting == NAPS ? NULL : NEED(ibv_create_comp_channel(context));
	send_cq = NEED(ibv_create_cq(context, CQ_DEPTH, NULL, channel, 0));
	recv_cq = style.has_one_cq ? send_cq
				   : NEED(ibv_create_cq(context, CQ_DEPTH, NULL, channel, 0));
	srq = style.has_srq ? NEED(ibv_create_srq(pd, &shape)) : NULL;
	own = make_region(pd, BUFFER, IBV_ACCESS_LOCAL_WRITE);
	offered = make_region(pd, BUFFER, ALL_RIGHTS);
	board->targets[rank] = (struct target){ (uintptr_t)offered->addr, offered->rkey };
	if (style.probes)
		probe();
}

static void open_link(int edge, int end)
{
	struct link *link = &links[edge];
	__typeof__(board->ends[0][0]) *mine = &board->ends[edge][end];

	*link = (struct link){ make_qp(), edge, end, .peer = plan.edges[edge][!end] };
	to_init(link->qp, ALL_RIGHTS);
	mine->qpn = link->qp->qp_num;
	mine->psn =
		(plan.variant * 7919 + (unsigned)(edge * 2 + end) * 104729) % 0xe00000 + 0x100000;
	mine->lid = port.lid;
	CHECK(ibv_query_gid(context, PORT,
			    port.link_layer == IBV_LINK_LAYER_ETHERNET ? ROCE_GID_INDEX : 0,
			    &mine->gid));
}

void set_up(void)
{
	bool filled = false;

	open_device();
	for (int edge = 0; edge < plan.edge_count; edge++)
		for (int end = 0; end < 2; end++)
			if (plan.edges[edge][end] == rank)
				open_link(edge, end);
	barrier();
	for (struct link *link = links; link < links + plan.edge_count; link++) {
		if (!link->qp)
			continue;
		for (int i = 0; i < style.window && !filled; i++)
			CHECK(post_receive(link, start_of(own, LONGEST)));
		filled = srq;
		to_rts(link);
	}
	barrier();
}

void tear_down(void)
{
	struct ibv_wc wc;

	for (struct link *link = links; link < links + plan.edge_count; link++) {
		if (!link->qp || style.teardown == JUST_EXITS)
			continue;
		if (style.teardown == DRAINS)
			CHECK(ibv_modify_qp(link->qp,
					    &(struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR },
					    IBV_QP_STATE));
		while (style.teardown == DRAINS && ibv_poll_cq(recv_cq, 1, &wc) > 0)
			continue;
		CHECK(ibv_destroy_qp(link->qp));
		link->qp = NULL;
	}
	if (style.teardown == JUST_EXITS)
		return;
	CHECK(srq && ibv_destroy_srq(srq));
	settle_events();
	CHECK(recv_cq != send_cq && ibv_destroy_cq(recv_cq));
	CHECK(ibv_destroy_cq(send_cq));
	CHECK(ibv_dereg_mr(own));
	CHECK(ibv_dereg_mr(offered));
	CHECK(ibv_close_device(context));
}
