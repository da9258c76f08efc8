/*
 * As a library, with -DLIBRARY: descend(N) sends to nobody from N frames down, some of them of
 * varying size. As a program: calls that from many lines, each with its own number as the tag.
 */
void descend(int depth, int tag);

#include <mpi.h>

#ifdef LIBRARY
/* NOLINTNEXTLINE(misc-no-recursion) */
void descend(int depth, int tag)
{
	volatile char room[depth % 5 ? 1 : tag % 7 * 16 + 1];

	room[0] = 0;
	if (depth)
		descend(depth - 1, tag);
	else
		MPI_Send(0, 0, MPI_INT, MPI_PROC_NULL, tag, MPI_COMM_WORLD);
	room[0]++;
}
#else
#define CALL(depth) descend(depth, __LINE__)

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	for (int lap = 0; lap < 3; lap++) {
		for (int depth = 0; depth < 40; depth += 3) {
			CALL(depth);
			CALL(depth);
			CALL(40 - depth);
		}
	}
	return MPI_Finalize();
}
#endif
