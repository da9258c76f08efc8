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
VS_EXPORT __attribute__((weak, aligned(32))) int mpifcmb5_, mpifcmb9_, mpifcmba_;
#define LINK_CONSTANT(name) __mpi_f08_link_constants_MOD_mpi_##name
VS_EXPORT __attribute__((weak, aligned(32))) int LINK_CONSTANT(errcodes_ignore),
	LINK_CONSTANT(unweighted), LINK_CONSTANT(weights_empty);
VS_EXPORT __attribute__((weak)) int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
VS_EXPORT __attribute__((weak, aligned(32))) MPI_Status MPIR_F08_MPI_STATUS_IGNORE_OBJ,
	MPIR_F08_MPI_STATUSES_IGNORE_OBJ;

__attribute__((constructor)) static void tell_c(void)
{
	MPI_F_STATUS_IGNORE = (MPI_Fint *)&mpipriv1_.status;
	MPI_F_STATUSES_IGNORE = (MPI_Fint *)&mpipriv2_.statuses;
	MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
	MPI_F08_STATUSES_IGNORE = &MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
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
	return address == &mpifcmba_ ? MPI_BUFFER_AUTOMATIC : address;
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
	if (address == &mpifcmb5_ || address == &LINK_CONSTANT(unweighted))
		return MPI_UNWEIGHTED;
	if (address == &mpifcmb9_ || address == &LINK_CONSTANT(weights_empty))
		return MPI_WEIGHTS_EMPTY;
	return address;
}

int *vs_codes(void *address)
{
	if (address == &mpipriv2_.error_codes || address == &LINK_CONSTANT(errcodes_ignore))
		return MPI_ERRCODES_IGNORE;
	return address;
}

int vs_room_in_c(int room)
{
	return room <= 0 ? room : room < VS_LONGEST_TEXT ? room + 1 : VS_LONGEST_TEXT;
}

void vs_from_fortran(char *to, const char *text, size_t length)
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
