/* Somebody else's PMPI tool. It must see the program's calls once each, and none of ours. */
#include <mpi.h>
#include <stdio.h>

static int sends, questions;

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
	sends++;
	return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Comm_rank(MPI_Comm comm, int *rank)
{
	questions++;
	return PMPI_Comm_rank(comm, rank);
}

int MPI_Type_size(MPI_Datatype datatype, int *size)
{
	questions++;
	return PMPI_Type_size(datatype, size);
}

int MPI_Finalize(void)
{
	int rank;

	PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (rank == 0)
		printf("tool: %d sends, %d questions\n", sends, questions);
	return PMPI_Finalize();
}
