/*
 * Prints the nanoseconds that the hooks add to calls of a device that does nothing, and those of
 * bare LTTng events. Short bursts of each take turns, with pauses in which the consumer catches up.
 */
#include "base/clock.h"
#include "tests/interpose/rig.h"

#include <unistd.h>

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/bench/bare.h"

enum { LIST = 16, BURST = 4096, ROUNDS = 101, PAUSE_US = 1000 };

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

static void bare_post(const struct rig *rig, int count)
{
	for (uint32_t i = 0; i < BURST; i++)
		lttng_ust_tracepoint(verbscope, bare_post, i);
}

static void bare_completion(const struct rig *rig, int count)
{
	for (uint32_t i = 0; i < BURST; i++)
		lttng_ust_tracepoint(verbscope, bare_completion, i);
}

static struct row {
	const char *name;
	void (*burst)(const struct rig *rig, int count);
	int count;
	double costs[ROUNDS];
} rows[] = {
	{ .name = "post", post, 1 },
	{ .name = "completion", poll_for, 1 },
	{ .name = "empty poll", poll_for, 0 },
	{ .name = "listed post", post, LIST },
	{ .name = "listed completion", poll_for, LIST },
	{ .name = "bare post", bare_post },
	{ .name = "bare completion", bare_completion },
};

static double cost_of(const struct row *row, const struct rig *rig)
{
	uint64_t start = vs_now();

	row->burst(rig, row->count);
	return (double)(vs_now() - start) / BURST;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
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

int main(void)
{
	/* A vendor's call passes no hook, so the device can be changed before the hooks adopt it.
	 */
	struct rig hooked = { .context = mockdv_open_device(*ibv_get_device_list(NULL)) };
	struct ibv_context context = { .ops = { .post_send = post_nowhere,
						.poll_cq = poll_as_asked } };
	struct rig plain = { .cq = &(struct ibv_cq){ .context = &context },
			     .qp = &(struct ibv_qp){ .context = &context } };

	hooked.context->ops.post_send = post_nowhere;
	hooked.context->ops.poll_cq = poll_as_asked;
	hooked.pd = ibv_alloc_pd(hooked.context);
	hooked.cq = ibv_create_cq(hooked.context, LIST, NULL, NULL, 0);
	hooked.qp = make_qp(hooked.pd, hooked.cq);
	fill_lists(hooked.qp->qp_num);
	for (int round = 0; round < ROUNDS; round++) {
		for (struct row *row = rows; row < rows + VS_COUNT(rows); row++) {
			bool is_bare = row->burst == bare_post || row->burst == bare_completion;
			double device = is_bare ? 0 : cost_of(row, &plain);

			row->costs[round] = cost_of(row, &hooked) - device;
			usleep(PAUSE_US);
		}
	}
	for (struct row *row = rows; row < rows + VS_COUNT(rows); row++) {
		qsort(row->costs, ROUNDS, sizeof(double), by_value);
		printf("%s: %f\n", row->name, row->costs[ROUNDS / 2]);
	}
	return 0;
}
