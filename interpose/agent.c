#include "interpose/agent.h"

#include "interpose/mpi/call.h"
#include "interpose/process.h"
#include "interpose/status.h"
#include "interpose/unmap/regions.h"
#include "interpose/verbs/calls.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LAST_LOOK_NS (50 * VS_MS)

static atomic_bool is_failing;

static void *serve(void *data)
{
	struct vs_page *page = data;

	/* For good: nothing that this thread calls is the program's doing. */
	vs_self.busy = true;
	vs_self.tid = (uint32_t)gettid();
	prctl(PR_SET_NAME, "verbscope");
	for (;;) {
		uint32_t request = page->request;

		if (request == page->answered) {
			syscall(SYS_futex, &page->request, FUTEX_WAIT, request, NULL, NULL, 0);
			continue;
		}
		vs_objects_visit(VS_CONTEXT, vs_capture_ports);
		if (!atomic_exchange(&is_failing, false)) {
			vs_mpi_capture();
			vs_objects_visit(VS_CQ, vs_capture_polling);
			vs_objects_visit(VS_QP, vs_capture_qp);
		}
		page->answered = request;
		syscall(SYS_futex, &page->answered, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
	}
	return NULL;
}

void vs_agent_last_look(void)
{
	uint32_t answered = vs_page->answered;

	/* The agent may be at a capture, which looks at the ports too. */
	if (answered != vs_page->request)
		return;
	is_failing = true;
	vs_page->request++;
	syscall(SYS_futex, &vs_page->request, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
	syscall(SYS_futex, &vs_page->answered, FUTEX_WAIT, answered,
		&(struct timespec){ .tv_nsec = LAST_LOOK_NS }, NULL, 0);
}

void vs_agent_start(bool forked)
{
	sigset_t all, usual;
	pthread_t thread;

	if (forked) {
		vs_mpi_disown();
		vs_regions_after_fork();
		vs_objects_disown();
	}
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &usual);
	if (!pthread_create(&thread, NULL, serve, vs_page))
		pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
}
