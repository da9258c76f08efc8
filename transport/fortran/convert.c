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

MPI_Aint *vs_widen(const int *numbers, int count)
{
	MPI_Aint *wide = calloc(count > 0 ? (size_t)count : 1, sizeof(*wide));

	if (!wide)
		vs_give_up("no memory for an array of displacements");
	for (int i = 0; i < count; i++)
		wide[i] = numbers[i];
	return wide;
}
