// Messages of unknown length are taken with matched probes, and received in the other order.
// ranks: 3
// expect: healthy
#include "job.h"

int main(void)
{
	int data[8] = { 0 }, found = 0, count;
	MPI_Message first, second;
	MPI_Status status;

	start();
	if (rank > 0) {
		MPI_Send(data, 2 * rank, MPI_INT, 0, rank, WORLD);
	} else {
		MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &first, IGNORE);
		while (!found)
			MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &second, &status);
		MPI_Get_count(&status, MPI_INT, &count);
		MPI_Mrecv(data, count, MPI_INT, &second, IGNORE);
		MPI_Mrecv(data, 8, MPI_INT, &first, IGNORE);
	}
	return MPI_Finalize();
}
