/* Reduction operations. */
#include "transport/mpi/library.h"

void vs_predefine_ops(void)
{
	static const MPI_Op handles[] = { MPI_MAX,    MPI_MIN,	  MPI_SUM,     MPI_PROD, MPI_LAND,
					  MPI_BAND,   MPI_LOR,	  MPI_BOR,     MPI_LXOR, MPI_BXOR,
					  MPI_MINLOC, MPI_MAXLOC, MPI_REPLACE, MPI_NO_OP };
	static struct vs_op ops[VS_COUNT(handles)];

	for (size_t i = 0; i < VS_COUNT(handles); i++) {
		vs_predefine(&ops[i].object, VS_OP, handles[i]);
		ops[i].is_commutative = handles[i] != MPI_REPLACE && handles[i] != MPI_NO_OP;
	}
}

int vs_check_op(const struct vs_op *op, const struct vs_type *type)
{
	const struct vs_type *base = type->base;

	if (op->function || !type->size ||
	    (base && base->combine && base->combine(op->object.handle, NULL, NULL, 0)))
		return MPI_SUCCESS;
	return vs_fail(MPI_ERR_OP, "the operation is not defined for %s",
		       base ? base->name : "a mix of types");
}

/* A derived type that is made of one predefined type is taken element by element. */
static void combine_elements(MPI_Op op, const char *in, struct vs_data inout)
{
	const struct vs_type *type = inout.type, *base = type->base;
	MPI_Aint shift = (MPI_Aint)in - (MPI_Aint)inout.at;

	if (!vs_size(inout))
		return;
	if (type == base || (vs_is_flat(inout) && base->size == vs_extent(base))) {
		base->combine(op, vs_offset(vs_first_byte(inout), shift), vs_first_byte(inout),
			      vs_size(inout) / base->size);
		return;
	}
	for (MPI_Count item = 0; item < inout.count; item++) {
		for (const struct vs_run *run = type->runs; run < type->runs + type->run_count;
		     run++) {
			char *at = vs_offset(vs_slice(inout, item, 1).at, run->offset);

			for (MPI_Count i = 0; i < run->count; i++, at = vs_offset(at, run->stride))
				combine_elements(op, vs_offset(at, shift),
						 (struct vs_data){ at, run->length, run->type });
		}
	}
}

void vs_combine(const struct vs_op *op, const void *in, struct vs_data inout)
{
	MPI_Count most = op->is_large ? inout.count : INT_MAX;

	if (!op->function) {
		combine_elements(op->object.handle, in, inout);
		return;
	}
	for (MPI_Count done = 0; done < inout.count; done += most)
		op->function(vs_offset(in, done * vs_extent(inout.type)),
			     vs_slice(inout, done, 0).at,
			     &(MPI_Count){ MIN(inout.count - done, most) },
			     &(MPI_Datatype){ inout.type->object.handle });
}

int vs_mpi_reduce_local(const void *in, struct vs_data inout, struct vs_op *op)
{
	struct vs_data input = { (char *)in, inout.count, inout.type };
	int error = vs_check_op(op, inout.type) ?: vs_check_buffer(input) ?: vs_check_apart(input, inout);

	if (!error)
		vs_combine(op, in, inout);
	return error;
}

int vs_mpi_op_create(bool is_large, void *function, int is_commutative, MPI_Op *handle)
{
	struct vs_op *op;

	if (!function)
		return vs_check_given(NULL, "the function");
	op = VS_NEW(struct vs_op);
	*op = (struct vs_op){
		{ .references = 1, .destroy = free }, function, is_commutative, is_large
	};
	*handle = vs_publish(&op->object, VS_OP);
	return MPI_SUCCESS;
}

int vs_mpi_op_free(MPI_Op *handle)
{
	return vs_free_handle(handle, VS_OP, MPI_ERR_OP, MPI_OP_NULL);
}

int vs_mpi_op_commutative(struct vs_op *op, int *is_commutative)
{
	*is_commutative = op->is_commutative;
	return MPI_SUCCESS;
}
