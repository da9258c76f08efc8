/*
 * Prints, for one MPI rank, the nanoseconds of a bare write, those that the hook adds to an empty
 * MPI_Testany, and those of a fork whose child exits at once.
 */
#include "tests/bench/bare.h"

#include <dlfcn.h>
#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FORKS = 10 };

typedef int (*testany)(int, MPI_Request *, int *, int *, MPI_Status *);

/* A lookup on a library's own handle passes the hooks by. */
static testany unhooked_testany(void)
{
	Dl_info library;

	dladdr(dlsym(RTLD_DEFAULT, "MPI_Get_version"), &library);
	return (testany)dlsym(dlopen(library.dli_fname, RTLD_NOW), "MPI_Testany");
}

static void test_in_vain(testany test, MPI_Request *request)
{
	int index, flag;

	for (int i = 0; i < BURST; i++)
		test(1, request, &index, &flag, MPI_STATUS_IGNORE);
}

static double cost_of_fork(void)
{
	uint64_t start = vs_now();

	for (int i = 0; i < FORKS; i++) {
		pid_t child = fork();

		if (!child)
			_exit(0);
		waitpid(child, NULL, 0);
	}
	return (double)(vs_now() - start) / FORKS;
}

int main(int argc, char **argv)
{
	double bare[ROUNDS], tests[ROUNDS], forks[ROUNDS];
	testany unhooked = unhooked_testany();
	MPI_Request request;
	int value = 0;

	MPI_Init(&argc, &argv);
	MPI_Irecv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
	for (int round = 0; round < ROUNDS; round++) {
		bare[round] = COST_OF(write_bare_burst());
		tests[round] = COST_OF(test_in_vain(MPI_Testany, &request)) -
			       COST_OF(test_in_vain(unhooked, &request));
	}
	for (int round = 0; round < ROUNDS; round++)
		forks[round] = cost_of_fork();
	MPI_Send(&argc, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	print_median("bare", bare);
	print_median("empty MPI_Testany", tests);
	print_median("fork", forks);
	return MPI_Finalize();
}
