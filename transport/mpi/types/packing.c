/* Between data in memory and its bytes in a row. */
#include "transport/mpi/library.h"

struct cursor {
	char *at;
	MPI_Count left;
	bool is_packing;
	struct vs_pieces *pieces; /* if so, nothing moves */
};

static void add_piece(struct vs_pieces *pieces, struct vs_piece piece)
{
	struct vs_piece *last = pieces->count ? &pieces->at[pieces->count - 1] : NULL;

	if (last && last->offset + last->bytes == piece.offset) {
		last->bytes += piece.bytes;
		return;
	}
	if (!pieces->at || pieces->count == pieces->room)
		pieces->at =
			vs_resize(pieces->at, pieces->room = 2 * pieces->room + 1, sizeof(piece));
	pieces->at[pieces->count++] = piece;
}

static void move(struct cursor *packed, char *memory, MPI_Count bytes)
{
	bytes = MIN(bytes, packed->left);
	if (!bytes)
		return;
	packed->left -= bytes;
	if (packed->pieces) {
		add_piece(packed->pieces, (struct vs_piece){ (MPI_Aint)memory, bytes });
		return;
	}
	if (packed->is_packing)
		memmove(packed->at, memory, (size_t)bytes);
	else
		memmove(memory, packed->at, (size_t)bytes);
	packed->at += bytes;
}

static void walk(struct cursor *packed, struct vs_data data);

static void walk_item(struct cursor *packed, const char *at, const struct vs_type *type)
{
	for (const struct vs_run *run = type->runs; run < type->runs + type->run_count; run++) {
		struct vs_data block = { vs_offset(at, run->offset), run->length, run->type };

		for (MPI_Count i = 0; i < run->count && packed->left; i++) {
			walk(packed, block);
			block.at = vs_offset(block.at, run->stride);
		}
	}
}

static void walk(struct cursor *packed, struct vs_data data)
{
	if (vs_is_flat(data)) {
		move(packed, vs_first_byte(data), vs_size(data));
		return;
	}
	for (MPI_Count i = 0; i < data.count && packed->left; i++)
		if (data.type->is_unbroken)
			move(packed, vs_first_byte(vs_slice(data, i, 1)), data.type->size);
		else
			walk_item(packed, vs_slice(data, i, 1).at, data.type);
}

void vs_pack(struct vs_data from, void *to)
{
	walk(&(struct cursor){ to, vs_size(from), true, NULL }, from);
}

void vs_unpack(const void *from, MPI_Count bytes, struct vs_data to)
{
	walk(&(struct cursor){ (char *)from, bytes, false, NULL }, to);
}

struct vs_pieces vs_pieces_of(struct vs_data data, MPI_Count bytes)
{
	struct vs_pieces pieces = { 0 };

	walk(&(struct cursor){ .left = bytes, .pieces = &pieces }, data);
	return pieces;
}

int vs_truncated(MPI_Count bytes, MPI_Count room)
{
	if (bytes <= room)
		return MPI_SUCCESS;
	return vs_fail(MPI_ERR_TRUNCATE, "message truncated: %ld bytes came for a buffer of %ld",
		       bytes, room);
}

int vs_copy(struct vs_data from, struct vs_data to)
{
	MPI_Count bytes = vs_size(from);

	if (vs_is_flat(from)) {
		vs_unpack(vs_first_byte(from), bytes, to);
	} else if (vs_is_flat(to) && bytes <= vs_size(to)) {
		vs_pack(from, vs_first_byte(to));
	} else {
		char *packed = vs_resize(NULL, (size_t)bytes, 1);

		vs_pack(from, packed);
		vs_unpack(packed, bytes, to);
		free(packed);
	}
	return vs_truncated(bytes, vs_size(to));
}

int vs_check_room(MPI_Count bytes, MPI_Aint size, MPI_Aint position)
{
	if (position >= 0 && bytes <= size - position)
		return MPI_SUCCESS;
	return vs_fail(MPI_ERR_TRUNCATE, "%ld bytes at position %ld do not fit into %ld", bytes,
		       position, size);
}

int vs_mpi_pack(struct vs_data data, void *packed, MPI_Count size, MPI_Count *position,
		struct vs_comm *comm)
{
	int error = vs_check_room(vs_size(data), size, *position);

	if (!error) {
		vs_pack(data, vs_offset(packed, *position));
		*position += vs_size(data);
	}
	return error;
}

int vs_mpi_unpack(const void *packed, MPI_Count size, MPI_Count *position, struct vs_data data,
		  struct vs_comm *comm)
{
	int error = vs_check_room(vs_size(data), size, *position);

	if (!error) {
		vs_unpack(vs_offset(packed, *position), vs_size(data), data);
		*position += vs_size(data);
	}
	return error;
}

int vs_mpi_pack_size(MPI_Count count, struct vs_type *type, struct vs_comm *comm, MPI_Count *size)
{
	*size = count * type->size;
	return MPI_SUCCESS;
}
