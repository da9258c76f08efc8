/* One rank of the ring. */
#include "tests/softdev/jobs/ring.h"

#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PORT = 1, RECEIVES = 2, REQUESTS = 4, WORD = sizeof(uint64_t) };
enum {
	RIGHTS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
		 IBV_ACCESS_REMOTE_ATOMIC
};
/* The blocks of a thread's region. */
enum { COUNTER, FETCHED, OUTGOING, WRITTEN, READ_BACK, INBOX, BLOCKS = INBOX + RECEIVES };

struct worker {
	struct card *own, *left, *right;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_qp *to_right, *to_left;
	struct ibv_mr *mr;
	int rounds, received, result;
	bool waiting;
};

static int rank;
static struct ibv_context *context;
static struct ibv_pd *pd;
static struct ibv_port_attr port;

static void must(bool holds, const char *what)
{
	if (holds)
		return;
	printf("rank %d: %s: %s\n", rank, what, strerror(errno));
	exit(RANK_BROKEN);
}

static void check(bool holds, const char *what, int round)
{
	if (holds)
		return;
	printf("rank %d: wrong %s in round %d\n", rank, what, round);
	exit(RANK_BROKEN);
}

static size_t offset_of(int block)
{
	return (size_t)block * (((size_t)settings.size + WORD - 1) / WORD * WORD);
}

static unsigned char *block_at(const struct worker *worker, int block)
{
	return (unsigned char *)worker->mr->addr + offset_of(block);
}

static struct ibv_sge sge_for(const struct worker *worker, int block, uint32_t length)
{
	return (struct ibv_sge){ (uintptr_t)block_at(worker, block), length, worker->mr->lkey };
}

/* Short and long ones take different ways through the device. */
static uint32_t length_in(int round)
{
	uint32_t most = (uint32_t)settings.size;

	return round % 3 ? 1 + (uint32_t)round * 40503 % (round % 3 == 1 ? 100 : most) % most
			 : most;
}

static unsigned char byte_of(int sender, int round, uint32_t at)
{
	return (unsigned char)(at + (at >> 8) * 3 + (uint32_t)(sender * 7 + round * 13));
}

static struct ibv_qp *make_qp(const struct worker *worker)
{
	struct ibv_qp_init_attr shape = { .send_cq = worker->cq,
					  .recv_cq = worker->cq,
					  .cap = { REQUESTS, RECEIVES, 1, 1, 0 },
					  .qp_type = IBV_QPT_RC };
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT,
				    .qp_access_flags = RIGHTS,
				    .port_num = PORT };
	struct ibv_qp *qp = ibv_create_qp(pd, &shape);

	must(qp, "ibv_create_qp");
	must(!ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS),
	     "to INIT");
	return qp;
}

static void connect_qp(struct ibv_qp *qp, uint32_t qpn)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTR,
				    .path_mtu = port.active_mtu,
				    .dest_qp_num = qpn,
				    .ah_attr = { .dlid = port.lid, .port_num = PORT },
				    .max_rd_atomic = 2,
				    .max_dest_rd_atomic = 2,
				    .min_rnr_timer = 12,
				    .timeout = (uint8_t)settings.timeout,
				    .retry_cnt = (uint8_t)settings.retries,
				    .rnr_retry = 7 };

	must(!ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				    IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				    IBV_QP_MIN_RNR_TIMER),
	     "to RTR");
	attr.qp_state = IBV_QPS_RTS;
	must(!ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				    IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC),
	     "to RTS");
}

static void post_receive(const struct worker *worker, int block)
{
	struct ibv_sge sge = sge_for(worker, block, (uint32_t)settings.size);
	struct ibv_recv_wr wr = { .wr_id = (uint64_t)block, .sg_list = &sge, .num_sge = 1 }, *bad;

	must(!ibv_post_recv(worker->to_left, &wr, &bad), "ibv_post_recv");
}

/* A rank that was killed is OVER, and so has passed every stage. */
static void meet_neighbours(const struct worker *worker, enum stage stage)
{
	worker->own->stage = stage;
	for (unsigned nap = 200; worker->left->stage < stage || worker->right->stage < stage;
	     nap += nap < 20000 ? nap / 4 : 0)
		usleep(nap);
}

static void set_up(struct worker *worker)
{
	void *memory = calloc(1, offset_of(BLOCKS));

	if (settings.events) {
		worker->channel = ibv_create_comp_channel(context);
		must(worker->channel, "ibv_create_comp_channel");
	}
	worker->cq = ibv_create_cq(context, REQUESTS + RECEIVES, NULL, worker->channel, 0);
	must(worker->cq, "ibv_create_cq");
	worker->mr = ibv_reg_mr(pd, memory, offset_of(BLOCKS), RIGHTS);
	must(worker->mr, "ibv_reg_mr");
	worker->to_right = make_qp(worker);
	worker->to_left = make_qp(worker);
	for (int i = 0; i < RECEIVES; i++)
		post_receive(worker, INBOX + i);
	*worker->own = (struct card){ worker->to_right->qp_num,
				      worker->to_left->qp_num,
				      worker->mr->rkey,
				      (uintptr_t)memory,
				      0,
				      STARTED };
	meet_neighbours(worker, PUBLISHED);
	connect_qp(worker->to_right, worker->right->left_qpn);
	connect_qp(worker->to_left, worker->left->right_qpn);
	meet_neighbours(worker, CONNECTED);
}

static void start_round(struct worker *worker)
{
	uint32_t length = length_in(worker->rounds), rkey = worker->right->rkey;
	uint64_t there = worker->right->address;
	unsigned char *outgoing = block_at(worker, OUTGOING);
	struct ibv_sge sges[] = { sge_for(worker, OUTGOING, length),
				  sge_for(worker, READ_BACK, length),
				  sge_for(worker, FETCHED, WORD),
				  sge_for(worker, OUTGOING, length) };
	struct ibv_send_wr *bad, wrs[REQUESTS] = {
		{ .opcode = IBV_WR_RDMA_WRITE, .wr.rdma = { there + offset_of(WRITTEN), rkey } },
		{ .opcode = IBV_WR_RDMA_READ, .wr.rdma = { there + offset_of(WRITTEN), rkey } },
		{ .opcode = IBV_WR_ATOMIC_FETCH_AND_ADD, .wr.atomic = { there, 1, 0, rkey } },
		{ .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED },
	};

	for (uint32_t at = 0; at < length; at++)
		outgoing[at] = byte_of(rank, worker->rounds, at);
	for (int i = 0; i < REQUESTS; i++) {
		wrs[i].sg_list = &sges[i];
		wrs[i].num_sge = 1;
		wrs[i].next = i + 1 < REQUESTS ? &wrs[i + 1] : NULL;
	}
	must(!ibv_post_send(worker->to_right, wrs, &bad), "ibv_post_send");
	worker->waiting = true;
}

static void finish_round(struct worker *worker)
{
	int round = worker->rounds++;

	check(!memcmp(block_at(worker, READ_BACK), block_at(worker, OUTGOING), length_in(round)),
	      "block", round);
	check(*(uint64_t *)block_at(worker, FETCHED) == (uint64_t)round, "counter", round);
	worker->waiting = false;
}

static void take_message(struct worker *worker, const struct ibv_wc *wc)
{
	const unsigned char *message = block_at(worker, (int)wc->wr_id);
	int round = worker->received++, sender = (rank + settings.ranks - 1) % settings.ranks;
	unsigned char difference = 0;

	for (uint32_t at = 0; at < wc->byte_len; at++)
		difference |= message[at] ^ byte_of(sender, round, at);
	check(wc->byte_len == length_in(round) && !difference, "message", round);
	post_receive(worker, (int)wc->wr_id);
}

static void note_failure(struct worker *worker, const struct ibv_wc *wc)
{
	if (worker->result || wc->qp_num != worker->to_right->qp_num)
		return;
	printf("rank %d: round %d: %s\n", rank, worker->rounds, ibv_wc_status_str(wc->status));
	worker->result =
		wc->status == IBV_WC_RETRY_EXC_ERR ? RANK_RETRY_EXCEEDED : RANK_OTHER_STATUS;
}

/* Only while a round is under way does it sleep without limit, so a lost event shows as a hang. */
static bool next_completion(const struct worker *worker, struct ibv_wc *wc, bool is_due)
{
	struct pollfd readable = { .events = POLLIN };
	struct ibv_cq *cq;
	void *cq_context;

	if (ibv_poll_cq(worker->cq, 1, wc))
		return true;
	if (!worker->channel)
		return false;
	must(!ibv_req_notify_cq(worker->cq, 0), "ibv_req_notify_cq");
	if (ibv_poll_cq(worker->cq, 1, wc))
		return true;
	readable.fd = worker->channel->fd;
	if (poll(&readable, 1, is_due ? -1 : 10) == 1) {
		must(!ibv_get_cq_event(worker->channel, &cq, &cq_context), "ibv_get_cq_event");
		ibv_ack_cq_events(cq, 1);
	}
	return false;
}

/* Returns whether there was a completion. */
static bool step(struct worker *worker, bool is_due)
{
	struct ibv_wc wc;

	if (!next_completion(worker, &wc, is_due))
		return false;
	if (wc.status)
		note_failure(worker, &wc);
	else if (wc.opcode == IBV_WC_RECV)
		take_message(worker, &wc);
	else
		finish_round(worker);
	return true;
}

static void tear_down(struct worker *worker)
{
	void *memory = worker->mr->addr;

	must(!ibv_destroy_qp(worker->to_right) && !ibv_destroy_qp(worker->to_left) &&
		     !ibv_dereg_mr(worker->mr) && !ibv_destroy_cq(worker->cq) &&
		     !(worker->channel && ibv_destroy_comp_channel(worker->channel)),
	     "tearing down");
	free(memory);
}

static void print_events(void)
{
	struct ibv_async_event event;

	must(!fcntl(context->async_fd, F_SETFL, O_NONBLOCK), "fcntl");
	while (!ibv_get_async_event(context, &event)) {
		printf("rank %d: event: %s\n", rank, ibv_event_type_str(event.event_type));
		ibv_ack_async_event(&event);
	}
}

static void *work(void *argument)
{
	struct worker *worker = argument;

	set_up(worker);
	while (!worker->result && (!settings.rounds || worker->rounds < settings.rounds)) {
		if (!worker->waiting)
			start_round(worker);
		step(worker, true);
	}
	worker->own->stage = OVER;
	/* An endless ring ends as each rank's leaving makes the next one fail. */
	for (bool last_look = !settings.rounds; !last_look;) {
		last_look = worker->left->stage == OVER;
		while (step(worker, false))
			;
	}
	print_events();
	tear_down(worker);
	return NULL;
}

int run_rank(int own_rank)
{
	struct worker workers[MAX_THREADS];
	pthread_t threads[MAX_THREADS];
	struct ibv_device **devices = ibv_get_device_list(NULL);
	int ranks = settings.ranks, result = RANK_DONE;

	rank = own_rank;
	must(devices && devices[0], "ibv_get_device_list");
	context = ibv_open_device(devices[0]);
	must(context && !ibv_query_port(context, PORT, &port), "ibv_open_device");
	ibv_free_device_list(devices);
	pd = ibv_alloc_pd(context);
	must(pd, "ibv_alloc_pd");
	for (int i = 0; i < settings.threads; i++) {
		workers[i] = (struct worker){ .own = &board[rank][i],
					      .left = &board[(rank + ranks - 1) % ranks][i],
					      .right = &board[(rank + 1) % ranks][i] };
		must(!pthread_create(&threads[i], NULL, work, &workers[i]), "pthread_create");
	}
	for (int i = 0; i < settings.threads; i++) {
		pthread_join(threads[i], NULL);
		result = result ? result : workers[i].result;
		board[rank][i].received = workers[i].received;
	}
	must(!ibv_dealloc_pd(pd) && !ibv_close_device(context), "closing");
	return result;
}
