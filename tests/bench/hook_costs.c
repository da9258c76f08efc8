/*
 * Prints the nanoseconds that the hooks add to calls of a device that does nothing, and those of a
 * bare write. Short bursts of each take turns.
 */
#include "journal/files.h"
#include "journal/record.h"
#include "tests/bench/bare.h"
#include "tests/bench/idle_device.h"
#include "tests/libfabric/mock.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

/* Of a libfabric that does nothing: with no hooks, and with them. A plain rig has no PD. */
static struct fid_cq *fabric_cqs[2];

/* As in most providers, the read comes back through the table as fi_cq_readfrom. */
static void read_fabric(const struct rig *rig, int count, int total)
{
	struct fid_cq *cq = fabric_cqs[rig->pd != NULL];

	for (int i = 0; i < total; i++)
		fi_cq_read(cq, completions, 1);
}

static struct row {
	const char *name;
	void (*burst)(const struct rig *rig, int count, int total);
	int count;
	bool has_company; /* a second thread does the same meanwhile, on queues of its own */
	double costs[ROUNDS];
} rows[] = {
	{ .name = "post", post, 1 },
	{ .name = "post, two threads", post, 1, true },
	{ .name = "completion", poll_for, 1 },
	{ .name = "completion, two threads", poll_for, 1, true },
	{ .name = "empty poll", poll_for, 0 },
	{ .name = "empty fi_cq_read", read_fabric, 0 },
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
		/* Not for ever, as the measured thread may have been preempted. */
		for (int i = 0; i < 3 && company_state == STARTED; i++)
			shared_row->burst(rig, shared_row->count, BURST);
		while (company_state == STARTED)
			;
		company_state = ASLEEP;
	}
	return NULL;
}

static double cost_of(const struct row *row, const struct rig *plain, const struct rig *hooked)
{
	double device = COST_OF(row->burst(plain, row->count, BURST)), cost;

	if (row->has_company) {
		shared_row = row;
		pthread_barrier_wait(&row_begins);
		while (company_state != STARTED)
			;
	}
	cost = COST_OF(row->burst(hooked, row->count, BURST));
	if (row->has_company)
		company_state = DISMISSED;
	do
		usleep(PAUSE_US);
	while (company_state != ASLEEP);
	return cost - device;
}

/* The floor of a post: its record, as a hook writes it, with nothing looked up or numbered. */
static void write_records(void)
{
	enum { SIZE = 64 };
	static struct vs_record record = { .id = VS_FORM_post_send_1, .size = SIZE };
	static char *ring;

	if (!ring)
		ring = map_ring(SIZE);
	for (int i = 0; i < BURST; i++) {
		const struct ibv_send_wr *wr = &sends[i % LIST];
		struct vs_ev_post_send event = { .wr_id = wr->wr_id,
						 .opcode = wr->opcode,
						 .flags = (uint8_t)wr->send_flags,
						 .sge_addr = &wr->sg_list->addr,
						 .sge_length = &wr->sg_list->length,
						 .sge_lkey = &wr->sg_list->lkey };

		record.stamp = vs_stamp(true);
		record.position += SIZE;
		event.qp = event.wqe = event.site = ++record.seq;
		vs_put_post_send_1(ring + record.position % ((size_t)BARE_RECORDS * SIZE), &record,
				   &event);
	}
}

int main(void)
{
	struct rig hooked = { .context = open_idle_device() };
	struct ibv_context context = { .ops = { .post_send = post_nowhere,
						.poll_cq = poll_as_asked } };
	struct rig plain = { .cq = &(struct ibv_cq){ .context = &context },
			     .qp = &(struct ibv_qp){ .context = &context } };
	struct rig other = hooked;
	double bare[ROUNDS], records[ROUNDS];
	pthread_t company;

	fabric_cqs[0] = mock_open(mock_fabric, "idle", FI_CQ_FORMAT_TAGGED).cq;
	fabric_cqs[1] = mock_open(fi_fabric, "idle", FI_CQ_FORMAT_TAGGED).cq;
	make_queues(&hooked);
	make_queues(&other);
	fill_lists(hooked.qp->qp_num);
	sched_getaffinity(0, sizeof(cpus), &cpus);
	pthread_barrier_init(&row_begins, NULL, 2);
	pthread_create(&company, NULL, keep_company, &other);
	bind_to(&cpus, 0);
	for (int round = 0; round < ROUNDS; round++) {
		bare[round] = COST_OF(write_bare_burst());
		records[round] = COST_OF(write_records());
		for (struct row *row = rows; row < rows + VS_COUNT(rows); row++)
			row->costs[round] = cost_of(row, &plain, &hooked);
	}
	print_median("bare", bare);
	print_median("record alone", records);
	for (struct row *row = rows; row < rows + VS_COUNT(rows); row++)
		print_median(row->name, row->costs);
	return 0;
}
