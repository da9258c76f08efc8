/*
 * killed THREADS MICROSECONDS: a rank that calls MPI as fast as it can until SIGKILL strikes it at
 * any instruction. Each thread keeps the number of its last finished call in the file `finished`.
 */
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static volatile int32_t *finished;
static pthread_barrier_t all_have_called;

/* The call's number is its count, and the thread's is its tag. */
static void *call_for_ever(void *argument)
{
	int thread = (int)(intptr_t)argument;

	for (int call = 1;; call++) {
		MPI_Send(&thread, call, MPI_BYTE, MPI_PROC_NULL, thread, MPI_COMM_WORLD);
		finished[thread] = call;
		if (call == 1)
			pthread_barrier_wait(&all_have_called);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	int threads = argc > 2 ? (int)strtol(argv[1], NULL, 10) : 0, provided;
	int fd = open("finished", O_RDWR | O_CREAT | O_TRUNC, 0644);
	struct sigevent strike = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	struct itimerspec when = { 0 };
	size_t size = (size_t)threads * sizeof(*finished);
	pthread_t thread;
	timer_t timer;

	if (threads < 1 || fd < 0 || ftruncate(fd, (off_t)size))
		return 1;
	finished = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	when.it_value.tv_nsec = 1000 * strtol(argv[2], NULL, 10);
	MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
	pthread_barrier_init(&all_have_called, NULL, (unsigned)threads + 1);
	for (intptr_t i = 0; i < threads; i++)
		pthread_create(&thread, NULL, call_for_ever, (void *)i);
	pthread_barrier_wait(&all_have_called);
	if (timer_create(CLOCK_PROCESS_CPUTIME_ID, &strike, &timer) ||
	    timer_settime(timer, 0, &when, NULL))
		return 1;
	pause();
	return 1;
}
