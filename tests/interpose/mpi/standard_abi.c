/* A library of the standard ABI that only tells its thread level, and a program that starts it. */
#include <stdlib.h>

static int granted;

int PMPI_Init(int *argc, char ***argv)
{
	granted = (int)strtol((*argv)[1], NULL, 10);
	return 0;
}

int MPI_Init(int *argc, char ***argv) __attribute__((alias("PMPI_Init")));

int PMPI_Query_thread(int *level)
{
	*level = granted;
	return 0;
}

int main(int argc, char **argv)
{
	return MPI_Init(&argc, &argv);
}
