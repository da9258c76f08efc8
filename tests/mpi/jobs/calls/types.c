/* Packing, and what a datatype says of itself. */
#include "tests/mpi/jobs/calls/calls.h"

static void check_packing(MPI_Datatype every_other)
{
	int numbers[3] = { 1, -1, 0x01020304 }, pair[2], written = 0, read = 0;
	char packed[64];

	MPI_Pack(numbers, 1, every_other, packed, sizeof(packed), &written, WORLD);
	MPI_Unpack(packed, written, &read, pair, 2, MPI_INT, WORLD);
	CHECK(read == written && pair[0] == 1 && pair[1] == 0x01020304);
}

static void check_external(MPI_Datatype every_other)
{
	int numbers[3] = { 1, -1, 0x01020304 };
	MPI_Aint written = 0, read = 8, size;
	long wide = -2, back = 0;
	char packed[64];

	MPI_Pack_external("external32", numbers, 1, every_other, packed, sizeof(packed), &written);
	MPI_Pack_external("external32", &wide, 1, MPI_LONG, packed, sizeof(packed), &written);
	MPI_Pack_external("external32", &(double){ -2.0 }, 1, MPI_DOUBLE, packed, sizeof(packed),
			  &written);
	CHECK(written == 20);
	CHECK(!memcmp(packed, "\0\0\0\1\1\2\3\4\xff\xff\xff\xfe\xc0\0\0\0\0\0\0\0", 20));
	MPI_Unpack_external("external32", packed, written, &read, &back, 1, MPI_LONG);
	MPI_Pack_external_size("external32", 3, every_other, &size);
	CHECK(back == wide && size == 24);
}

static void check_contents(MPI_Datatype every_other)
{
	int ints[3], int_count, address_count, type_count, combiner;
	MPI_Datatype old;

	MPI_Type_get_envelope(every_other, &int_count, &address_count, &type_count, &combiner);
	CHECK(combiner == MPI_COMBINER_VECTOR && int_count == 3 && type_count == 1);
	MPI_Type_get_contents(every_other, 3, 0, 1, ints, &(MPI_Aint){ 0 }, &old);
	CHECK(ints[0] == 2 && ints[1] == 1 && ints[2] == 2 && old == MPI_INT);
}

static void check_elements(MPI_Datatype every_other)
{
	int numbers[6], count, elements;
	MPI_Status status;

	MPI_Sendrecv((int[]){ 1, 2, 3 }, 3, MPI_INT, 0, 0, numbers, 2, every_other, 0, 0,
		     MPI_COMM_SELF, &status);
	MPI_Get_count(&status, every_other, &count);
	MPI_Get_elements(&status, every_other, &elements);
	CHECK(count == MPI_UNDEFINED && elements == 3 && numbers[3] == 3);
}

static void check_kinds(void)
{
	MPI_Datatype real, again;
	double half = 0.5, sum;

	MPI_Type_create_f90_real(10, MPI_UNDEFINED, &real);
	MPI_Type_create_f90_real(10, MPI_UNDEFINED, &again);
	MPI_Bcast(&half, 1, real, 0, WORLD);
	MPI_Allreduce(&half, &sum, 1, real, MPI_SUM, WORLD);
	CHECK(real == again && sum == size_of(WORLD) * half);
}

void check_types(void)
{
	MPI_Datatype every_other;

	MPI_Type_vector(2, 1, 2, MPI_INT, &every_other);
	MPI_Type_commit(&every_other);
	check_packing(every_other);
	check_external(every_other);
	check_contents(every_other);
	check_elements(every_other);
	check_kinds();
	MPI_Type_free(&every_other);
}
