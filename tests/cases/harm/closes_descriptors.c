// After MPI_Finalize the program closes every descriptor, opens 20 files, and a child writes to
// each.
// ranks: 1
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int files[20], whole = 0;
	char name[32];

	MPI_Init(&argc, &argv);
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Finalize();
	for (int fd = 3; fd < 1024; fd++)
		close(fd);
	for (int i = 0; i < 20; i++) {
		snprintf(name, sizeof name, "out.%d", i);
		files[i] = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	}
	if (!fork()) {
		for (int i = 0; i < 20; i++)
			write(files[i], "result\n", 7);
		_exit(0);
	}
	wait(NULL);
	for (int i = 0; i < 20; i++)
		whole += lseek(files[i], 0, SEEK_END) == 7;
	printf("%d of 20 files are whole\n", whole);
}
