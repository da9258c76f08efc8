/* What the MPI cases share. The short names keep each marked call on one line. */
#ifndef JOB_H
#define JOB_H

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, size, left, right;

static inline void find_place(void)
{
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
	left = (rank + size - 1) % size;
	right = (rank + 1) % size;
}

static inline void start(void)
{
	MPI_Init(NULL, NULL);
	find_place();
}

static inline void start_threaded(void)
{
	int provided;

	MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
	if (provided != MPI_THREAD_MULTIPLE)
		MPI_Abort(WORLD, 1);
	find_place();
}

/* Where the odd rank's call may end the job, the others need time to have made theirs. */
static inline void let_others_go_first(int odd_rank)
{
	if (rank == odd_rank)
		usleep(400000);
}

/* Thousands of correct messages and a reduction now and then, for a fault to hide behind. */
static inline void healthy_phase(void)
{
	enum { STEPS = 40, BURST = 64 };
	int in[BURST], sum;
	MPI_Request requests[2 * BURST];
	MPI_Status statuses[2 * BURST];

	for (int step = 0; step < STEPS; step++) {
		for (int i = 0; i < BURST; i++) {
			MPI_Irecv(&in[i], 1, MPI_INT, left, i, WORLD, &requests[i]);
			MPI_Isend(&step, 1, MPI_INT, right, i, WORLD, &requests[BURST + i]);
		}
		MPI_Waitall(2 * BURST, requests, statuses);
		MPI_Allreduce(&step, &sum, 1, MPI_INT, MPI_SUM, WORLD);
	}
}

#endif
