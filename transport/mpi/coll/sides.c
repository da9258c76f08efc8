/* The blocks that a collective's counts, displacements and types describe. */
#include "transport/mpi/library.h"

MPI_Count vs_count_of(const struct vs_side *side, int peer)
{
	return side->counts.size ? vs_nth(side->counts, peer) : side->count;
}

/* The type of an empty block does not matter, and may be null. */
struct vs_data vs_block(const struct vs_side *side, int peer)
{
	struct vs_data block = { side->at, vs_count_of(side, peer), side->type };

	if (!block.count)
		return vs_bytes(side->at, 0);
	if (side->is_w)
		return (struct vs_data){ vs_offset(side->at, vs_nth(side->displs, peer)),
					 block.count, vs_type_of(side->types[peer]) };
	return vs_slice(block, side->displs.size ? vs_nth(side->displs, peer) : peer * side->count,
			block.count);
}

int vs_check_side(const struct vs_side *side, int peers)
{
	int error = MPI_SUCCESS;

	if (peers && ((side->counts.size && !side->counts.at) ||
		      (side->displs.size && !side->displs.at) || (side->is_w && !side->types)))
		return vs_check_given(NULL, "an array of counts, displacements or types");
	for (int peer = 0; peer < (side->counts.size ? peers : 1) && !error; peer++) {
		MPI_Count count = vs_count_of(side, peer);
		struct vs_type *type = side->is_w ? vs_type_of(side->types[peer]) : side->type;

		if (count)
			error = vs_check_count("a count", count)
					?: vs_check_type(type)
						   ?: vs_check_buffer(side->at ? (struct vs_data){ side->at, count, type }
									       : vs_block(side, peer));
	}
	return error;
}
