#include "interpose/agent.h"

#include "base/kernel.h"
#include "base/thread_names.h"
#include "interpose/libfabric/objects.h"
#include "interpose/messaging/queues.h"
#include "interpose/mlx5/readings.h"
#include "interpose/mpi/call.h"
#include "interpose/nccl/nccl.h"
#include "interpose/process.h"
#include "interpose/status.h"
#include "interpose/ucx/library.h"
#include "interpose/verbs/calls.h"
#include "interpose/writers.h"

#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LAST_LOOK_NS (50 * VS_MS)

/* How often the agent looks whether it is the last thread, once the main one has ended. */
#define ALONE_NS (10 * VS_MS)

static atomic_bool is_running, is_failing, main_has_ended;
static pthread_key_t main_key;
static bool has_main_key;
static sigset_t usual_signals;

static void wake_agent(void)
{
	syscall(SYS_futex, &vs_page->request, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* Only pthread_exit and cancellation get here. Otherwise main takes the process along. */
static void note_end_of_main(void *unused)
{
	main_has_ended = true;
	vs_page->request++;
	wake_agent();
}

void vs_watch_main_thread(void)
{
	is_running = main_has_ended = false;
	if (has_main_key)
		pthread_setspecific(main_key, &main_key);
}

__attribute__((constructor)) static void watch_first_thread(void)
{
	has_main_key = vs_expects_recorder() && !pthread_key_create(&main_key, note_end_of_main);
	if (has_main_key)
		pthread_setspecific(main_key, &main_key);
}

/* The folder has two links, and one for each thread. A main thread that has ended stays in it. */
static bool is_last_thread(void)
{
	struct stat threads;

	return stat("/proc/self/task", &threads) || threads.st_nlink <= 4;
}

static void answer(struct vs_page *page, uint32_t request)
{
	vs_take_writer();
	vs_objects_visit(VS_CONTEXT, vs_capture_ports);
	vs_mlx5_capture(is_failing ? VS_AT_EXIT : VS_AT_CAPTURE);
	vs_nccl_restate();
	if (!atomic_exchange(&is_failing, false)) {
		vs_mpi_capture();
		vs_messaging_capture();
		vs_ucx_capture();
		vs_fi_capture();
		vs_objects_visit(VS_CQ, vs_capture_polling);
		vs_objects_visit(VS_QP, vs_capture_qp);
	}
	page->answered = request;
	syscall(SYS_futex, &page->answered, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static void describe_socket(struct vs_socket_question *question)
{
	uint32_t asked = question->asked;

	question->answer = vs_read_tcp_connection(question->fd);
	question->answered = asked;
	syscall(SYS_futex, &question->answered, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static void *serve(void *data)
{
	struct vs_page *page = data;

	/* Nothing that this thread calls is the program's doing. */
	vs_self.busy = true;
	vs_self.tid = (uint32_t)vs_thread_id();
	prctl(PR_SET_NAME, VS_AGENT_THREAD);
	while (!main_has_ended || !is_last_thread()) {
		uint32_t request = page->request;

		if (request != page->answered)
			answer(page, request);
		else if (page->socket.asked != page->socket.answered)
			describe_socket(&page->socket);
		else
			syscall(SYS_futex, &page->request, FUTEX_WAIT, request,
				main_has_ended ? &(struct timespec){ .tv_nsec = ALONE_NS } : NULL,
				NULL, 0);
	}
	/* The C library now runs the program's exit handlers here. */
	is_running = false;
	vs_self.busy = false;
	pthread_sigmask(SIG_SETMASK, &usual_signals, NULL);
	return NULL;
}

void vs_agent_last_look(void)
{
	uint32_t answered = vs_page->answered;

	/* The agent may be at a capture, which looks at the ports too. */
	if (!is_running || answered != vs_page->request)
		return;
	is_failing = true;
	vs_page->request++;
	wake_agent();
	syscall(SYS_futex, &vs_page->answered, FUTEX_WAIT, answered,
		&(struct timespec){ .tv_nsec = LAST_LOOK_NS }, NULL, 0);
}

void vs_agent_start(void)
{
	pthread_t thread;
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &usual_signals);
	is_running = !pthread_create(&thread, NULL, serve, vs_page);
	if (is_running)
		pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &usual_signals, NULL);
}
