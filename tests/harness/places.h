/* Where tests find things: scratch folders and the MPI stacks. */
#ifndef VS_TESTS_HARNESS_PLACES_H
#define VS_TESTS_HARNESS_PLACES_H

#include <limits.h>
#include <stdbool.h>

/* Makes a folder that any user may write to. Returns 0 or a negative errno. */
int vs_make_scratch(char path[PATH_MAX]);

/* The members are pieces of shell command lines. */
struct vs_mpi_stack {
	char cc[PATH_MAX], fortran[PATH_MAX];
	char launcher[2 * PATH_MAX]; /* to be followed by `-n N PROGRAM` */
	const char *soft_roce;	     /* the variables that make it use rxe0, even within one host */
};

/*
 * Debian's are "mpich" and "openmpi". Those of conda-forge are "conda-mpich", "conda-mpich-abi",
 * "conda-openmpi", "conda-mvapich" and "conda-mvapich-ofi", and lie below $VERBSCOPE_STACKS.
 * Returns NULL if the stack is installed, or else why it cannot be used.
 */
const char *vs_find_mpi_stack(const char *name, struct vs_mpi_stack *stack);

#endif
