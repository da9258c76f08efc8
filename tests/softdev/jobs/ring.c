/*
 * soft-ring [-n RANKS] [-j THREADS] [-r ROUNDS] [-s SIZE] [-t TIMEOUT] [-c RETRIES] [-e] [-k SEED]
 *
 * Runs the ring, and prints how many messages arrived. Fails unless every rank did all its rounds.
 *
 * With -k the ring is endless, and one rank is killed at a moment drawn from SEED. A newcomer takes
 * its place on the fabric at once in half of the runs. Fails unless every other rank ends by
 * itself, on a retry error.
 */
#include "tests/softdev/jobs/ring.h"

#include <infiniband/verbs.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_RANKS 1000

struct settings settings = {
	.ranks = 2, .threads = 1, .rounds = 10, .size = 100000, .timeout = 10, .retries = 7
};
struct card (*board)[MAX_THREADS];

static pid_t pids[MAX_RANKS];

static pid_t fork_or_exit(void)
{
	pid_t pid = fork();

	if (pid < 0) {
		perror("fork");
		exit(EXIT_FAILURE);
	}
	/* Not dumpable, it is closed to its siblings even through /proc. */
	if (!pid && (prctl(PR_SET_PDEATHSIG, SIGKILL) || prctl(PR_SET_DUMPABLE, 0)))
		exit(RANK_BROKEN);
	return pid;
}

static void start_ranks(void)
{
	char text[16];

	for (int rank = 0; rank < settings.ranks; rank++) {
		pids[rank] = fork_or_exit();
		if (pids[rank])
			continue;
		snprintf(text, sizeof(text), "%d", rank);
		setenv("RANK", text, 1);
		exit(run_rank(rank));
	}
}

static void mark_over(int rank)
{
	for (int i = 0; i < settings.threads; i++)
		board[rank][i].stage = OVER;
}

/* Returns how many ended otherwise. */
static int reap(int count, int expected)
{
	int wrong = 0, status, rank;

	while (count--) {
		pid_t pid = wait(&status);

		for (rank = 0; rank < settings.ranks && pids[rank] != pid; rank++)
			;
		if (rank < settings.ranks)
			mark_over(rank);
		if (WIFSIGNALED(status))
			printf("rank %d: signal %d\n", rank, WTERMSIG(status));
		wrong += !WIFEXITED(status) || WEXITSTATUS(status) != expected;
	}
	return wrong;
}

static _Noreturn void be_newcomer(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);

	if (devices && ibv_open_device(devices[0]))
		pause();
	exit(RANK_BROKEN);
}

/* One kill in four is timed from the start, to strike while the rank sets up. */
static int kill_one(long seed)
{
	unsigned short state[3] = { (unsigned short)seed, (unsigned short)(seed * 31421), 77 };
	int victim = (int)(nrand48(state) % settings.ranks), wrong;
	bool early = nrand48(state) % 4 == 0;
	pid_t newcomer = 0;

	while (!early && board[victim][0].stage < CONNECTED)
		usleep(200);
	usleep((unsigned)(nrand48(state) % (early ? 2000 : 20000)));
	kill(pids[victim], SIGKILL);
	waitpid(pids[victim], NULL, 0);
	printf("killed rank %d %s\n", victim,
	       board[victim][0].stage < CONNECTED ? "while it set up" : "amid traffic");
	mark_over(victim);
	if (nrand48(state) % 2 && !(newcomer = fork_or_exit()))
		be_newcomer();
	wrong = reap(settings.ranks - 1, RANK_RETRY_EXCEEDED);
	if (newcomer) {
		kill(newcomer, SIGKILL);
		waitpid(newcomer, NULL, 0);
	}
	return wrong;
}

static int finish(void)
{
	int wrong = reap(settings.ranks, RANK_DONE), received = 0;

	for (int rank = 0; rank < settings.ranks; rank++)
		for (int i = 0; i < settings.threads; i++)
			received += board[rank][i].received;
	printf("%d messages\n", received);
	return wrong;
}

int main(int argc, char **argv)
{
	int *values[] = {
		['n'] = &settings.ranks, ['j'] = &settings.threads, ['r'] = &settings.rounds,
		['s'] = &settings.size,	 ['t'] = &settings.timeout, ['c'] = &settings.retries
	};
	long seed = -1;

	for (int option; (option = getopt(argc, argv, "n:j:r:s:t:c:k:e")) != -1;) {
		if (option == '?')
			return EXIT_FAILURE;
		if (option == 'e')
			settings.events = true;
		else if (option == 'k')
			seed = strtol(optarg, NULL, 10);
		else
			*values[option] = (int)strtol(optarg, NULL, 10);
	}
	if (seed >= 0)
		settings.rounds = 0;
	board = mmap(NULL, MAX_RANKS * sizeof(*board), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (board == MAP_FAILED || settings.ranks > MAX_RANKS || settings.threads > MAX_THREADS)
		return EXIT_FAILURE;
	setvbuf(stdout, NULL, _IOLBF, 0);
	start_ranks();
	return (seed >= 0 ? kill_one(seed) : finish()) ? EXIT_FAILURE : EXIT_SUCCESS;
}
