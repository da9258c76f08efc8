/* The predefined datatypes, and the predefined operations on each. */
#include "transport/mpi/library.h"

#include <complex.h>

#define APPLY(op, result) \
	case op: \
		for (MPI_Count i = 0; i < count; i++) \
			b[i] = (result); \
		return true;

#define ARITHMETIC APPLY(MPI_SUM, a[i] + b[i]) APPLY(MPI_PROD, a[i] * b[i])
#define ORDER APPLY(MPI_MAX, MAX(a[i], b[i])) APPLY(MPI_MIN, MIN(a[i], b[i]))
#define LOGIC \
	APPLY(MPI_LAND, a[i] && b[i]) APPLY(MPI_LOR, a[i] || b[i]) APPLY(MPI_LXOR, !a[i] != !b[i])
#define BITS APPLY(MPI_BAND, a[i] & b[i]) APPLY(MPI_BOR, a[i] | b[i]) APPLY(MPI_BXOR, a[i] ^ b[i])
#define INTEGER ARITHMETIC ORDER LOGIC BITS
#define REAL ARITHMETIC ORDER

/* Member by member, as the padding of a pair is not the library's to write. */
#define LOCATE(op, beats) \
	case op: \
		for (MPI_Count i = 0; i < count; i++) { \
			if (a[i].value beats b[i].value || \
			    (a[i].value == b[i].value && a[i].place < b[i].place)) { \
				b[i].value = a[i].value; \
				b[i].place = a[i].place; \
			} \
		} \
		return true;

#define COMBINER(name, type, cases) \
	static bool name(MPI_Op op, const void *in, void *inout, MPI_Count count) \
	{ \
		const type *a = in; \
		type *b = inout; \
\
		switch (op) { \
			cases \
		} \
		return false; \
	}
#define PAIR(name, value_type, place_type) \
	struct name { \
		value_type value; \
		place_type place; \
	}; \
	COMBINER(name, struct name, LOCATE(MPI_MAXLOC, >) LOCATE(MPI_MINLOC, <))

#ifdef __x86_64__
typedef _Complex float __attribute__((mode(TC))) complex_quad;
#else
typedef long double complex complex_quad;
#endif

/* clang-format off */
COMBINER(i8, int8_t, INTEGER) COMBINER(u8, uint8_t, INTEGER)
COMBINER(i16, int16_t, INTEGER) COMBINER(u16, uint16_t, INTEGER)
COMBINER(i32, int32_t, INTEGER) COMBINER(u32, uint32_t, INTEGER)
COMBINER(i64, int64_t, INTEGER) COMBINER(u64, uint64_t, INTEGER)
COMBINER(f32, float, REAL) COMBINER(f64, double, REAL)
COMBINER(f80, long double, REAL) COMBINER(f128, vs_quad, REAL)
COMBINER(c32, float complex, ARITHMETIC) COMBINER(c64, double complex, ARITHMETIC)
COMBINER(c80, long double complex, ARITHMETIC) COMBINER(c128, complex_quad, ARITHMETIC)
COMBINER(bits, uint8_t, BITS) COMBINER(bools, uint8_t, LOGIC) COMBINER(logicals, int32_t, LOGIC)
COMBINER(l16, int16_t, LOGIC) COMBINER(l64, int64_t, LOGIC) COMBINER(l128, __int128, LOGIC)
COMBINER(i128, __int128, INTEGER)
PAIR(float_int, float, int) PAIR(double_int, double, int) PAIR(long_int, long, int)
PAIR(short_int, short, int) PAIR(long_double_int, long double, int) PAIR(two_ints, int, int)
PAIR(two_floats, float, float) PAIR(two_doubles, double, double)

#define ONE(type, how, size) { "MPI_" #type, MPI_##type, how, size, false, 0, 0 }
#define COMPLEX(type, how, size) { "MPI_" #type, MPI_##type, how, size, true, 0, 0 }
#define TWO(type, how, value, place) { "MPI_" #type, MPI_##type, how, 0, 0, MPI_##value, MPI_##place }
static const struct row {
	const char *name;
	MPI_Datatype handle;
	vs_combiner *combine;
	int size;
	bool is_complex;
	MPI_Datatype value, place; /* of a pair */
} rows[] = {
	ONE(CHAR, i8, 1), ONE(SIGNED_CHAR, i8, 1), ONE(UNSIGNED_CHAR, u8, 1), ONE(SHORT, i16, 2),
	ONE(UNSIGNED_SHORT, u16, 2), ONE(INT, i32, 4), ONE(UNSIGNED, u32, 4), ONE(LONG, i64, 8),
	ONE(UNSIGNED_LONG, u64, 8), ONE(LONG_LONG_INT, i64, 8), ONE(UNSIGNED_LONG_LONG, u64, 8),
	ONE(FLOAT, f32, 4), ONE(DOUBLE, f64, 8), ONE(LONG_DOUBLE, f80, 16), ONE(BYTE, bits, 1),
	ONE(WCHAR, NULL, 4), ONE(PACKED, NULL, 1), ONE(INT8_T, i8, 1), ONE(INT16_T, i16, 2),
	ONE(INT32_T, i32, 4), ONE(INT64_T, i64, 8), ONE(UINT8_T, u8, 1), ONE(UINT16_T, u16, 2),
	ONE(UINT32_T, u32, 4), ONE(UINT64_T, u64, 8), ONE(AINT, i64, 8), ONE(OFFSET, i64, 8),
	ONE(COUNT, i64, 8), ONE(C_BOOL, bools, 1), ONE(CXX_BOOL, bools, 1),
	ONE(LOGICAL, logicals, 4), ONE(CHARACTER, i8, 1), ONE(INTEGER, i32, 4),
	ONE(INTEGER1, i8, 1), ONE(INTEGER2, i16, 2), ONE(INTEGER4, i32, 4), ONE(INTEGER8, i64, 8),
	ONE(REAL, f32, 4), ONE(DOUBLE_PRECISION, f64, 8), ONE(REAL4, f32, 4), ONE(REAL8, f64, 8),
	ONE(REAL16, f128, 16), ONE(INTEGER16, i128, 16), ONE(REAL2, NULL, 2),
	ONE(LOGICAL1, bools, 1), ONE(LOGICAL2, l16, 2), ONE(LOGICAL4, logicals, 4),
	ONE(LOGICAL8, l64, 8), ONE(LOGICAL16, l128, 16), COMPLEX(COMPLEX4, NULL, 4),
	COMPLEX(COMPLEX, c32, 8), COMPLEX(DOUBLE_COMPLEX, c64, 16), COMPLEX(COMPLEX8, c32, 8),
	COMPLEX(COMPLEX16, c64, 16), COMPLEX(COMPLEX32, c128, 32), COMPLEX(C_COMPLEX, c32, 8),
	COMPLEX(C_DOUBLE_COMPLEX, c64, 16), COMPLEX(C_LONG_DOUBLE_COMPLEX, c80, 32),
	COMPLEX(CXX_FLOAT_COMPLEX, c32, 8), COMPLEX(CXX_DOUBLE_COMPLEX, c64, 16),
	COMPLEX(CXX_LONG_DOUBLE_COMPLEX, c80, 32), TWO(FLOAT_INT, float_int, FLOAT, INT),
	TWO(DOUBLE_INT, double_int, DOUBLE, INT), TWO(LONG_INT, long_int, LONG, INT),
	TWO(SHORT_INT, short_int, SHORT, INT),
	TWO(LONG_DOUBLE_INT, long_double_int, LONG_DOUBLE, INT), TWO(2INT, two_ints, INT, INT),
	TWO(2INTEGER, two_ints, INTEGER, INTEGER), TWO(2REAL, two_floats, REAL, REAL),
	TWO(2DOUBLE_PRECISION, two_doubles, DOUBLE_PRECISION, DOUBLE_PRECISION),
#ifdef MPI_LB
	ONE(LB, NULL, 0), ONE(UB, NULL, 0),
#endif
};
/* clang-format on */

static void define_elementary(struct vs_type *type, const struct row *row)
{
	type->size = type->ub = type->true_ub = row->size;
	type->elements = type->size > 0;
	type->alignment = (size_t)MAX(type->size >> row->is_complex, 1);
	type->is_unbroken = true;
#ifdef MPI_LB
	type->has_set_lb = row->handle == MPI_LB;
	type->has_set_ub = row->handle == MPI_UB;
#endif
}

static struct vs_type *new_pair(const struct row *row)
{
	struct vs_type *value = vs_type_of(row->value), *place = vs_type_of(row->place);
	struct vs_run *runs = vs_new(2, sizeof(*runs));

	runs[0] = (struct vs_run){ 0, 0, 1, 1, value };
	runs[1] = (struct vs_run){ MAX(value->size, place->size), 0, 1, 1, place };
	return vs_pad(vs_new_type(runs, 2));
}

void vs_predefine_types(void)
{
	for (const struct row *row = rows; row < rows + VS_COUNT(rows); row++) {
		struct vs_type *type = row->value ? new_pair(row) : VS_NEW(struct vs_type);

		if (!row->value)
			define_elementary(type, row);
		vs_predefine(&type->object, VS_TYPE, row->handle);
		type->is_committed = true;
		type->base = type;
		type->combine = row->combine;
		type->recipe.combiner = MPI_COMBINER_NAMED;
		vs_mpi_type_set_name(type, row->name);
	}
}

int vs_mpi_type_get_value_index(struct vs_type *value, struct vs_type *place, MPI_Datatype *pair)
{
	*pair = MPI_DATATYPE_NULL;
	for (const struct row *row = rows; row < rows + VS_COUNT(rows); row++)
		if (row->value == value->object.handle && row->place == place->object.handle)
			*pair = row->handle;
	return MPI_SUCCESS;
}
