/* Starts and stops the transport, and makes its progress. */
#include "transport/rdma/cache.h"
#include "transport/rdma/packets.h"

#include <poll.h>
#include <sched.h>

#define BATCH 16
/* Descriptors and timers cost a system call, so they are looked at only now and then. */
#define POLLS_PER_CLOCK 16
#define LOOK_NS 100000
#define POLLS_PER_YIELD 1024
#define LONGEST_FENCE_MS 32
#define MOST_READS 16

struct vs_net vs_net;

/* A peer that has disconnected may end before it has acknowledged our answer. */
static bool may_fail(const struct ibv_wc *completion)
{
	const struct vs_link *link = vs_link_of_qp(completion->qp_num);

	return vs_net.is_closing || (link && link->disconnects_heard && !link->is_used &&
				     link->room + 1 == link->depth &&
				     (completion->wr_id & VS_WORK_MASK) == VS_WORK_SEND);
}

static void take(const struct ibv_wc *completion)
{
	void *object = (void *)(completion->wr_id & ~(uint64_t)VS_WORK_MASK);
	enum vs_work work = completion->wr_id & VS_WORK_MASK;

	if (completion->status && !may_fail(completion))
		vs_fail_work(completion);
	if (work == VS_WORK_SEND)
		vs_send_completed(object);
	else if (work == VS_WORK_PACKET && vs_net.is_closing)
		vs_recycle(object);
	else if (work == VS_WORK_PACKET)
		vs_take_packet(vs_link_of_qp(completion->qp_num), object);
	else if (!vs_net.is_closing)
		vs_take_hello(object);
}

static void look_around(void)
{
	static uint64_t looked;
	struct pollfd sources[] = { { vs_net.context->async_fd, POLLIN, 0 },
				    { vs_net.channel ? vs_net.channel->fd : -1, POLLIN, 0 } };
	uint64_t now = vs_now();

	if (now - looked < LOOK_NS || vs_net.is_closing)
		return;
	looked = now;
	poll(sources, VS_COUNT(sources), 0);
	if (sources[0].revents)
		vs_take_async_events();
	if (sources[1].revents)
		vs_take_cm_events();
	vs_run_retries(now);
	vs_drop_unmapped();
}

/* A program that tests only now and then must not wait sixteen times as long for a connection. */
static bool is_time_to_look(void)
{
	static unsigned polls;
	static uint64_t tick;
	uint64_t before = tick;

	tick = vs_coarse_now();
	return !(++polls % POLLS_PER_CLOCK) || tick != before;
}

static int poll_once(void)
{
	static unsigned idle;
	struct ibv_wc completions[BATCH];
	int count = ibv_poll_cq(vs_net.cq, BATCH, completions);

	if (count < 0)
		vs_fail_link(NULL, "ibv_poll_cq");
	for (int i = 0; i < count; i++)
		take(&completions[i]);
	idle = count ? 0 : idle + 1;
	if (idle == POLLS_PER_CLOCK)
		vs_refill();
	if (idle && !(idle % POLLS_PER_YIELD))
		sched_yield();
	if (is_time_to_look())
		look_around();
	return count;
}

void vs_net_poll(void)
{
	if (vs_net.cq)
		poll_once();
	else
		sched_yield();
}

void vs_open_net(void)
{
	const struct vs_settings *settings = &vs_net.settings;

	if (vs_net.cq)
		return;
	vs_open_device();
	vs_make_buffers();
	vs_start_cache();
	vs_net.card = (struct vs_card){ .eager = settings->eager,
					.credits = settings->credits,
					.uses_cm = settings->uses_cm,
					.reads = MIN(MIN(vs_net.device.max_qp_rd_atom,
							 vs_net.device.max_qp_init_rd_atom),
						     MOST_READS) };
	vs_net.connector = settings->uses_cm ? &vs_by_cm : &vs_by_numbers;
	vs_net.connector->start(&vs_net.card);
}

/* A job of one rank needs no device until it meets another. */
void vs_net_start(const struct vs_upcalls *upcalls)
{
	vs_net.upcalls = upcalls;
	vs_read_settings(&vs_net.settings);
	if (vs_boot.size == 1)
		return;
	vs_open_net();
	vs_boot.launcher->publish(&vs_net.card, sizeof(vs_net.card));
	vs_boot.launcher->enter_fence();
	while (!vs_boot.launcher->fence_passed(-1))
		continue;
}

static void pass_fence(bool is_collective)
{
	int wait_ms = 0;

	if (vs_boot.size == 1 || !is_collective)
		return;
	vs_boot.launcher->enter_fence();
	while (!vs_boot.launcher->fence_passed(wait_ms)) {
		wait_ms = poll_once() || vs_net.busy_slots ? 0 : MIN(wait_ms + 1, LONGEST_FENCE_MS);
		vs_refill();
		look_around();
	}
}

/* After the first fence nobody needs a packet any more; after the second none is under way. */
void vs_net_stop(bool is_collective)
{
	if (!vs_net.cq)
		return;
	vs_net_disconnect_all(!is_collective);
	pass_fence(is_collective);
	vs_net.is_closing = true;
	while (vs_net.busy_slots)
		poll_once();
	pass_fence(is_collective);
	vs_free_links();
	vs_net.connector->stop();
	vs_drop_idle_regions();
	vs_close_device();
	vs_net.cq = NULL;
}

void vs_net_before_fork(void)
{
	vs_drop_idle_regions();
}
