/*
 * hung SCENE, on three ranks. Each makes the file ready.RANK just before it gets stuck. The tests
 * find a line by the word in capitals on it.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static const char *scene;
static int rank, value;
static volatile sig_atomic_t is_told;

static int is(const char *name)
{
	return !strcmp(scene, name);
}

static void be_ready(void)
{
	char name[32];
	int fd;

	snprintf(name, sizeof(name), "ready.%d", rank);
	fd = creat(name, 0644);
	dprintf(fd, "%d\n", getpid());
	close(fd);
}

static void *send_under_lock(void *unused)
{
	be_ready();
	pthread_mutex_lock(&mutex); /* MUTEX */
	MPI_Send(&rank, 1, MPI_INT, 1, 8, MPI_COMM_WORLD);
	return NULL;
}

static void receive_under_mutex(void)
{
	pthread_t sender;

	pthread_mutex_lock(&mutex);
	pthread_create(&sender, NULL, send_under_lock, NULL);
	MPI_Recv(&value, 1, MPI_INT, 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* HOLDER */
	abort();
}

static void receive_in_critical_section(void)
{
#pragma omp parallel num_threads(2)
	{
#pragma omp barrier
		be_ready();
#pragma omp critical
		MPI_Recv(&value, 1, MPI_INT, 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		abort();
	}
}

/* A stop would make this call fail. */
static void *wait_for_nothing(void *unused)
{
	struct epoll_event event;

	epoll_wait(epoll_create1(0), &event, 1, 1000000);
	_exit(9);
}

static void work_until_told(void)
{
	pthread_t waiter;

	pthread_create(&waiter, NULL, wait_for_nothing, NULL);
	be_ready();
	for (volatile long step = 0; !value; step++) {
		value = !rank && !access("stop", F_OK);
		MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
	}
}

/* Only a register tells one turn from the next. */
static void count_until_told(void)
{
	for (long step = 0; !value; step++) {
		value = step % 3 && !rank && !access("stop", F_OK);
		MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
	}
}

static void tell(int number)
{
	is_told = 1;
}

static void poll_until_told(double work)
{
	while (!is_told) {
		MPI_Iprobe(0, 7, MPI_COMM_WORLD, &value, MPI_STATUS_IGNORE);
		for (double until = work ? PMPI_Wtime() + work : 0; work && PMPI_Wtime() < until;)
			;
	}
}

static void poll_in_vain(void)
{
	MPI_Request request;
	int done = 0;

	MPI_Irecv(&value, 1, MPI_INT, !rank, 7, MPI_COMM_WORLD, &request);
	while (!done)
		MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* POLL */
}

static void *take_over(void *main_thread)
{
	pthread_join((pthread_t)main_thread, NULL);
	be_ready();
	if (rank == 1)
		sleep(600); /* HEIR */
	MPI_Barrier(MPI_COMM_WORLD);
	abort();
}

static void leave_to_a_thread(void)
{
	pthread_t heir;

	pthread_create(&heir, NULL, take_over, (void *)pthread_self());
	pthread_exit(NULL);
}

static void leave_the_others(void)
{
	if (is("asleep") || is("undumpable"))
		sleep(600); /* SLEEP */
	else if (is("late"))
		while (access("stop", F_OK))
			sleep(1);
	else if (is("works") || is("twice"))
		poll_until_told(is("works") ? 3e-6 : 0);
	else if (is("stopped"))
		raise(SIGSTOP);
	else if (is("gone"))
		raise(SIGKILL);
	else if (is("crash"))
		exit(7);
	else if (is("guard"))
		MPI_Bcast(&value, 1, MPI_INT, 2, MPI_COMM_WORLD); /* GUARDED */
}

int main(int argc, char **argv)
{
	int level;

	scene = argv[1];
	MPI_Init_thread(&argc, &argv,
			is("mutex") || is("critical") || is("heirs") ? MPI_THREAD_MULTIPLE : 0,
			&level);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (long i = argc > 2 ? strtol(argv[2], NULL, 10) : 0; i > 0 && rank == 2; i--)
		MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
	if (argc <= 2)
		MPI_Barrier(MPI_COMM_WORLD);
	if (is("undumpable"))
		prctl(PR_SET_DUMPABLE, 0);
	if (is("mutex") && !rank)
		receive_under_mutex();
	if (is("critical") && !rank)
		receive_in_critical_section();
	if (is("heirs"))
		leave_to_a_thread();
	if (is("busy"))
		work_until_told();
	signal(SIGUSR2, tell);
	be_ready();
	if (is("counts"))
		count_until_told();
	if (is("polls") && rank < 2)
		poll_in_vain();
	if (is("cycle") && rank == 0)
		MPI_Recv(&value, 1, MPI_INT, 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* FIRST */
	if ((is("cycle") || is("mutex") || is("critical")) && rank == 1)
		MPI_Probe(0, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* SECOND */
	if (rank == 1)
		leave_the_others();
	MPI_Barrier(MPI_COMM_WORLD); /* BARRIER */
	if (is("twice") && rank < 2)
		MPI_Probe(!rank, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* AGAIN */
	return MPI_Finalize();
}
