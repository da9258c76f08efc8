/* The calls that commit, free and describe a datatype. */
#include "transport/mpi/library.h"

int vs_mpi_type_commit(MPI_Datatype *handle)
{
	struct vs_type *type = vs_type_of(*handle);

	if (type)
		type->is_committed = true;
	return vs_check_found(type, MPI_ERR_TYPE, "the datatype");
}

/* Attributes go with the program's last handle, even if other types are still made of this one. */
int vs_mpi_type_free(MPI_Datatype *handle)
{
	struct vs_type *type = vs_type_of(*handle);
	int error = MPI_SUCCESS;

	if (type && type->extra_handles)
		type->extra_handles--;
	else if (type && type->object.destroy)
		error = vs_delete_attributes(&type->object);
	return error ?: vs_free_handle(handle, VS_TYPE, MPI_ERR_TYPE, MPI_DATATYPE_NULL);
}

int vs_mpi_type_size(struct vs_type *type, MPI_Count *size)
{
	*size = type->size;
	return MPI_SUCCESS;
}

int vs_mpi_type_get_extent(struct vs_type *type, MPI_Aint *lb, MPI_Aint *extent)
{
	*lb = type->lb;
	*extent = vs_extent(type);
	return MPI_SUCCESS;
}

int vs_mpi_type_get_true_extent(struct vs_type *type, MPI_Aint *lb, MPI_Aint *extent)
{
	*lb = type->true_lb;
	*extent = type->true_ub - type->true_lb;
	return MPI_SUCCESS;
}

int vs_mpi_type_span(bool with_lb, bool with_extent, struct vs_type *type, MPI_Aint *bytes)
{
	*bytes = with_lb * type->lb + with_extent * vs_extent(type);
	return MPI_SUCCESS;
}

int vs_mpi_type_get_envelope_c(struct vs_type *type, MPI_Count *ints, MPI_Count *addresses,
			       MPI_Count *large, MPI_Count *types, int *combiner)
{
	*ints = type->recipe.int_count;
	*addresses = type->recipe.address_count;
	*large = type->recipe.large_count;
	*types = type->recipe.type_count;
	*combiner = type->recipe.combiner;
	return MPI_SUCCESS;
}

static int check_small(const struct vs_type *type)
{
	return type->recipe.large_count
		       ? vs_fail(MPI_ERR_TYPE, "the datatype has large counts, and needs the call "
					       "that ends in _c")
		       : MPI_SUCCESS;
}

int vs_mpi_type_get_envelope(struct vs_type *type, int *ints, int *addresses, int *types,
			     int *combiner)
{
	*ints = vs_narrow(type->recipe.int_count);
	*addresses = vs_narrow(type->recipe.address_count);
	*types = vs_narrow(type->recipe.type_count);
	*combiner = type->recipe.combiner;
	return check_small(type);
}

MPI_Datatype vs_type_handle(struct vs_type *type)
{
	vs_hold(type);
	type->extra_handles += type->object.destroy != NULL;
	return type->object.handle;
}

int vs_mpi_type_get_contents_c(struct vs_type *type, MPI_Count int_room, MPI_Count address_room,
			       MPI_Count large_room, MPI_Count type_room, int *ints,
			       MPI_Aint *addresses, MPI_Count *large, MPI_Datatype *types)
{
	const struct vs_recipe *recipe = &type->recipe;

	if (recipe->combiner == MPI_COMBINER_NAMED)
		return vs_fail(MPI_ERR_TYPE, "a predefined datatype has no contents");
	if (int_room < recipe->int_count || address_room < recipe->address_count ||
	    large_room < recipe->large_count || type_room < recipe->type_count)
		return vs_fail(MPI_ERR_ARG,
			       "the arrays are shorter than MPI_Type_get_envelope says");
	for (MPI_Count i = 0; i < recipe->int_count; i++)
		ints[i] = recipe->ints[i];
	for (MPI_Count i = 0; i < recipe->address_count; i++)
		addresses[i] = recipe->addresses[i];
	for (MPI_Count i = 0; i < recipe->large_count; i++)
		large[i] = recipe->large[i];
	for (MPI_Count i = 0; i < recipe->type_count; i++)
		types[i] = vs_type_handle(recipe->types[i]);
	return MPI_SUCCESS;
}

int vs_mpi_type_get_contents(struct vs_type *type, int int_room, int address_room, int type_room,
			     int *ints, MPI_Aint *addresses, MPI_Datatype *types)
{
	return check_small(type)
		       ?: vs_mpi_type_get_contents_c(type, int_room, address_room, 0, type_room,
						     ints, addresses, NULL, types);
}

int vs_mpi_type_set_name(struct vs_type *type, const char *name)
{
	return vs_give_text(type->name, sizeof(type->name), name, NULL);
}

int vs_mpi_type_get_name(struct vs_type *type, char *name, int *length)
{
	return vs_give_text(name, MPI_MAX_OBJECT_NAME, type->name, length);
}

/* The call alone keeps a Fortran compiler from holding the buffer in registers. */
int vs_mpi_f_sync_reg(void *buffer)
{
	return MPI_SUCCESS;
}

int vs_mpi_get_address(const void *location, MPI_Aint *address)
{
	*address = (MPI_Aint)location;
	return MPI_SUCCESS;
}

MPI_Aint PMPI_Aint_add(MPI_Aint base, MPI_Aint disp)
{
	return base + disp;
}
VS_ALSO(MPI_Aint_add);

MPI_Aint PMPI_Aint_diff(MPI_Aint addr1, MPI_Aint addr2)
{
	return addr1 - addr2;
}
VS_ALSO(MPI_Aint_diff);
