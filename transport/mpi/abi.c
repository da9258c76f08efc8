/* The calls that ask about the ABI, and the symbols that only MPICH's has. */
#include "transport/mpi/library.h"

#ifndef MPI_ABI_VERSION
#define MPI_ABI_VERSION (-1)
#define MPI_ABI_SUBVERSION (-1)

static int unweighted, no_weights, all_handles;
int *const MPI_UNWEIGHTED = &unweighted, *const MPI_WEIGHTS_EMPTY = &no_weights;
void *const MPI_T_PVAR_ALL_HANDLES = &all_handles;
MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
MPI_Status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;

int MPIR_Dup_fn(MPI_Comm comm, int keyval, void *state, void *in, void *out, int *flag)
{
	return vs_duplicate_attribute(comm, keyval, state, in, out, flag);
}
#endif

/* Those of gfortran, which the datatypes have built in. */
static const char *const fortran_sizes[] = { "mpi_logical_size",
					     "4",
					     "mpi_integer_size",
					     "4",
					     "mpi_real_size",
					     "4",
					     "mpi_double_precision_size",
					     "8",
					     NULL };

int vs_mpi_abi_get_version(int *major, int *minor)
{
	*major = MPI_ABI_VERSION;
	*minor = MPI_ABI_SUBVERSION;
	return MPI_SUCCESS;
}

int vs_mpi_abi_get_info(MPI_Info *handle)
{
	static const char *const sizes[] = {
		"mpi_aint_size", "8", "mpi_count_size", "8", "mpi_offset_size", "8", NULL
	};

	return vs_give_hints(NULL, sizes, handle);
}

int vs_mpi_abi_get_fortran_info(MPI_Info *handle)
{
	return vs_give_hints(NULL, fortran_sizes, handle);
}

int vs_mpi_abi_set_fortran_info(struct vs_info *info)
{
	return vs_fail(MPI_ERR_ABI, "Fortran's sizes are set already");
}

static int check_logical(int size)
{
	return size > 0 && powerof2(size) ? MPI_SUCCESS
					  : vs_fail(MPI_ERR_ARG, "no LOGICAL has %d bytes", size);
}

int vs_mpi_abi_get_fortran_booleans(int size, void *yes, void *no, int *is_set)
{
	int error = check_logical(size);

	if (error)
		return error;
	memset(no, 0, (size_t)size);
	*(char *)memset(yes, 0, (size_t)size) = *is_set = true;
	return MPI_SUCCESS;
}

int vs_mpi_abi_set_fortran_booleans(int size, void *yes, void *no)
{
	return check_logical(size)
		       ?: vs_fail(MPI_ERR_ABI, "Fortran's truth values are set already");
}
