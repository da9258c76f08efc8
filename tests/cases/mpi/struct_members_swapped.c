// The ranks build a struct type of the same size, with its members in another order.
// ranks: 2
// expect: type-mismatch 0,1
#include <mpi.h>

int main(int argc, char **argv)
{
	MPI_Datatype members[2], record;
	char memory[64] = { 0 };
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	members[rank] = MPI_DOUBLE;
	members[1 - rank] = MPI_INT;
	MPI_Type_create_struct(2, (int[]){ 1, 1 }, (MPI_Aint[]){ 0, 8 }, members, &record);
	MPI_Type_commit(&record);
	if (rank == 0)
		MPI_Send(memory, 2, record, 1, 0, MPI_COMM_WORLD); // CAUSE
	else
		MPI_Recv(memory, 3, record, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Finalize();
	return 0;
}
