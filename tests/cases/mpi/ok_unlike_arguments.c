// Legal differences: other types of one size, MPI_IN_PLACE, MPI_PROC_NULL, a cancelled receive.
// ranks: 3
// expect: healthy
#include "job.h"

int main(void)
{
	start();

	int values[12] = { 0 };
	MPI_Datatype quad;
	MPI_Request request;

	MPI_Type_contiguous(4, MPI_INT, &quad);
	MPI_Type_commit(&quad);
	MPI_Bcast(values, rank ? 12 : 3, rank ? MPI_INT : quad, 0, WORLD);
	if (rank == 0)
		MPI_Gather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, values, 1, quad, 0, WORLD);
	else
		MPI_Gather(values, 4, MPI_INT, NULL, 0, MPI_DATATYPE_NULL, 0, WORLD);
	MPI_Send(values, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
	MPI_Irecv(values, 1, MPI_INT, (rank + 1) % size, 99, WORLD, &request);
	MPI_Cancel(&request);
	MPI_Wait(&request, IGNORE);
	MPI_Type_free(&quad);

	return MPI_Finalize();
}
