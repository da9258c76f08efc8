// The two ends spell their datatypes differently, but the signatures agree.
// ranks: 2
// expect: healthy
#include <mpi.h>
#include <stddef.h>

struct particle {
	double mass;
	int id;
};

static int rank;

static void pass(int count, MPI_Datatype type, int receive_count, MPI_Datatype receive_type)
{
	static char memory[4096];

	if (rank == 0)
		MPI_Send(memory, count, type, 1, 0, MPI_COMM_WORLD);
	else
		MPI_Recv(memory, receive_count, receive_type, 0, 0, MPI_COMM_WORLD,
			 MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
	MPI_Datatype column, particle, three;
	int cells[16] = { 0 };

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Type_vector(4, 1, 4, MPI_INT, &column);
	MPI_Type_create_struct(2, (int[]){ 1, 1 }, (MPI_Aint[]){ 0, offsetof(struct particle, id) },
			       (MPI_Datatype[]){ MPI_DOUBLE, MPI_INT }, &particle);
	MPI_Type_contiguous(3, particle, &three);
	MPI_Type_commit(&column);
	MPI_Type_commit(&particle);
	MPI_Type_commit(&three);

	pass(1, column, 4, MPI_INT);
	pass(3, MPI_INT, 2, column);
	pass(2, MPI_2INT, 1, column);
	pass(2, particle, 1, three);
	pass(3, MPI_DOUBLE_INT, 1, three);
	pass(1, MPI_DOUBLE, 1, particle);
	pass(0, MPI_FLOAT, 4, MPI_INT);
	pass(2, MPI_DOUBLE, 16, MPI_BYTE);
	pass(2, MPI_DOUBLE, 64, MPI_PACKED);
	MPI_Bcast(cells, rank ? 4 : 1, rank ? MPI_INT : column, 0, MPI_COMM_WORLD);
	MPI_Finalize();
	return 0;
}
