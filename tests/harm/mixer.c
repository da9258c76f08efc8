/*
 * mixer SEED: takes random steps that are hard on a tracer, prints what it sees of each, and ends
 * in a random way. All that it prints follows from the seed.
 *
 * mixer threads: 4,000 threads post once each. mixer look: lists its descriptors and threads.
 * mixer forks: forks while a thread makes calls whose stacks are recorded.
 */
#include "tests/interpose/rig.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
enum { STEPS = 8, THREADS = 4, FILES = 8, FEW_FILES = 64 };

static struct rig rig;
static unsigned seed;
static volatile sig_atomic_t alarms;

static int draw(int below)
{
	return rand_r(&seed) % below;
}

/* A device with no state, so that any thread, child or handler may use it at any time. */
static int post_nowhere(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	return 0;
}

static int poll_as_asked(struct ibv_cq *cq, int room, struct ibv_wc *wc)
{
	*wc = (struct ibv_wc){ .wr_id = 7, .qp_num = rig.qp->qp_num };
	return room;
}

static void traffic(long laps)
{
	struct ibv_sge sge = { .length = 8 };
	struct ibv_send_wr wr = { .sg_list = &sge, .num_sge = 1, .opcode = IBV_WR_SEND }, *bad;
	int saved_errno = errno;
	struct ibv_wc wc;

	for (long lap = 0; lap < laps; lap++) {
		errno = EDOM;
		MUST(!ibv_post_send(rig.qp, &wr, &bad));
		MUST(ibv_poll_cq(rig.cq, lap % 2, &wc) == lap % 2 && errno == EDOM);
	}
	errno = saved_errno;
}

static void *traffic_thread(void *laps)
{
	traffic((long)laps);
	return NULL;
}

static void run_threads(long laps, void (*meanwhile)(void))
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		MUST(!pthread_create(&threads[i], NULL, traffic_thread, (void *)laps));
	if (meanwhile)
		meanwhile();
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void burst(void)
{
	traffic(draw(5000));
}

static void many_threads(void)
{
	for (int round = draw(20); round--;)
		run_threads(draw(50), NULL);
}

static void reap(pid_t child)
{
	int status;

	MUST(child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child);
	printf("child: %#x\n", status);
}

static void fork_child(void)
{
	int way = draw(5), laps = draw(2) * draw(2000);
	pid_t child = fork();

	if (child) {
		reap(child);
		return;
	}
	traffic(laps);
	if (way == 0)
		execlp("false", "false", NULL);
	if (way == 1)
		raise(SIGKILL);
	if (way == 2)
		raise(SIGTERM);
	if (way == 3)
		exit(laps % 100);
	_exit(laps % 50);
}

static void fork_among_threads(void)
{
	run_threads(2000, fork_child);
}

static void spawn_shell(void)
{
	/* NOLINTNEXTLINE(cert-env33-c) */
	printf("system: %#x\n", system("exit 5"));
}

static void set_alarms(void (*handler)(int signal), int microseconds)
{
	struct timeval span = { .tv_usec = microseconds };

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = handler }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ span, span }, NULL);
}

static void post_from_handler(int signal)
{
	traffic(3);
	alarms++;
}

static void traffic_under_signals(void)
{
	alarms = 0;
	set_alarms(post_from_handler, 100 + draw(200));
	while (alarms < 5)
		traffic(100);
	set_alarms(SIG_IGN, 0);
}

static void show_signals(void)
{
	struct sigaction action;
	sigset_t blocked;

	sigprocmask(SIG_BLOCK, NULL, &blocked);
	for (int signal = 1; signal < SIGRTMIN; signal++)
		if (!sigaction(signal, NULL, &action) &&
		    (action.sa_handler != SIG_DFL || sigismember(&blocked, signal)))
			printf("signal %d\n", signal);
}

static void close_files(void)
{
	for (int fd = STDERR_FILENO + 1; fd < FD_SETSIZE; fd++)
		close(fd);
}

static void reopen_descriptors(void)
{
	int files[FILES];
	pid_t child;

	close_files();
	for (int i = 0; i < FILES; i++)
		files[i] = open(".", O_TMPFILE | O_RDWR, 0600);
	burst();
	child = fork();
	for (int i = 0; !child && i < FILES; i++)
		MUST(write(files[i], "result", 6) == 6);
	if (!child)
		_exit(0);
	reap(child);
	for (int i = 0; i < FILES; i++)
		printf("file %d: %ld\n", files[i], (long)lseek(files[i], 0, SEEK_END));
}

static void run_out_of_descriptors(void)
{
	int opened = 0;

	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ FEW_FILES, FEW_FILES });
	while (open("/dev/null", O_RDONLY) >= 0)
		opened++;
	printf("opened %d\n", opened);
	run_threads(draw(3000), burst);
	close_files();
}

static void limit_files(void)
{
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1 << 17, 1 << 17 });
	burst();
}

static void say_goodbye(void)
{
	traffic(10);
	puts("exit handler");
}

static void exit_now(int signal)
{
	set_alarms(SIG_IGN, 0);
	exit(3);
}

static void *exit_later(void *status)
{
	traffic(500);
	if (status)
		exit((int)(long)status);
	return NULL;
}

static int end(void)
{
	pthread_t thread;

	switch (draw(8)) {
	case 0:
		set_alarms(exit_now, 100 + draw(1000));
		traffic(LONG_MAX);
		break;
	case 1:
		pthread_create(&thread, NULL, exit_later, (void *)4L);
		traffic(LONG_MAX);
		break;
	case 2:
		pthread_create(&thread, NULL, exit_later, NULL);
		pthread_exit(NULL);
	case 3:
		abort();
	case 4:
		kill(getpid(), SIGTERM);
		pause();
		break;
	case 5:
		execlp("true", "true", NULL);
		break;
	case 6:
		_exit(6);
	default:
		break;
	}
	return 7;
}

static void look(void)
{
	char command[128];

	run_threads(5000, NULL);
	snprintf(command, sizeof(command),
		 "cd /proc/%d; ls fd; grep -c lttng maps; cat task/*/comm", getpid());
	MUST(!system(command)); /* NOLINT(cert-env33-c) */
}

static void *register_memory(void *unused)
{
	static char buffer[64];

	for (;;)
		MUST(!ibv_dereg_mr(ibv_reg_mr(rig.pd, buffer, sizeof(buffer), 0)));
}

static int stop_at_first(struct dl_phdr_info *module, size_t size, void *unused)
{
	return 1;
}

/* A child needs the loader's list for dlopen, and before glibc 2.35 for each exception. */
static void fork_among_registrations(void)
{
	pthread_t thread;
	int status = 0;

	MUST(!pthread_create(&thread, NULL, register_memory, NULL));
	for (int i = 0; i < 200 && !status; i++) {
		pid_t child = fork();

		if (!child) {
			alarm(20);
			_exit(!dl_iterate_phdr(stop_at_first, NULL));
		}
		MUST(waitpid(child, &status, 0) == child);
	}
	printf("child: %#x\n", status);
}

int main(int argc, char **argv)
{
	static void (*const steps[])(void) = {
		burst,	      many_threads,	     fork_child,	 fork_among_threads,
		spawn_shell,  traffic_under_signals, reopen_descriptors, run_out_of_descriptors,
		show_signals, limit_files,
	};

	MUST(argc == 2);
	setvbuf(stdout, NULL, _IONBF, 0);
	rig.context = mockdv_open_device(*ibv_get_device_list(NULL));
	rig.context->ops.post_send = post_nowhere;
	rig.context->ops.poll_cq = poll_as_asked;
	rig.pd = ibv_alloc_pd(rig.context);
	rig.cq = ibv_create_cq(rig.context, 1, NULL, NULL, 0);
	rig.qp = make_qp(rig.pd, rig.cq);
	for (int round = 0; !strcmp(argv[1], "threads") && round < 1000; round++)
		run_threads(1, NULL);
	if (!strcmp(argv[1], "look"))
		look();
	if (!strcmp(argv[1], "forks"))
		fork_among_registrations();
	seed = (unsigned)strtoul(argv[1], NULL, 10);
	if (!seed)
		return 0;
	atexit(say_goodbye);
	for (int step = 0; step < STEPS; step++)
		steps[draw(COUNT(steps))]();
	return end();
}
