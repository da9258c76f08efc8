#include "transport/softdev/nic.h"

#include "base/environment.h"
#include "transport/softdev/copy.h"
#include "transport/softdev/driver.h"
#include "transport/softdev/faults.h"

#include <stdlib.h>
#include <unistd.h>

#define LOOK_AGAIN_NS (20 * VS_MS)
#define LINGER_NS VS_SECOND

struct vs_nic vs_nic = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* The child is a new node if it opens the device. It must not touch the heap: see fork.c. */
static void forget_parent(void)
{
	vs_nic = (struct vs_nic){ .lock = PTHREAD_MUTEX_INITIALIZER, .forks = vs_nic.forks + 1 };
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_parent);
}

/* An adapter would have acknowledged what the process saw arrive, and sent what it was given. */
__attribute__((destructor)) static void linger(void)
{
	uint64_t until = vs_read_clock(CLOCK_REALTIME) + LINGER_NS;
	struct timespec limit = { (time_t)(until / VS_SECOND), (long)(until % VS_SECOND) };
	bool pending = vs_nic.id;

	while (pending && !pthread_mutex_timedlock(&vs_nic.lock, &limit)) {
		vs_progress();
		pending = (vs_nic.busy_qps || (vs_wire_has_backlog() && !vs_nic.faulty)) &&
			  vs_read_clock(CLOCK_REALTIME) < until;
		vs_leave();
		if (pending)
			usleep(100);
	}
}

static int join(void)
{
	struct vs_launch launch;
	uint64_t never_opened = 0;
	int error = vs_attach_fabric(), order;

	if (error)
		return error;
	if (!vs_nic.qp_table)
		vs_nic.qp_table = calloc(VS_QP_SLOTS, sizeof(*vs_nic.qp_table));
	if (!vs_nic.mr_table)
		vs_nic.mr_table = calloc(VS_MR_SLOTS, sizeof(*vs_nic.mr_table));
	if (!vs_nic.qp_table || !vs_nic.mr_table)
		return -ENOMEM;
	vs_read_launch(&launch);
	order = (int)vs_fabric->joined++;
	vs_nic.rank = launch.rank < 0 ? order : launch.rank;
	atomic_compare_exchange_strong(&vs_fabric->opened, &never_opened, vs_now());
	error = vs_start_thread();
	if (error)
		return error;
	vs_guard_copies();
	vs_start_faults();
	return 0;
}

int vs_start_nic(void)
{
	int error, cancel;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	vs_lock();
	error = vs_nic.id ? 0 : join();
	pthread_mutex_unlock(&vs_nic.lock);
	pthread_setcancelstate(cancel, NULL);
	return error;
}

void vs_lock(void)
{
	if (!pthread_mutex_trylock(&vs_nic.lock))
		return;
	vs_nic.waiting++;
	pthread_mutex_lock(&vs_nic.lock);
	vs_nic.waiting--;
}

bool vs_enter(struct ibv_context *context)
{
	if (vs_context_of(context)->forks != vs_nic.forks) {
		errno = EIO;
		return false;
	}
	vs_lock();
	return true;
}

void vs_leave(void)
{
	while (vs_nic.overrun)
		vs_fail_overrun_qps();
	if (vs_nic.id)
		vs_flush_wire();
	pthread_mutex_unlock(&vs_nic.lock);
}

int vs_leave_with(int error)
{
	vs_leave();
	if (error)
		errno = error;
	return error;
}

int vs_admit(struct ibv_context *context, uint64_t *count, uint64_t limit, uint32_t *handle)
{
	if (!vs_enter(context))
		return EIO;
	if (*count >= limit)
		return vs_leave_with(ENOMEM);
	++*count;
	*handle = vs_nic.handles++;
	return vs_leave_with(0);
}

void vs_deliver(const struct vs_header *header, const void *payload)
{
	struct vs_qp *qp;

	if (header->type == VS_MANAGEMENT) {
		vs_deliver_management(header, payload);
		return;
	}
	qp = vs_find_qp(header->qpn);
	if (!qp)
		return;
	if (header->type >= VS_DATA)
		vs_take_response(qp, header, payload);
	else
		vs_take_request(qp, header, payload);
	vs_run_qp(qp);
}

bool vs_progress(void)
{
	unsigned before = vs_nic.activity;
	bool moved = vs_run_wire();
	struct vs_qp *qp, *next;

	if (vs_nic.driver)
		vs_nic.driver->poll();
	DL_FOREACH_SAFE2(vs_nic.busy_qps, qp, next, next_busy)
		vs_run_qp(qp);
	return moved || vs_nic.activity != before;
}

bool vs_listen(void)
{
	atomic_store_explicit(&vs_nic.polls, 0, memory_order_relaxed);
	vs_nic.node->listening = true;
	atomic_thread_fence(memory_order_seq_cst);
	return vs_progress();
}

void vs_prepare_to_block(void)
{
	if (vs_listen() && vs_progress())
		vs_ring(vs_nic.node);
}

void vs_set_alarm(uint64_t time)
{
	if (time >= vs_nic.alarm)
		return;
	vs_nic.alarm = time;
	if (time < vs_nic.asleep_until)
		vs_ring(vs_nic.node);
}

void vs_look_again_soon(void)
{
	vs_set_alarm(vs_coarse_now() + LOOK_AGAIN_NS);
}

void vs_run_timers(uint64_t now)
{
	vs_nic.alarm = VS_NEVER;
	if (vs_nic.faulty)
		vs_run_faults();
	vs_progress();
	vs_run_qp_timers(now);
	vs_run_manager(now);
	if (vs_nic.busy_qps || vs_wire_has_backlog())
		vs_look_again_soon();
}
