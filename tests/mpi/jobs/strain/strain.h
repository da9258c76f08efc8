/* Sound jobs that strain the transport. Each checks every byte that it receives. */
#ifndef VS_TESTS_MPI_JOBS_STRAIN_STRAIN_H
#define VS_TESTS_MPI_JOBS_STRAIN_STRAIN_H

#include "tests/mpi/jobs/job.h"

#define MIB (1L << 20)

/* Sizes are multiples of 8. */
void *fill(void *buffer, size_t bytes, uint64_t seed);
bool holds(const void *buffer, size_t bytes, uint64_t seed);

/* Each takes the number that follows its name on the command line. */
typedef void scenario(long number);
scenario all_to_all, flood, split, withdraw, threads, missing;
scenario converge, huge, remap, forks;
scenario puts_and_gets, locks, atomics, attach, passive, stopped, family, strangers;

/* The first word of the command line. */
extern char *program;
/* What a spawned process does. */
void be_child(MPI_Comm parent, char **arguments);

#endif
