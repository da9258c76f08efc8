// Only the members call MPI_Comm_create_group, and a split leaves one rank without a communicator.
// ranks: 4
// expect: healthy
#include "job.h"

int main(void)
{
	int members[] = { 3, 1, 0 }, sum;
	MPI_Group everyone, team;
	MPI_Comm comm;

	start();
	MPI_Comm_group(WORLD, &everyone);
	MPI_Group_incl(everyone, 3, members, &team);
	for (int round = 0; rank != 2 && round < 2; round++) {
		MPI_Comm_create_group(WORLD, team, 5, &comm);
		MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, round, comm);
		MPI_Comm_free(&comm);
	}
	MPI_Comm_split(WORLD, rank ? 0 : MPI_UNDEFINED, 0, &comm);
	if (comm != MPI_COMM_NULL)
		MPI_Barrier(comm);
	return MPI_Finalize();
}
