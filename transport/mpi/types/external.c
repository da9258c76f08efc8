/* Packing in "external32": big-endian, with sizes that are the same on every machine. */
#include "transport/mpi/library.h"

enum action { PACK, UNPACK };

struct cursor {
	enum action action;
	char *packed;
	MPI_Aint position;
};

/* One number: an elementary type, or half of a complex one. */
struct number {
	size_t size, packed_size;
	bool is_signed, is_long_double;
};

static struct number number_of(const struct vs_type *type)
{
	MPI_Datatype handle = type->object.handle;
	struct number number = { type->alignment, type->alignment, handle == MPI_LONG,
				 handle == MPI_LONG_DOUBLE || handle == MPI_C_LONG_DOUBLE_COMPLEX ||
					 handle == MPI_CXX_LONG_DOUBLE_COMPLEX };

	if (handle == MPI_LONG || handle == MPI_UNSIGNED_LONG || handle == MPI_WCHAR)
		number.packed_size /= 2;
	return number;
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are reversed when packed");

static void reverse(char *to, const char *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		to[i] = from[size - 1 - i];
}

static void convert(enum action action, struct number number, char *memory, char *packed)
{
	union {
		char bytes[sizeof(vs_quad)];
		long double native;
		vs_quad quad;
	} value;

	if (action == PACK) {
		memcpy(&value, memory, number.size);
		if (number.is_long_double)
			value.quad = value.native;
		reverse(packed, value.bytes, number.packed_size);
		return;
	}
	memset(&value, number.is_signed && (signed char)*packed < 0 ? -1 : 0, sizeof(value));
	reverse(value.bytes, packed, number.packed_size);
	if (number.is_long_double)
		value.native = (long double)value.quad;
	memcpy(memory, &value, number.size);
}

MPI_Aint vs_external_size(const struct vs_type *type)
{
	struct number number = number_of(type);
	MPI_Aint size = 0;

	if (!type->run_count)
		return type->size / (MPI_Aint)(number.size / number.packed_size);
	for (const struct vs_run *run = type->runs; run < type->runs + type->run_count; run++)
		size += run->count * run->length * vs_external_size(run->type);
	return size;
}

static void walk(struct cursor *cursor, struct vs_data data)
{
	const struct vs_type *type = data.type;
	struct number number = number_of(type);

	for (MPI_Count at = 0; !type->run_count && at < vs_size(data); at += number.size) {
		convert(cursor->action, number, vs_offset(data.at, at),
			cursor->packed + cursor->position);
		cursor->position += number.packed_size;
	}
	for (MPI_Count item = 0; type->run_count && item < data.count; item++)
		for (const struct vs_run *run = type->runs; run < type->runs + type->run_count;
		     run++)
			for (MPI_Count i = 0; i < run->count; i++)
				walk(cursor,
				     (struct vs_data){ vs_offset(vs_slice(data, item, 1).at,
								 run->offset + i * run->stride),
						       run->length, run->type });
}

int vs_mpi_pack_external_size(const char *format, MPI_Count count, struct vs_type *type,
			      MPI_Aint *size)
{
	if (strcmp(format, "external32"))
		return vs_fail(MPI_ERR_UNSUPPORTED_DATAREP, "'%s' is not 'external32'", format);
	*size = count * vs_external_size(type);
	return MPI_SUCCESS;
}

static int transcribe(const char *format, struct cursor cursor, MPI_Aint room, struct vs_data data,
		      MPI_Aint *position)
{
	MPI_Aint size = 0;
	int error = vs_mpi_pack_external_size(format, data.count, data.type, &size)
			    ?: vs_check_room(size, room, *position);

	if (!error) {
		cursor.position = *position;
		walk(&cursor, data);
		*position = cursor.position;
	}
	return error;
}

int vs_mpi_pack_external(const char *format, struct vs_data data, void *packed, MPI_Aint room,
			 MPI_Aint *position)
{
	return transcribe(format, (struct cursor){ PACK, packed, 0 }, room, data, position);
}

int vs_mpi_unpack_external(const char *format, const void *packed, MPI_Aint room,
			   MPI_Aint *position, struct vs_data data)
{
	return transcribe(format, (struct cursor){ UNPACK, (char *)packed, 0 }, room, data,
			  position);
}
