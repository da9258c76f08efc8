/* Prints the libraries that a rank has mapped, and the variables that choose them and programs. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

extern char **environ;

static void print_libraries(FILE *maps)
{
	char line[4096];

	while (fgets(line, sizeof(line), maps))
		if (strstr(line, ".so") && strchr(line, '/'))
			fputs(strchr(line, '/'), stdout);
}

int main(int argc, char **argv)
{
	FILE *maps;
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Barrier(MPI_COMM_WORLD);
	/* On a host without it, the job must not find one either. */
	(void)dlopen("libibverbs.so.1", RTLD_NOW);
	if (rank)
		return MPI_Finalize();
	maps = fopen("/proc/self/maps", "r");
	if (maps) {
		print_libraries(maps);
		fclose(maps);
	}
	for (char **setting = environ; *setting; setting++)
		if (strstr(*setting, "PATH=") || strstr(*setting, "LTTNG"))
			puts(*setting);
	return MPI_Finalize();
}
