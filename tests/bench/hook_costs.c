/*
 * Prints the nanoseconds that the hooks add to calls of a device that does nothing, and those of a
 * bare write. Short bursts of each take turns.
 */
#include "tests/bench/bare.h"
#include "tests/interpose/mock_verbs.h"
#include "tests/interpose/rig.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

enum { LIST = 16 };

static struct ibv_send_wr sends[LIST];
static struct ibv_sge sges[LIST];
static struct ibv_wc completions[LIST];

static int post_nowhere(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	return 0;
}

static int poll_as_asked(struct ibv_cq *cq, int room, struct ibv_wc *wc)
{
	return room;
}

static void post(const struct rig *rig, int count)
{
	struct ibv_send_wr *bad;

	for (int i = 0; i < BURST; i += count)
		ibv_post_send(rig->qp, &sends[LIST - count], &bad);
}

static void poll_for(const struct rig *rig, int count)
{
	for (int i = 0; i < BURST; i += count ?: 1)
		ibv_poll_cq(rig->cq, count, completions);
}

static struct row {
	const char *name;
	void (*burst)(const struct rig *rig, int count);
	int count;
	bool has_company; /* a second thread does the same meanwhile, on queues of its own */
	double costs[ROUNDS];
} rows[] = {
	{ .name = "post", post, 1 },
	{ .name = "post, two threads", post, 1, true },
	{ .name = "completion", poll_for, 1 },
	{ .name = "completion, two threads", poll_for, 1, true },
	{ .name = "empty poll", poll_for, 0 },
	{ .name = "listed post", post, LIST },
	{ .name = "listed completion", poll_for, LIST },
};

static pthread_barrier_t row_begins;
static const struct row *shared_row;
static atomic_int company_state;
enum { ASLEEP, STARTED, DISMISSED };

static void bind_to(const cpu_set_t *cpus, int index)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, cpus) && !index--)
			CPU_SET(cpu, &one);
	sched_setaffinity(0, sizeof(one), &one);
}

static cpu_set_t cpus;

static void *keep_company(void *rig)
{
	bind_to(&cpus, 1);
	for (;;) {
		pthread_barrier_wait(&row_begins);
		company_state = STARTED;
		while (company_state == STARTED)
			shared_row->burst(rig, shared_row->count);
		company_state = ASLEEP;
	}
	return NULL;
}

static double cost_of(const struct row *row, const struct rig *plain, const struct rig *hooked)
{
	double device = COST_OF(row->burst(plain, row->count)), cost;

	if (row->has_company) {
		shared_row = row;
		pthread_barrier_wait(&row_begins);
		while (company_state != STARTED)
			;
	}
	cost = COST_OF(row->burst(hooked, row->count));
	if (row->has_company)
		company_state = DISMISSED;
	do
		usleep(PAUSE_US);
	while (company_state != ASLEEP);
	return cost - device;
}

/* As a program's would, the entries of a list differ in their ids, addresses and lengths. */
static void fill_lists(uint32_t qpn)
{
	for (uint32_t i = 0; i < LIST; i++) {
		sges[i] = (struct ibv_sge){ .addr = 4096UL * i, .length = 8 + i, .lkey = 1 };
		sends[i] = (struct ibv_send_wr){ .wr_id = i,
						 .next = i + 1 < LIST ? &sends[i + 1] : NULL,
						 .sg_list = &sges[i],
						 .num_sge = 1,
						 .opcode = IBV_WR_SEND };
		completions[i] = (struct ibv_wc){
			.wr_id = i, .opcode = IBV_WC_RECV, .byte_len = 8 + i, .qp_num = qpn
		};
	}
}

static void make_queues(struct rig *rig)
{
	rig->pd = ibv_alloc_pd(rig->context);
	rig->cq = ibv_create_cq(rig->context, LIST, NULL, NULL, 0);
	rig->qp = make_qp(rig->pd, rig->cq);
}

int main(void)
{
	/* A vendor's call passes no hook, so the device can be changed before the hooks adopt it.
	 */
	struct rig hooked = { .context = mockdv_open_device(*ibv_get_device_list(NULL)) };
	struct ibv_context context = { .ops = { .post_send = post_nowhere,
						.poll_cq = poll_as_asked } };
	struct rig plain = { .cq = &(struct ibv_cq){ .context = &context },
			     .qp = &(struct ibv_qp){ .context = &context } };
	struct rig other = hooked;
	double bare[ROUNDS];
	pthread_t company;

	hooked.context->ops.post_send = post_nowhere;
	hooked.context->ops.poll_cq = poll_as_asked;
	make_queues(&hooked);
	make_queues(&other);
	fill_lists(hooked.qp->qp_num);
	sched_getaffinity(0, sizeof(cpus), &cpus);
	pthread_barrier_init(&row_begins, NULL, 2);
	pthread_create(&company, NULL, keep_company, &other);
	bind_to(&cpus, 0);
	for (int round = 0; round < ROUNDS; round++) {
		bare[round] = COST_OF(write_bare_burst());
		for (struct row *row = rows; row < rows + VS_COUNT(rows); row++)
			row->costs[round] = cost_of(row, &plain, &hooked);
	}
	print_median("bare", bare);
	for (struct row *row = rows; row < rows + VS_COUNT(rows); row++)
		print_median(row->name, row->costs);
	return 0;
}
