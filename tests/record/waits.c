/*
 * waits SCENE: two ranks, of which rank 1 waits for a message from rank 0. In the first kind of
 * scene, rank 0 sends it once the file `go` exists. In the second it never can.
 */
#define _GNU_SOURCE
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t woken, turns[2];

static bool may_go(void)
{
	return !access("go", F_OK);
}

static void work(void)
{
	for (volatile int i = 0; i < 3000000; i++)
		;
}

static void *receive(void *unused)
{
	MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	return NULL;
}

static pthread_t start(void *(*routine)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, routine, argument))
		abort();
	return thread;
}

static void computes(void)
{
	while (!may_go())
		work();
}

static void sleeps(void)
{
	while (!may_go())
		usleep(50000);
}

static bool has_message(void)
{
	int found;

	MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
	return found;
}

static void computes_between_polls(void)
{
	while (!may_go() && !has_message())
		work();
}

static void polls_between_small_steps(void)
{
	for (unsigned step = 1; (step % 4096 || !may_go()) && !has_message(); step++)
		for (volatile int i = 0; i < 2000; i++)
			;
}

static void polls_between_long_sleeps(void)
{
	while (!may_go() && !has_message())
		usleep(700000);
}

static void polls_between_reads(void)
{
	int ends[2];
	char byte;

	if (pipe(ends))
		abort();
	if (!fork()) {
		while (!may_go() && write(ends[1], "", 1) == 1)
			usleep(5000);
		_exit(0);
	}
	close(ends[1]);
	while (read(ends[0], &byte, 1) == 1 && !has_message())
		;
}

static void write_until_go(void *in, void *inout, int *count, MPI_Datatype *type)
{
	static const char block[4096];
	FILE *sink = fopen("/dev/null", "w");

	while (!may_go())
		fwrite(block, 1, sizeof(block), sink);
	fclose(sink);
}

/* As MPI-IO does, in a call that takes as long as the test likes. */
static void writes_inside_mpi(void)
{
	int in = 0, out = 0;
	MPI_Op op;

	MPI_Op_create(write_until_go, 1, &op);
	MPI_Allreduce(&in, &out, 1, MPI_INT, op, MPI_COMM_WORLD);
}

static void waits_for_child(void)
{
	if (!fork()) {
		sleeps();
		_exit(0);
	}
	wait(NULL);
}

static void *compute_and_wake(void *unused)
{
	computes();
	sem_post(&woken);
	return NULL;
}

static void helper_computes(void)
{
	start(compute_and_wake, NULL);
	sem_wait(&woken);
}

static void waits_with_a_limit(void)
{
	while (!may_go())
		sem_timedwait(&woken, &(struct timespec){ .tv_sec = time(NULL) + 5 });
}

static void wake_if_go(int signal)
{
	if (may_go())
		sem_post(&woken);
	else
		alarm(5);
}

static void waits_for_alarm(void)
{
	signal(SIGALRM, wake_if_go);
	alarm(5);
	while (sem_wait(&woken))
		;
}

static void shares_a_semaphore(void)
{
	sem_t *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	sem_init(shared, 1, 0);
	if (!fork()) {
		sleeps();
		_exit(sem_post(shared));
	}
	sem_wait(shared);
}

static void *take_turns(void *second)
{
	for (bool over = false; !over; sem_post(&turns[!second])) {
		sem_wait(&turns[!!second]);
		over = may_go();
	}
	return NULL;
}

static void threads_take_turns(void)
{
	pthread_t other = start(take_turns, turns);

	sem_post(&turns[0]);
	take_turns(NULL);
	pthread_join(other, NULL);
}

static void workers_compute(void)
{
#pragma omp parallel num_threads(2)
	if (omp_get_thread_num())
		computes();
}

static void receives(void)
{
	receive(NULL);
}

static void polls(void)
{
	while (!has_message())
		;
}

static void polls_and_sleeps(void)
{
	while (!has_message())
		usleep(2000);
}

static void probes_the_same_message(void)
{
	MPI_Request request;

	MPI_Isend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
	for (;;)
		has_message();
}

static void joins(void)
{
	pthread_join(start(receive, NULL), NULL);
}

static void *idle(void *unused)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;

	pthread_mutex_lock(&lock);
	for (;;)
		pthread_cond_wait(&has_work, &lock);
	return NULL;
}

static void *do_nothing(void *unused)
{
	return NULL;
}

/* More threads come and go than the status page has lines for. */
static void has_idle_pool(void)
{
	for (int i = 0; i < 1200; i++)
		pthread_join(start(do_nothing, NULL), NULL);
	for (int i = 0; i < 3; i++)
		start(idle, NULL);
	receives();
}

static void receives_in_team(int member)
{
#pragma omp parallel num_threads(2)
	if (omp_get_thread_num() == member)
		receives();
}

static void team_waits_for_master(void)
{
	receives_in_team(0);
}

static void team_waits_for_worker(void)
{
	receives_in_team(1);
}

static void stalls_then_receives(void)
{
	sleeps();
	receives();
}

static void stops(void)
{
	fprintf(stderr, "stopping %d\n", getpid());
	raise(SIGSTOP);
}

#define SCENE(name, ...) \
	{ \
#name, name, __VA_ARGS__ \
	}

static const struct scene {
	const char *name;
	void (*play)(void);
	bool beside_listener; /* so that only the scene's own threads keep rank 0 from hanging */
} scenes[] = {
	SCENE(computes),
	SCENE(sleeps, true),
	SCENE(computes_between_polls),
	SCENE(polls_between_small_steps),
	SCENE(polls_between_long_sleeps),
	SCENE(polls_between_reads),
	SCENE(writes_inside_mpi),
	SCENE(waits_for_child, true),
	SCENE(helper_computes, true),
	SCENE(waits_with_a_limit, true),
	SCENE(waits_for_alarm, true),
	SCENE(shares_a_semaphore, true),
	SCENE(threads_take_turns, true),
	SCENE(workers_compute, true),
	SCENE(stops),

	SCENE(receives),
	SCENE(polls),
	SCENE(polls_and_sleeps),
	SCENE(probes_the_same_message),
	SCENE(joins),
	SCENE(has_idle_pool),
	SCENE(team_waits_for_master),
	SCENE(team_waits_for_worker),
	SCENE(stalls_then_receives),
};

static void play(const struct scene *scene)
{
	pthread_t listener = scene->beside_listener ? start(receive, NULL) : 0;

	scene->play();
	MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
	if (!listener)
		return;
	MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
	pthread_join(listener, NULL);
}

int main(int argc, char **argv)
{
	const struct scene *scene = scenes;
	int rank, provided;

	while (strcmp(scene->name, argv[1]) != 0)
		scene++;
	sem_init(&woken, 0, 0);
	sem_init(&turns[0], 0, 0);
	sem_init(&turns[1], 0, 0);
	MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank) {
		fputs("begun\n", stderr);
		if (scene->play == writes_inside_mpi)
			writes_inside_mpi();
		receives();
	} else {
		play(scene);
	}
	MPI_Finalize();
	return 0;
}
