/*
 * scripted-rank STEP...: plays a rank for the recorder's tests, with neither MPI nor the preload.
 * It makes a status page and then takes the steps of the table below, such as `emit=100`.
 */
#include "base/clock.h"
#include "base/environment.h"
#include "journal/page.h"
#include "journal/writer.h"
#include "record/lttng/scratch.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct vs_page *page;
static struct vs_journal journal;
static struct vs_writer writer, agents_writer;
static char **later_steps;

static void make_page(void)
{
	const char *folder = getenv(VS_ENV_PAGES);
	char draft[PATH_MAX], path[PATH_MAX];
	struct vs_launch launch;
	int fd;

	if (!folder)
		errx(1, "not under a recorder");
	snprintf(draft, sizeof(draft), "%s/.%d", folder, getpid());
	snprintf(path, sizeof(path), "%s/%d", folder, getpid());
	fd = open(draft, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0 || ftruncate(fd, sizeof(*page)))
		err(1, "%s", draft);
	page = mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	vs_read_launch(&launch);
	page->pid = getpid();
	page->rank = launch.rank;
	page->ranks = launch.ranks;
	page->status = -1;
	page->writers = 2;
	page->threads->tid = getpid();
	if (rename(draft, path))
		err(1, "%s", path);
}

static void *answer_captures(void *unused)
{
	for (;;) {
		uint32_t request = page->request;

		if (request != page->answered) {
			vs_write_event(&agents_writer, VS_EV_qp_state,
				       &(&(struct vs_ev_qp_state){ .qp = 7 })->head, 0);
			page->answered = request;
		}
		syscall(SYS_futex, &page->request, FUTEX_WAIT, request, NULL, NULL, 0);
	}
	return NULL;
}

static void start_tracing(void)
{
	char scratch[PATH_MAX];
	pthread_t agent;

	snprintf(scratch, sizeof(scratch), "%s/..", getenv(VS_ENV_PAGES));
	if (!vs_open_journal(&journal, scratch))
		err(1, "%s", scratch);
	writer = (struct vs_writer){ .status = page->threads,
				     .has_counter = journal.settings->has_counter,
				     .journal = &journal };
	agents_writer = writer;
	agents_writer.status++;
	agents_writer.number++;
	pthread_create(&agent, NULL, answer_captures, NULL);
	page->error = vs_make_rings(&writer) ? 0 : errno;
	page->tracing = page->error ? VS_TRACING_FAILED : VS_TRACING_ON;
}

static void emit(long count)
{
	static long sent;

	while (page->tracing == VS_TRACING_ON && count--)
		vs_write_event(
			&writer, VS_EV_mpi_send,
			&(&(struct vs_ev_mpi_send){ .count = ++sent, .mode = VS_SEND_SYNCHRONOUS })
				 ->head,
			0);
}

/* As when the counter steps more slowly than events come. */
static void emit_at_once(long count)
{
	uint64_t stamp = vs_stamp(writer.has_counter);
	struct vs_ring *ring = &writer.rings[VS_TRAFFIC_RING];
	struct vs_ev_mpi_send event = { .mode = VS_SEND_SYNCHRONOUS };
	size_t size = vs_record_size(VS_EV_mpi_send, &event.head);

	while (count-- && vs_has_room(ring, size)) {
		struct vs_record record =
			vs_begin_record(&writer, ring, VS_EV_mpi_send, size, 0, 0, stamp);

		vs_put_record(ring->at, &record, &event.head);
		vs_end_record(&writer, ring, ring->at, &record);
	}
}

static void fail(long count)
{
	struct vs_ev_completion event = { .status = IBV_WC_RETRY_EXC_ERR };

	while (count--)
		vs_write_event(&writer, VS_EV_completion, &event.head, 0);
}

/* As a thread that could get no ring. */
static void emit_in_vain(long count)
{
	page->unplaced += (uint32_t)count;
}

/* Dies with a record half written: it faults as it copies the sequence. */
static void tear(long unused)
{
	struct vs_ev_mpi_wait event = {
		.ops = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
		.ops_len = 100,
	};

	vs_write_event(&writer, VS_EV_mpi_wait, &event.head, 0);
}

/* A wild write over the header of its ring of traffic, and over so many of the latest bytes. */
static void scribble(long bytes)
{
	const struct vs_ring *ring = &writer.rings[VS_TRAFFIC_RING];

	memset(ring->header, 0xa5, sizeof(*ring->header));
	memset(ring->at - bytes, 0xa5, (size_t)bytes);
}

static void say_ready(long unused)
{
	printf("ready %d\n", getpid());
	fflush(stdout);
}

static void sleep_ms(long ms)
{
	usleep((useconds_t)ms * 1000);
}

static void await_file(long number)
{
	char name[32];

	snprintf(name, sizeof(name), "go%ld", number);
	while (access(name, F_OK))
		sleep_ms(5);
}

static void block(long on)
{
	page->threads->waiting = (int32_t)on;
}

static void poll_for(long ms)
{
	for (; ms > 0; ms -= 5) {
		page->threads->polled_ns = vs_coarse_now();
		sleep_ms(5);
	}
}

static void progress_for(long ms)
{
	for (; ms > 0; ms -= 5) {
		page->threads->progress++;
		sleep_ms(5);
	}
}

static void spin_for_ever(long unused)
{
	for (;;)
		vs_now();
}

static void wait_on_futex(long unused)
{
	static uint32_t never;

	for (;;)
		syscall(SYS_futex, &never, FUTEX_WAIT, 0, NULL, NULL, 0);
}

/* Until its input has something to read. Exits if the call is interrupted. */
static void wait_in_epoll(long unused)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(0);

	if (epoll_ctl(epoll, EPOLL_CTL_ADD, STDIN_FILENO, &event) ||
	    epoll_wait(epoll, &event, 1, -1) < 0)
		err(1, "epoll");
}

static void raise_signal(long signal)
{
	raise((int)signal);
}

static void ignore_signal(long number)
{
	signal((int)number, SIG_IGN);
}

static void say_caught(int signal)
{
	if (write(STDOUT_FILENO, "caught\n", 7) < 0)
		_exit(1);
}

static void catch_signal(long number)
{
	signal((int)number, say_caught);
}

static void exit_with(long status)
{
	_exit((int)status);
}

static void exec_self(long unused)
{
	execv("/proc/self/exe", later_steps - 1);
	err(1, "exec");
}

static const struct {
	const char *name;
	void (*take)(long value);
} steps[] = {
	{ "emit", emit },
	{ "tie", emit_at_once },
	{ "fail", fail },
	{ "unplaced", emit_in_vain },
	{ "tear", tear },
	{ "scribble", scribble },
	{ "ready", say_ready },
	{ "sleep", sleep_ms },
	{ "await", await_file },
	{ "block", block },
	{ "poll", poll_for },
	{ "progress", progress_for },
	{ "spin", spin_for_ever },
	{ "futex", wait_on_futex },
	{ "epoll", wait_in_epoll },
	{ "raise", raise_signal },
	{ "ignore", ignore_signal },
	{ "catch", catch_signal },
	{ "exit", exit_with },
	{ "exec", exec_self },
};

static void take_step(const char *step)
{
	size_t length = strcspn(step, "=");

	for (size_t i = 0; i < VS_COUNT(steps); i++) {
		if (strlen(steps[i].name) == length && !strncmp(step, steps[i].name, length)) {
			steps[i].take(step[length] ? strtol(step + length + 1, NULL, 10) : 1);
			return;
		}
	}
	errx(1, "no such step: %s", step);
}

int main(int argc, char **argv)
{
	make_page();
	if (getenv("FILE_LIMIT"))
		setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0 });
	start_tracing();
	for (later_steps = argv + 1; *later_steps;)
		take_step(*later_steps++);
	exit_with(0);
}
