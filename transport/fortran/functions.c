/* What the table cannot describe: functions with a result, and the predefined callbacks. */
#include "transport/fortran/convert.h"

#define BINDING(type, name, ...) \
	VS_EXPORT type pmpi_##name##_(__VA_ARGS__); \
	VS_ALSO(mpi_##name##_, pmpi_##name##_); \
	VS_ALSO(mpi_##name##__, pmpi_##name##_); \
	VS_ALSO(mpi_##name##_f08_, pmpi_##name##_); \
	type pmpi_##name##_(__VA_ARGS__)

BINDING(double, wtime, void)
{
	return MPI_Wtime();
}

BINDING(double, wtick, void)
{
	return MPI_Wtick();
}

BINDING(void, pcontrol, const int *level)
{
	MPI_Pcontrol(*level);
}

BINDING(MPI_Aint, aint_add, const MPI_Aint *base, const MPI_Aint *disp)
{
	return MPI_Aint_add(*base, *disp);
}

BINDING(MPI_Aint, aint_diff, const MPI_Aint *addr1, const MPI_Aint *addr2)
{
	return MPI_Aint_diff(*addr1, *addr2);
}

BINDING(void, dup_fn, int *object, int *keyval, MPI_Aint *state, const MPI_Aint *in, MPI_Aint *out,
	int *flag, int *error)
{
	*out = *in;
	*flag = true;
	*error = MPI_SUCCESS;
}

BINDING(void, null_copy_fn, int *object, int *keyval, MPI_Aint *state, const MPI_Aint *in,
	MPI_Aint *out, int *flag, int *error)
{
	*flag = false;
	*error = MPI_SUCCESS;
}

BINDING(void, null_delete_fn, int *object, int *keyval, MPI_Aint *value, MPI_Aint *state,
	int *error)
{
	*error = MPI_SUCCESS;
}

#define FOR_OBJECTS(callback) \
	VS_ALSO(mpi_comm_##callback##_, pmpi_##callback##_); \
	VS_ALSO(mpi_type_##callback##_, pmpi_##callback##_); \
	VS_ALSO(mpi_win_##callback##_, pmpi_##callback##_); \
	VS_ALSO(__mpi_f08_callbacks_MOD_mpi_win_##callback, pmpi_##callback##_); \
	VS_ALSO(__mpi_f08_callbacks_MOD_mpi_comm_##callback, pmpi_##callback##_); \
	VS_ALSO(__mpi_f08_callbacks_MOD_mpi_type_##callback, pmpi_##callback##_)

FOR_OBJECTS(dup_fn);
FOR_OBJECTS(null_copy_fn);
FOR_OBJECTS(null_delete_fn);

/* What MPI_Sizeof becomes in a program that was built with MPICH's modules. */
#define SIZE_OF(in_mpi, in_f08, bytes) \
	static void size_of_##in_mpi(const void *variable, int *size, int *error) \
	{ \
		*size = (bytes); \
		if (error) \
			*error = MPI_SUCCESS; \
	} \
	VS_ALSO(__mpi_sizeofs_MOD_mpi_sizeof_##in_mpi, size_of_##in_mpi); \
	VS_ALSO(__mpi_sizeofs_MOD_mpi_sizeof_##in_mpi##v, size_of_##in_mpi); \
	VS_ALSO(__mpi_f08_types_MOD_mpi_sizeof_##in_f08, size_of_##in_mpi)

SIZE_OF(ch, character, 1);
SIZE_OF(l, logical, 4);
SIZE_OF(i1, xint8, 1);
SIZE_OF(i2, xint16, 2);
SIZE_OF(i, xint32, 4);
SIZE_OF(i8, xint64, 8);
SIZE_OF(r, xreal32, 4);
SIZE_OF(d, xreal64, 8);
SIZE_OF(cx, xcomplex32, 8);
SIZE_OF(dcx, xcomplex64, 16);

/* MPICH 4.2's module `mpi` names each type by its size. */
#define ALSO_SIZE_OF(name, same) \
	VS_ALSO(__mpi_sizeofs_MOD_mpi_sizeof_##name, size_of_##same); \
	VS_ALSO(__mpi_sizeofs_MOD_mpi_sizeof_##name##v, size_of_##same)

ALSO_SIZE_OF(ch1, ch);
ALSO_SIZE_OF(l4, l);
ALSO_SIZE_OF(i4, i);
ALSO_SIZE_OF(r4, r);
ALSO_SIZE_OF(r8, d);
ALSO_SIZE_OF(cx8, cx);
ALSO_SIZE_OF(cx16, dcx);
