/* Datatypes and reduction operations. On the wire, data is its bytes in order, without gaps. */
#ifndef VS_TRANSPORT_MPI_TYPES_TYPE_H
#define VS_TRANSPORT_MPI_TYPES_TYPE_H

#include "transport/mpi/calls.h"

#ifdef __x86_64__
typedef __float128 vs_quad;
#else
typedef long double vs_quad;
#endif

/* An array of int, or of MPI_Count or MPI_Aint. `size` is 0 if the call has no such array. */
struct vs_numbers {
	const void *at;
	size_t size;
};
#define VS_NUMBERS(array) \
	{ \
		(array), sizeof(*(array)) \
	}

static inline MPI_Count vs_nth(struct vs_numbers numbers, MPI_Count i)
{
	return numbers.size == sizeof(int) ? ((const int *)numbers.at)[i]
					   : ((const MPI_Count *)numbers.at)[i];
}

/* `count` blocks, `stride` bytes apart from `offset` on, each of `length` items of `type`. */
struct vs_run {
	MPI_Aint offset, stride;
	MPI_Count count, length;
	struct vs_type *type;
};

/* The arguments that made a type, for MPI_Type_get_contents. */
struct vs_recipe {
	int combiner;
	MPI_Count int_count, address_count, large_count, type_count;
	int *ints;
	MPI_Aint *addresses;
	MPI_Count *large;
	struct vs_type **types;
};

/* Applies a predefined operation. False if that is not defined for the type. */
typedef bool vs_combiner(MPI_Op op, const void *in, void *inout, MPI_Count count);

struct vs_type {
	struct vs_object object;
	MPI_Count size, elements;
	MPI_Aint lb, ub, true_lb, true_ub;
	size_t alignment;
	bool has_set_lb, has_set_ub;
	bool is_unbroken; /* one item is `size` bytes from `true_lb` on, in order */
	bool is_committed;
	bool counts_in_items; /* its runs' places are multiples of their type's extent */
	bool sets_bounds;     /* itself, and not through a part */
	MPI_Count run_count;  /* 0 for an elementary type */
	struct vs_run *runs;
	struct vs_type *base; /* the predefined type that all of it is made of, or NULL */
	vs_combiner *combine; /* of a predefined type */
	struct vs_recipe recipe;
	int extra_handles; /* that MPI_Type_get_contents gave out */
	char name[MPI_MAX_OBJECT_NAME];
};

struct vs_data {
	char *at;
	MPI_Count count;
	struct vs_type *type;
};

static inline MPI_Aint vs_extent(const struct vs_type *type)
{
	return type->ub - type->lb;
}

static inline MPI_Count vs_size(struct vs_data data)
{
	return data.count * data.type->size;
}

/* Whether its bytes lie in memory as on the wire, from vs_first_byte() on. */
static inline bool vs_is_flat(struct vs_data data)
{
	return !vs_size(data) || (data.type->is_unbroken &&
				  (data.count == 1 || vs_extent(data.type) == data.type->size));
}

/* By numbers, as MPI_BOTTOM is a null pointer. */
static inline char *vs_offset(const char *at, MPI_Aint bytes)
{
	return (char *)((uintptr_t)at + (uintptr_t)bytes);
}

static inline char *vs_first_byte(struct vs_data data)
{
	return vs_offset(data.at, data.type->true_lb);
}

static inline struct vs_data vs_slice(struct vs_data data, MPI_Count first, MPI_Count count)
{
	return (struct vs_data){ vs_offset(data.at, first * vs_extent(data.type)), count,
				 data.type };
}

static inline struct vs_data vs_bytes(const void *at, MPI_Count count)
{
	return (struct vs_data){ (char *)at, count, vs_type_of(MPI_BYTE) };
}

static inline int vs_check_type(const struct vs_type *type)
{
	if (type && !type->is_committed)
		return vs_fail(MPI_ERR_TYPE, "the datatype is not committed");
	return vs_check_found(type, MPI_ERR_TYPE, "the datatype");
}

static inline int vs_check_buffer(struct vs_data data)
{
	if (vs_size(data) && (!vs_first_byte(data) || data.at == MPI_IN_PLACE))
		return vs_fail(MPI_ERR_BUFFER, "the buffer is %s",
			       data.at ? "MPI_IN_PLACE" : "NULL");
	return MPI_SUCCESS;
}

static inline int vs_check_apart(struct vs_data in, struct vs_data out)
{
	if (vs_size(in) && vs_size(out) && vs_first_byte(in) == vs_first_byte(out))
		return vs_fail(MPI_ERR_BUFFER, "the input and the output are the same buffer");
	return MPI_SUCCESS;
}

/* shape.c */
/* A type without a handle. It takes over `runs`, and holds their types. */
struct vs_type *vs_new_type(struct vs_run *runs, MPI_Count run_count);
struct vs_type *vs_new_run(struct vs_run run);
/* Rounds the extent up to the alignment, as a compiler does for a struct. */
struct vs_type *vs_pad(struct vs_type *type);
struct vs_type *vs_set_bounds(struct vs_type *type, MPI_Aint lb, MPI_Aint extent);

/* constructors.c: these add to a type's recipe. The last gives it a handle. */
void vs_note_ints(struct vs_type *type, const int *ints, MPI_Count count);
/* Those that are large in the calls with large counts. */
void vs_note_counts(struct vs_type *type, bool is_large, struct vs_numbers numbers,
		    MPI_Count count);
int vs_finish_type(struct vs_type *type, int combiner, struct vs_type *old, MPI_Datatype *handle);

/* queries.c: gives the program a reference of its own. */
MPI_Datatype vs_type_handle(struct vs_type *type);

/* external.c */
MPI_Aint vs_external_size(const struct vs_type *type);

/* packing.c */
struct vs_piece {
	MPI_Aint offset;
	MPI_Count bytes;
};
struct vs_pieces {
	struct vs_piece *at; /* to free() */
	size_t count, room;
};
/* Where the first `bytes` of the data lie, in order. Neighbours are joined. */
struct vs_pieces vs_pieces_of(struct vs_data data, MPI_Count bytes);
void vs_pack(struct vs_data from, void *to);
/* `bytes` may be fewer than `to` has room for. */
void vs_unpack(const void *from, MPI_Count bytes, struct vs_data to);
/* Fails if `to` is too short, after filling it. */
int vs_copy(struct vs_data from, struct vs_data to);
int vs_check_room(MPI_Count bytes, MPI_Aint size, MPI_Aint position);
int vs_truncated(MPI_Count bytes, MPI_Count room);

/* predefined.c */
void vs_predefine_types(void);

/* ops.c */
struct vs_op {
	struct vs_object object;
	/* NULL if it is predefined. Unless `is_large`, it reads only the low half of its count. */
	MPI_User_function_c *function;
	bool is_commutative, is_large;
};
void vs_predefine_ops(void);
int vs_check_op(const struct vs_op *op, const struct vs_type *type);
/* inout = in op inout. `in` has the count and type of `inout`. */
void vs_combine(const struct vs_op *op, const void *in, struct vs_data inout);

#endif
