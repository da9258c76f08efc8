#include "interpose/mpi/types.h"

#include "interpose/mpi/ask.h"

/* Asking about anything else would raise the error in our call, not in the program's. */
static bool looks_like_type(uintptr_t type)
{
	enum { MPICH_KIND_SHIFT = 26, MPICH_KIND_MASK = 0xf, MPICH_STORAGE_SHIFT = 30 };
	enum { STANDARD_TYPES = 0x100, FIRST_POINTER = 0x1000 };

	if (type == vs_abi.type_null)
		return false;
	if (vs_abi.name == VS_ABI_MPICH)
		return type >> MPICH_STORAGE_SHIFT &&
		       (type >> MPICH_KIND_SHIFT & MPICH_KIND_MASK) ==
			       vs_abi.type_null >> MPICH_KIND_SHIFT;
	if (vs_abi.name == VS_ABI_STANDARD && type - vs_abi.type_null < STANDARD_TYPES)
		return true;
	return type >= FIRST_POINTER;
}

static int64_t size_of(uintptr_t type)
{
	int64_t large = -1;
	int size = -1;

	if (!vs_library_is_open() || !looks_like_type(type) || !ASK(Type_size, type, AT(&size)))
		return -1;
	if (size != VS_MPI_UNDEFINED)
		return size;
	return ASK(Type_size_x, type, AT(&large)) ? large : -1;
}

struct vs_type_use vs_use_type(uintptr_t handle)
{
	return (struct vs_type_use){ .size = size_of(handle) };
}
