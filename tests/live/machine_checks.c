/*
 * machine-checks: tries what is written anew for each processor, on a child and on itself. It is in
 * C, so that an emulated machine runs it quickly. Prints the child's stack, and what fails.
 */
#include "base/clock.h"
#include "interpose/resolve.h"
#include "interpose/walk.h"
#include "journal/files.h"
#include "record/stacks/samples.h"
#include "record/stacks/stops.h"
#include "record/support.h"

#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each keeps a frame and its name. */
#define FRAME __attribute__((noinline))
#define SAMPLES 200
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))

static int failures, gate[2];
static volatile int returns;
static volatile bool *spins; /* shared with the child */

/* As an older glibc's _start is, it is at the start of its section and has no size. */
void sizeless(void);
__asm__(".pushsection .text.sizeless, \"ax\"\n.globl sizeless\n.type sizeless, %function\n"
	"sizeless: nop\nret\n.popsection");

static void fail(const char *condition)
{
	printf("failed: %s\n", condition);
	failures++;
}

bool vs_is_own(const void *address)
{
	return false;
}

FRAME void walk_own_stack(void)
{
	struct vs_walk walk = { .limit = 3 };

	vs_walk_stack(&walk, __builtin_return_address(0));
	CHECK(walk.count == 3);
	CHECK(walk.places[0] && walk.places[0] < walk.places[1] && walk.places[1] < walk.places[2]);
}

FRAME void walk_from_below(void)
{
	walk_own_stack();
	returns++;
}

FRAME void wait_at_gate(int signal)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(0);

	if (epoll_ctl(epoll, EPOLL_CTL_ADD, gate[0], &event) ||
	    epoll_wait(epoll, &event, 1, -1) != 1)
		_exit(1);
	_exit(0);
}

/* A signal finds it in no call, so only the signal's own frame tells where it was. */
FRAME void spin(void)
{
	while (returns >= 0)
		*spins = true;
}

FRAME void be_the_child(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGUSR1, wait_at_gate);
	spin();
	_exit(1);
}

static bool is_epoll_wait(long number)
{
#ifdef SYS_epoll_wait
	return number == SYS_epoll_wait;
#else
	return number == SYS_epoll_pwait;
#endif
}

/* The first frame in that function, or the depth. */
static unsigned frame_in(const struct vs_stack_sample *sample, const char *function)
{
	unsigned i = 0;

	while (i < sample->depth &&
	       strcmp(vs_symbol_at(sample->target, sample->frames[i]) ?: "", function) != 0)
		i++;
	return i;
}

static void check_stack(struct vs_stack_sample *sample)
{
	unsigned handler = frame_in(sample, "wait_at_gate"), spinner = frame_in(sample, "spin");

	for (unsigned i = 0; i < sample->depth; i++)
		printf("%#" PRIx64 " %s calls %s\n", sample->frames[i],
		       vs_symbol_at(sample->target, sample->frames[i]) ?: "?",
		       vs_callee_at(sample->target, sample->frames[i]) ?: "?");
	CHECK(!strcmp(vs_symbol_at(sample->target, (uintptr_t)sizeless + 1) ?: "", "sizeless"));
	CHECK(!sample->refusal && !sample->is_cut_short);
	CHECK(handler < spinner && spinner < frame_in(sample, "be_the_child"));
	CHECK(frame_in(sample, "be_the_child") < sample->depth);
	CHECK(handler < sample->depth &&
	      strstr(vs_callee_at(sample->target, sample->frames[handler]) ?: "", "epoll_wait"));
}

/* As for a rank that is held in our handler of SIGTERM. */
static void check_held_stack(struct vs_stack_sample *sample)
{
	static struct vs_page page;

	page.held = sample->id;
	page.held_state = 'R';
	vs_clear_sample(sample);
	vs_take_samples(&sample, 1, &(struct vs_stack_rules){ UINT64_MAX, .page = &page });
	CHECK(sample->depth && frame_in(sample, "spin") == 0);
}

static void await_epoll(pid_t child)
{
	struct vs_system_call call;

	while (!vs_read_system_call(child, &call) || !is_epoll_wait(call.number)) {
		if (waitpid(child, NULL, WNOHANG))
			errx(1, "the stop has broken off the child's call");
		vs_sleep(10 * VS_MS);
	}
}

/* As for a thread that was found running, and then went into a call. AArch64 cannot repeat that. */
static void check_unforeseen_call(pid_t child)
{
#ifndef __aarch64__
	CHECK(vs_interrupt_task(child));
	vs_resume_task(child, NULL, vs_await_stop(child, UINT64_MAX));
	await_epoll(child);
#endif
}

static void sample_a_child(void)
{
	struct vs_stack_sample *sample;
	struct vs_target target;
	int status = -1;
	pid_t child;

	spins = mmap(NULL, sizeof(*spins), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	if (spins == MAP_FAILED || pipe(gate) || (child = fork()) < 0)
		err(1, "no child");
	if (!child)
		be_the_child();
	while (!*spins)
		vs_sleep(VS_MS);
	kill(child, SIGUSR1);
	await_epoll(child);
	vs_open_target(&target, child);
	if (vs_list_threads(&target, &sample) != 1)
		errx(1, "the child has no thread");
	vs_take_samples(&sample, 1, &(struct vs_stack_rules){ .deadline = UINT64_MAX });
	await_epoll(child);
	check_stack(sample);
	check_held_stack(sample);
	check_unforeseen_call(child);
	CHECK(write(gate[1], "", 1) == 1 && waitpid(child, &status, 0) == child && status == 0);
	vs_clear_sample(sample);
	free(sample);
	vs_close_target(&target);
}

FRAME void call_without_pause(void)
{
	const char *volatile nothing = "";

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (returns >= 0)
		*spins = a64l(nothing) == 0 && vs_now();
}

/* Many samples find it in the PLT or the vDSO, which on AArch64 have no rules to unwind by. */
FRAME void sample_a_caller(void)
{
	struct vs_stack_sample *sample;
	struct vs_target target;
	uint64_t stack = 0;
	int astray = 0, cut = 0;
	pid_t child;

	*spins = false;
	child = fork();
	if (!child)
		call_without_pause();
	while (child > 0 && !*spins)
		vs_sleep(VS_MS);
	vs_open_target(&target, child);
	if (vs_list_threads(&target, &sample) != 1)
		errx(1, "the child has no thread");
	for (int i = 0; i < SAMPLES; i++) {
		unsigned frame;

		vs_take_samples(&sample, 1, &(struct vs_stack_rules){ .deadline = UINT64_MAX });
		frame = frame_in(sample, "sample_a_caller");
		if (frame < sample->depth && !stack)
			stack = sample->saved[frame].values[VS_STACK_POINTER];
		if (sample->is_cut_short && sample->depth == 1)
			cut++;
		else
			astray += frame == sample->depth ||
				  sample->saved[frame].values[VS_STACK_POINTER] != stack;
		vs_clear_sample(sample);
		vs_sleep(VS_MS);
	}
	printf("of %d samples, %d went astray and %d were cut short\n", SAMPLES, astray, cut);
	CHECK(stack && !astray);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	free(sample);
	vs_close_target(&target);
}

int main(void)
{
	uint64_t count = vs_read_counter();

	walk_from_below();
	sample_a_child();
	sample_a_caller();
	CHECK(vs_read_counter() > count);
	return failures != 0;
}
