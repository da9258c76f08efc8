/* One rank broadcasts to itself. A call with a comment does not fit its variable in that way. */
#include <complex.h>
#include <mpi.h>
#include <stdlib.h>

#define APART __attribute__((noinline))
#define SEND(buffer, count, type) MPI_Bcast(buffer, count, type, 0, MPI_COMM_WORLD)

int table[10][10];
static double row[8];
static struct {
	int count;
	int items[];
} flexible = { 3, { 1, 2, 3 } };

static APART void globals(void)
{
	static float own[4];

	SEND(table, 100, MPI_INT);
	SEND(table[3], 70, MPI_UNSIGNED);
	SEND(table[3], 71, MPI_INT); /* size */
	SEND(row, sizeof(row), MPI_BYTE);
	SEND(row, sizeof(row), MPI_CHAR);
	SEND(row, sizeof(row) + 1, MPI_BYTE); /* size */
	SEND(row, 4, MPI_C_DOUBLE_COMPLEX);
	SEND(row, 8, MPI_FLOAT); /* type */
	SEND(own, 4, MPI_SHORT); /* type */
	SEND(&flexible, 4, MPI_INT);
}

static APART void locals(void)
{
	double complex waves[4] = { 0 };
	struct {
		int first, second;
		double third;
	} record = { 0 };
	union {
		long whole;
		float halves[2];
	} either = { 0 };
	char bytes[32] = "";
	int cells[6] = { 0 }, *heap = calloc(64, sizeof(int));
	long wide = 0;

	SEND(waves, 8, MPI_DOUBLE);
	SEND(&record.first, 2, MPI_INT);
	SEND(&record, 3, MPI_DOUBLE); /* size */
	SEND(&either, 2, MPI_FLOAT);
	SEND(bytes, 4, MPI_DOUBLE);
	SEND(cells, 3, MPI_2INT);
	SEND(cells, 7, MPI_INT); /* size */
	SEND(heap, 64, MPI_INT);
	SEND(&heap, 64, MPI_INT); /* size */
	SEND(&wide, 1, MPI_AINT);
	SEND(&wide, 1, MPI_INT); /* type */
	free(heap);
}

static APART void of_variable_length(int count)
{
	double numbers[count];

	SEND(numbers, count, MPI_DOUBLE);
}

static APART void realigned(void)
{
	_Alignas(64) float lanes[16] = { 0 };

	SEND(lanes, 16, MPI_FLOAT);
	SEND(lanes, 17, MPI_FLOAT); /* size */
}

static APART void helper(void *buffer, int count, MPI_Datatype type)
{
	if (SEND(buffer, count, type))
		abort();
}

static APART void careless_helper(int *buffer)
{
	if (SEND(buffer, 5, MPI_INT)) /* size */
		abort();
}

static APART void scopes(void)
{
	{
		int few[16] = { 0 };

		helper(few, 16, MPI_INT);
	}
	{
		double many[64] = { 0 };

		helper(many, 64, MPI_DOUBLE);
	}
}

static MPI_Datatype joining(const void *first, const void *second, int count)
{
	MPI_Aint places[2] = { 0, (MPI_Aint)second - (MPI_Aint)first };
	MPI_Datatype type;

	MPI_Type_create_hindexed_block(2, count, places, MPI_DOUBLE, &type);
	MPI_Type_commit(&type);
	return type;
}

static APART void derived(void)
{
	double a = 0, b = 0, x[4] = { 0 }, y[4] = { 0 }, square[4][4] = { 0 };
	MPI_Datatype column, long_column, long_row;

	SEND(&a, 1, joining(&a, &b, 1));
	SEND(&b, 1, joining(&b, &a, 1));
	SEND(x, 1, joining(x, y, 4));
	SEND(y, 1, joining(y, x, 4));
	SEND(y, 1, joining(y, x, 2));
	SEND(row, 1, joining(row, x, 4));
	MPI_Type_vector(4, 1, 4, MPI_DOUBLE, &column);
	MPI_Type_vector(5, 1, 4, MPI_DOUBLE, &long_column);
	MPI_Type_contiguous(4000, MPI_DOUBLE, &long_row);
	MPI_Type_commit(&column);
	MPI_Type_commit(&long_column);
	MPI_Type_commit(&long_row);
	SEND(&square[0][3], 1, column);
	SEND(square, 2, column);      /* size */
	SEND(square, 1, long_column); /* size */
	SEND(row, 1, long_row);	      /* size */
}

static MPI_Datatype stepping(const void *first, const void *second)
{
	MPI_Datatype four, type;

	MPI_Type_contiguous(4, MPI_DOUBLE, &four);
	MPI_Type_create_resized(four, 0, (MPI_Aint)second - (MPI_Aint)first, &type);
	MPI_Type_commit(&type);
	return type;
}

static APART void resized(void)
{
	static double x[4], y[4];

	SEND(x, 2, stepping(x, y));
	SEND(y, 2, stepping(y, x));
}

static APART void temporary(void)
{
	int rank;

	{
		SEND(((int[8]){ 1 }), 8, MPI_INT);
	}
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

int main(int argc, char **argv)
{
	int four[4] = { 0 };

	MPI_Init(&argc, &argv);
	globals();
	locals();
	of_variable_length(40 * argc);
	realigned();
	careless_helper(four);
	scopes();
	derived();
	resized();
	temporary();
	return MPI_Finalize();
}
