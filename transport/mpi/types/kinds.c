/* The datatypes of Fortran's kinds: by size, and by gfortran's selected_int_kind and _real_kind. */
#include "transport/mpi/library.h"

#include <float.h>
#include <utlist.h>

static const struct kind {
	int class;
	MPI_Datatype type;
	int digits, range;
} kinds[] = {
	{ MPI_TYPECLASS_INTEGER, MPI_INTEGER1, 0, 2 },
	{ MPI_TYPECLASS_INTEGER, MPI_INTEGER2, 0, 4 },
	{ MPI_TYPECLASS_INTEGER, MPI_INTEGER4, 0, 9 },
	{ MPI_TYPECLASS_INTEGER, MPI_INTEGER8, 0, 18 },
	{ MPI_TYPECLASS_INTEGER, MPI_INTEGER16, 0, 38 },
	{ MPI_TYPECLASS_REAL, MPI_REAL4, 6, 37 },
	{ MPI_TYPECLASS_REAL, MPI_REAL8, 15, 307 },
	{ MPI_TYPECLASS_REAL, MPI_LONG_DOUBLE, LDBL_DIG, -LDBL_MIN_10_EXP },
	{ MPI_TYPECLASS_REAL, MPI_REAL16, 33, 4931 },
	{ MPI_TYPECLASS_COMPLEX, MPI_COMPLEX8, 6, 37 },
	{ MPI_TYPECLASS_COMPLEX, MPI_COMPLEX16, 15, 307 },
	{ MPI_TYPECLASS_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX, LDBL_DIG, -LDBL_MIN_10_EXP },
	{ MPI_TYPECLASS_COMPLEX, MPI_COMPLEX32, 33, 4931 },
};

/* They count as predefined, so the program never frees them, and may ask for one many times. */
static struct selected {
	int combiner, digits, range;
	MPI_Datatype handle;
	struct selected *next;
} * selections;

/* Of two kinds of one size, the later is what REAL*16 means. */
int vs_mpi_type_match_size(int class, int size, MPI_Datatype *handle)
{
	for (size_t i = VS_COUNT(kinds); i--;) {
		if (kinds[i].class == class && vs_type_of(kinds[i].type)->size == size) {
			*handle = kinds[i].type;
			return MPI_SUCCESS;
		}
	}
	return vs_fail(MPI_ERR_ARG, "class %d has no type of %d bytes", class, size);
}

static int remember(struct selected wanted, struct vs_type *old, MPI_Datatype *handle)
{
	struct vs_type *type = vs_new_run((struct vs_run){ .count = 1, .length = 1, .type = old });
	struct selected *made = VS_NEW(struct selected);

	vs_note_ints(type, &wanted.digits, wanted.combiner != MPI_COMBINER_F90_INTEGER);
	vs_note_ints(type, &wanted.range, 1);
	vs_finish_type(type, wanted.combiner, NULL, handle);
	type->is_committed = true;
	type->object.destroy = NULL;
	*made = wanted;
	made->handle = *handle;
	LL_PREPEND(selections, made);
	return MPI_SUCCESS;
}

static int select_kind(int class, struct selected wanted, MPI_Datatype *handle)
{
	for (const struct selected *known = selections; known; known = known->next) {
		if (known->combiner == wanted.combiner && known->digits == wanted.digits &&
		    known->range == wanted.range) {
			*handle = known->handle;
			return MPI_SUCCESS;
		}
	}
	for (const struct kind *kind = kinds; kind < kinds + VS_COUNT(kinds); kind++)
		if (kind->class == class && kind->digits >= wanted.digits &&
		    kind->range >= wanted.range)
			return remember(wanted, vs_type_of(kind->type), handle);
	return vs_fail(MPI_ERR_ARG, "no kind has that precision and range");
}

int vs_mpi_type_create_f90_integer(int range, MPI_Datatype *handle)
{
	return select_kind(MPI_TYPECLASS_INTEGER,
			   (struct selected){ MPI_COMBINER_F90_INTEGER, .range = range }, handle);
}

int vs_mpi_type_create_f90_real(int digits, int range, MPI_Datatype *handle)
{
	return select_kind(MPI_TYPECLASS_REAL,
			   (struct selected){ MPI_COMBINER_F90_REAL, digits, .range = range },
			   handle);
}

int vs_mpi_type_create_f90_complex(int digits, int range, MPI_Datatype *handle)
{
	return select_kind(MPI_TYPECLASS_COMPLEX,
			   (struct selected){ MPI_COMBINER_F90_COMPLEX, digits, .range = range },
			   handle);
}
