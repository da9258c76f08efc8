/* How a job of two ranks ends, if it may run on MPICH 4.0 over UCX's TCP. */
#ifndef VS_TESTS_UCX_JOBS_FINALIZE_H
#define VS_TESTS_UCX_JOBS_FINALIZE_H

#include <err.h>
#include <mpi.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/*
 * That stack hangs if one rank finalizes while the other is still in a call: see
 * late_to_finalize.c. So they first meet outside MPI, through files in their working directory.
 */
static inline void finalize_together(int rank)
{
	char name[32];

	snprintf(name, sizeof(name), "done.%d", rank);
	if (mknod(name, S_IFREG | S_IRUSR, 0))
		err(1, "%s", name);
	snprintf(name, sizeof(name), "done.%d", !rank);
	while (unlink(name))
		usleep(1000);
	MPI_Finalize();
}

#endif
