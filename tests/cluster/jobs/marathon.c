/*
 * marathon LAP LAPS ENDING: a long run of sound traffic, and then one of the ENDINGs below.
 * Rank 0 prints "ready PID" in between.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define DEPTH 4
#define LARGE (128 * 1024)
#define RARE_TAG 99

static int rank, ranks, left, right, in[DEPTH], out;
static MPI_Comm comm = MPI_COMM_WORLD;

static void exchange(long lap)
{
	MPI_Sendrecv(&out, 1, MPI_INT, right, 0, in, 1, MPI_INT, left, 0, comm, MPI_STATUS_IGNORE);
	if (lap % 16 == 0)
		MPI_Allreduce(&out, in, 1, MPI_INT, MPI_SUM, comm);
}

/* Messages of two tags are in flight wherever a ring begins. */
static void pipeline(long lap)
{
	MPI_Request requests[2 * DEPTH];

	for (int i = 0; i < DEPTH; i++)
		MPI_Irecv(&in[i], 1, MPI_INT, i ? left : MPI_ANY_SOURCE, i % 2, comm, &requests[i]);
	for (int i = 0; i < DEPTH; i++)
		MPI_Isend(&out, 1, MPI_INT, right, (i + 1) % 2, comm, &requests[DEPTH + i]);
	for (int i = 0; i < 2 * DEPTH; i++)
		MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

/* The last one made serves the ending, and its parent is long gone. */
static void communicators(long lap)
{
	MPI_Comm old = comm;

	MPI_Comm_dup(old, &comm);
	if (old != MPI_COMM_WORLD)
		MPI_Comm_free(&old);
	exchange(0);
}

static void regions(long lap)
{
	char *buffer = mmap(NULL, 2 * (size_t)LARGE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MPI_Sendrecv(buffer, LARGE, MPI_CHAR, right, 0, buffer + (size_t)LARGE, LARGE, MPI_CHAR,
		     left, 0, comm, MPI_STATUS_IGNORE);
	munmap(buffer, 2 * (size_t)LARGE);
}

static void receive(int from, int tag)
{
	MPI_Recv(in, 1, MPI_INT, from, tag, comm, MPI_STATUS_IGNORE);
}

static void well(void)
{
}

static void in_deadlock(void)
{
	if (rank < 2)
		receive(1 - rank, 0);
}

static void with_wrong_tag(void)
{
	if (rank == 0)
		MPI_Send(&out, 1, MPI_INT, 1, 7, comm);
	if (rank == 1)
		receive(0, 8);
}

static void with_wrong_root(void)
{
	MPI_Bcast(&out, 1, MPI_INT, rank == 1 ? 2 : 0, comm);
	if (rank == 1)
		receive(0, 8);
}

static void asleep(void)
{
	if (rank == 1)
		sleep(1000);
}

static void compute(double seconds)
{
	for (time_t start = time(NULL); difftime(time(NULL), start) < seconds;)
		;
}

static void spinning(void)
{
	if (rank == 1)
		compute(1000);
}

static void computing(void)
{
	compute(5);
}

/* Only the last two ranks get on, for some seconds. */
static void lopsided(void)
{
	int other = 2 * ranks - 3 - rank;

	for (int lap = 0; rank >= ranks - 2 && lap < 100; lap++) {
		MPI_Sendrecv(&out, 1, MPI_INT, other, 0, in, 1, MPI_INT, other, 0, comm,
			     MPI_STATUS_IGNORE);
		usleep(50000);
	}
}

static void never(void)
{
	for (long lap = 0;; lap++) {
		exchange(lap);
		usleep(20000);
	}
}

static MPI_Request ancient;

/* For a receive that was posted before the first lap. */
static void waiting(void)
{
	if (rank == 0)
		MPI_Wait(&ancient, MPI_STATUS_IGNORE);
	if (rank == 1)
		receive(0, 0);
}

static void churning(void)
{
	for (long lap = 0; lap < 2000; lap++)
		exchange(lap);
	in_deadlock();
}

#define ROW(name) \
	{ \
#name, name \
	}
static const struct {
	const char *name;
	void (*run)(long lap);
} laps[] = { ROW(exchange), ROW(pipeline), ROW(communicators), ROW(regions) };
static const struct {
	const char *name;
	void (*run)(void);
} endings[] = { ROW(well),   ROW(in_deadlock), ROW(with_wrong_tag), ROW(with_wrong_root),
		ROW(asleep), ROW(spinning),    ROW(computing),	    ROW(lopsided),
		ROW(never),  ROW(waiting),     ROW(churning) };

int main(int argc, char **argv)
{
	size_t lap = 0, ending = 0;
	int late;

	while (argc == 4 && lap < COUNT(laps) && strcmp(laps[lap].name, argv[1]) != 0)
		lap++;
	while (argc == 4 && ending < COUNT(endings) && strcmp(endings[ending].name, argv[3]) != 0)
		ending++;
	if (argc != 4 || lap == COUNT(laps) || ending == COUNT(endings))
		return 2;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(comm, &rank);
	MPI_Comm_size(comm, &ranks);
	left = (rank + ranks - 1) % ranks;
	right = (rank + 1) % ranks;
	if (endings[ending].run == waiting && rank == 0)
		MPI_Irecv(&late, 1, MPI_INT, 1, RARE_TAG, comm, &ancient);
	for (long i = 0, count = strtol(argv[2], NULL, 10); i < count; i++)
		laps[lap].run(i);
	if (rank == 0)
		printf("ready %d\n", getpid());
	fflush(stdout);
	endings[ending].run();
	MPI_Barrier(comm);
	return MPI_Finalize();
}
