/*
 * The adapter's own thread. While the program polls, it only naps, and senders spend no system call
 * on it. Once the polls stop it listens, and each arrival wakes it. A doorbell record wakes
 * nobody, so while there are any it looks at them: soon after traffic, and then ever more rarely.
 */
#include "base/thread_names.h"
#include "transport/softdev/faults.h"
#include "transport/softdev/nic.h"

#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NAP_NS VS_MS
#define ENOUGH_POLLS 32
/* How long to stay awake for the next frame of a long message. */
#define STREAM_NS (60 * VS_US)
/* After a peer had to nudge us, how many times to listen although the program polls. */
#define DISTRUST 16
/* The shortest sleep between two looks at the doorbells. The program needs the core to post. */
#define GLANCE_NS (25 * VS_US)

struct start {
	sem_t done;
	int error;
};

/* Linux 6.12 lets a thread with a short time slice run ahead of one that computes. */
static void ask_for_short_slices(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attr = { .size = sizeof(attr), .runtime = 100 * VS_US };

	attr.nice = getpriority(PRIO_PROCESS, 0);
	if (sched_getscheduler(0) == SCHED_OTHER)
		syscall(SYS_sched_setattr, 0, &attr, 0);
}

/* Works until nothing moves. Returns whether anything did. */
static bool serve(bool then_listen)
{
	uint64_t stay_until = 0;
	bool served = false;

	for (;;) {
		uint64_t now = vs_now();
		bool moved;

		pthread_mutex_lock(&vs_nic.lock);
		if (now >= vs_nic.alarm)
			vs_run_timers(now);
		else if (vs_nic.faulty)
			vs_run_faults(); /* another process may have set one off */
		moved = vs_progress();
		if (vs_nic.streaming && vs_fabric->crowd <= 1)
			stay_until = vs_now() + STREAM_NS;
		vs_nic.streaming = false;
		if (!moved && then_listen && now >= stay_until)
			moved = vs_listen();
		vs_leave();
		served |= moved;
		if (!then_listen || (!moved && now >= stay_until))
			return served;
		/* The lock is not fair, and the program's threads come first. */
		if (vs_nic.waiting)
			sched_yield();
		if (vs_nic.polls >= ENOUGH_POLLS)
			stay_until = 0;
	}
}

void vs_count_doorbells(int change)
{
	vs_nic.doorbells += (unsigned)change;
	if (change > 0)
		vs_ring(vs_nic.node);
}

/* A post waits for a quarter as long as the adapter has been idle, or for one nap. */
static uint64_t next_look_at_doorbells(void)
{
	static unsigned activity;
	static uint64_t idle_since;
	uint64_t now;

	if (!vs_nic.doorbells)
		return VS_NEVER;
	now = vs_now();
	if (activity != vs_nic.activity) {
		activity = vs_nic.activity;
		idle_since = now;
	}
	return now + MIN(MAX((now - idle_since) / 4, GLANCE_NS), NAP_NS);
}

static _Noreturn void run(struct vs_node *node)
{
	unsigned distrust = 0;

	for (;;) {
		uint32_t bell = node->bell;
		bool nudged = node->nudged && atomic_exchange(&node->nudged, false);
		bool nap = atomic_exchange(&vs_nic.polls, 0) >= ENOUGH_POLLS && !nudged &&
			   !distrust && vs_fabric->crowd <= 1;
		uint64_t until;

		vs_nic.asleep_until = 0;
		if (distrust)
			distrust--;
		if ((!nap || vs_now() >= vs_nic.alarm) && serve(!nap) && nudged)
			distrust = DISTRUST;
		/* In this order, so that whoever sets an earlier alarm either rings or is seen. */
		vs_nic.asleep_until = until = nap ? vs_now() + NAP_NS : next_look_at_doorbells();
		vs_nic.asleep_until = until = MIN(until, vs_nic.alarm);
		vs_await_bell(node, bell, until);
	}
}

static void *begin(void *argument)
{
	struct start *start = argument;
	struct vs_node *node = vs_take_node();
	int error = -EUSERS;

	if (node) {
		node->rank = vs_nic.rank;
		vs_nic.node = node;
		vs_nic.id = node->id;
		error = vs_open_wire();
	}
	if (error)
		vs_nic.id = 0;
	start->error = error;
	sem_post(&start->done);
	if (error)
		return NULL;
	pthread_setname_np(pthread_self(), VS_ADAPTER_THREAD);
	ask_for_short_slices();
	if (vs_fabric->mlx5)
		prctl(PR_SET_TIMERSLACK, VS_US);
	run(node);
}

int vs_start_thread(void)
{
	struct start start = { 0 };
	sigset_t blocked, before;
	pthread_t thread;
	int error;

	sem_init(&start.done, 0, 0);
	sigfillset(&blocked);
	sigdelset(&blocked, SIGSEGV);
	sigdelset(&blocked, SIGBUS);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	error = pthread_create(&thread, NULL, begin, &start);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error)
		return -error;
	pthread_detach(thread);
	while (sem_wait(&start.done))
		;
	return start.error;
}
