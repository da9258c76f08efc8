/* C callbacks that call those of a data representation that Fortran has registered. */
#include "transport/fortran/convert.h"

#include <stdlib.h>

/* A default integer `count` is the low half of this one. */
typedef void conversion(void *user, MPI_Datatype *type, MPI_Count *count, void *file,
			MPI_Offset *position, MPI_Aint *state, int *error);

struct callbacks {
	conversion *read, *write;
	void (*measure)(MPI_Datatype *type, MPI_Aint *extent, MPI_Aint *state, int *error);
	MPI_Aint state;
};

/* It is known by its address, and never called. */
VS_EXPORT void mpi_conversion_fn_null_(void);
void mpi_conversion_fn_null_(void)
{
	vs_give_up("MPI_CONVERSION_FN_NULL was called");
}
VS_ALSO(mpi_conversion_fn_null_c_, mpi_conversion_fn_null_);
VS_ALSO(__mpi_f08_callbacks_MOD_mpi_conversion_fn_null, mpi_conversion_fn_null_);
VS_ALSO(__mpi_f08_callbacks_MOD_mpi_conversion_fn_null_c, mpi_conversion_fn_null_);

/* A program that is not position-independent has an address of its own for each name. */
void *vs_conversion(const void *given, void *stand_in)
{
	bool is_null = given == mpi_conversion_fn_null_ || given == mpi_conversion_fn_null_c_ ||
		       given == __mpi_f08_callbacks_MOD_mpi_conversion_fn_null ||
		       given == __mpi_f08_callbacks_MOD_mpi_conversion_fn_null_c;

	return is_null ? NULL : stand_in;
}

void *vs_datarep_callbacks(void *read, void *write, void *measure, MPI_Aint state)
{
	struct callbacks *callbacks = malloc(sizeof(*callbacks));

	if (!callbacks)
		vs_give_up("no memory for a data representation");
	*callbacks = (struct callbacks){ read, write, measure, state };
	return callbacks;
}

int vs_measure_in_fortran(MPI_Datatype type, MPI_Aint *extent, void *state)
{
	struct callbacks *callbacks = state;
	int error = MPI_SUCCESS;

	callbacks->measure(&type, extent, &callbacks->state, &error);
	return error;
}

#define CONVERSION(name, count_type, which) \
	int name(void *user, MPI_Datatype type, count_type count, void *file, MPI_Offset position, \
		 void *state) \
	{ \
		struct callbacks *callbacks = state; \
		int error = MPI_SUCCESS; \
\
		callbacks->which(user, &type, &(MPI_Count){ count }, file, &position, \
				 &callbacks->state, &error); \
		return error; \
	}

CONVERSION(vs_read_conversion_fn, int, read)
CONVERSION(vs_write_conversion_fn, int, write)
CONVERSION(vs_read_conversion_fn_c, MPI_Count, read)
CONVERSION(vs_write_conversion_fn_c, MPI_Count, write)
