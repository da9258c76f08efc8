#include "transport/fortran/convert.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The common blocks of mpif.h and the variables of mpi_f08. A program's own copies displace ours.
 */
VS_EXPORT struct {
	int bottom, in_place;
	MPI_Status status;
} mpipriv1_ __attribute__((weak, aligned(32)));
VS_EXPORT struct {
	MPI_Status statuses;
	int error_codes;
} mpipriv2_ __attribute__((weak, aligned(32)));
VS_EXPORT __attribute__((weak, aligned(32))) int mpifcmb5_, mpifcmb9_;
VS_EXPORT __attribute__((weak)) int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
VS_EXPORT __attribute__((weak, aligned(32))) MPI_Status MPIR_F08_MPI_STATUS_IGNORE_OBJ,
	MPIR_F08_MPI_STATUSES_IGNORE_OBJ;

struct callbacks {
	void (*copy)(int *object, int *keyval, MPI_Aint *state, MPI_Aint *in, MPI_Aint *out,
		     int *flag, int *error);
	void (*delete)(int *object, int *keyval, MPI_Aint *value, MPI_Aint *state, int *error);
	MPI_Aint state;
};

__attribute__((constructor)) static void tell_c(void)
{
	MPI_F_STATUS_IGNORE = (MPI_Fint *)&mpipriv1_.status;
	MPI_F_STATUSES_IGNORE = (MPI_Fint *)&mpipriv2_.statuses;
}

void vs_give_up(const char *why)
{
	fprintf(stderr, "verbscope-mpi: %s\n", why);
	MPI_Abort(MPI_COMM_WORLD, 1);
	abort();
}

void *vs_buffer(void *address)
{
	if (address == &mpipriv1_.bottom || address == &MPIR_F08_MPI_BOTTOM)
		return MPI_BOTTOM;
	if (address == &mpipriv1_.in_place || address == &MPIR_F08_MPI_IN_PLACE)
		return MPI_IN_PLACE;
	return address;
}

MPI_Status *vs_status(void *address)
{
	if (address == &mpipriv1_.status || address == &mpipriv2_.statuses ||
	    address == &MPIR_F08_MPI_STATUS_IGNORE_OBJ ||
	    address == &MPIR_F08_MPI_STATUSES_IGNORE_OBJ)
		return MPI_STATUS_IGNORE;
	return address;
}

int *vs_weights(void *address)
{
	return address == &mpifcmb5_   ? MPI_UNWEIGHTED
	       : address == &mpifcmb9_ ? MPI_WEIGHTS_EMPTY
				       : address;
}

void vs_from_fortran(char to[VS_LONGEST_TEXT], const char *text, size_t length)
{
	while (length && text[length - 1] == ' ')
		length--;
	for (; length && *text == ' '; length--)
		text++;
	length = length < VS_LONGEST_TEXT ? length : VS_LONGEST_TEXT - 1;
	memcpy(to, text, length);
	to[length] = '\0';
}

void vs_to_fortran(char *to, size_t length, const char *text)
{
	size_t used = strnlen(text, length);

	memcpy(to, text, used);
	memset(to + used, ' ', length - used);
}

void vs_count_from_one(int *indices, int count, int error)
{
	int class = error;

	if (error)
		PMPI_Error_class(error, &class);
	if (class && class != MPI_ERR_IN_STATUS && class != MPI_ERR_TRUNCATE)
		return;
	for (int i = 0; i < count; i++)
		indices[i] += indices[i] >= 0;
}

void *vs_callbacks(void *copy, void *delete, MPI_Aint state)
{
	struct callbacks *callbacks = malloc(sizeof(*callbacks));

	if (!callbacks)
		vs_give_up("no memory for a keyval");
	*callbacks = (struct callbacks){ copy, delete, state };
	return callbacks;
}

/* MPI-1's callbacks take default integers, which are the low halves of these. */
int vs_copy_in_fortran(int object, int keyval, void *state, void *in, void *out, int *flag)
{
	struct callbacks *callbacks = state;
	MPI_Aint value = (MPI_Aint)in, copy = 0;
	int error = MPI_SUCCESS;

	callbacks->copy(&object, &keyval, &callbacks->state, &value, &copy, flag, &error);
	*(void **)out = (void *)copy;
	return error;
}

int vs_delete_in_fortran(int object, int keyval, void *value, void *state)
{
	struct callbacks *callbacks = state;
	int error = MPI_SUCCESS;

	callbacks->delete (&object, &keyval, &(MPI_Aint){ (MPI_Aint)value }, &callbacks->state,
			   &error);
	return error;
}
