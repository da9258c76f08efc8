#include "interpose/mpi/collective_data.h"

/* An event must fit a ring. Larger communicators go without sizes by peer. */
#define MAX_PEERS 2048

/* The letters of one side's arguments. */
struct letters {
	char buffer, count, counts, displacements, type, types;
};

static const struct letters sending = { 'b', 'c', 'v', 'e', 't', 'w' };
static const struct letters receiving = { 'B', 'C', 'V', 'E', 'T', 'W' };

/* As in the event. `count` is for one peer, unless there are `sizes`. */
struct side {
	int64_t bytes, count, first;
	uintptr_t buffer;
	uint32_t type;
	int64_t *sizes;
	uint32_t *types;
	uint16_t size_count, type_count;
};

struct role {
	int peers;
	bool is_root, is_leaf;
};

static inline int64_t bytes_of(int64_t count, int64_t type_size, struct vs_ev_mpi_collective *event)
{
	int64_t bytes;

	if (count < 0 && !event->bad_count)
		event->bad_count = count;
	if (count < 0 || type_size < 0 || __builtin_mul_overflow(count, type_size, &bytes))
		return VS_NO_SIZE;
	return bytes;
}

static int64_t number_at(const struct vs_call *call, const void *array, int index)
{
	return call->hook->large ? ((const int64_t *)array)[index] : ((const int *)array)[index];
}

/* Both sides share one buffer. */
static bool find_room(struct vs_call *call, bool is_second, size_t peers, struct side *side)
{
	int64_t *sizes = vs_call_buffer(call, VS_SIZES,
					2 * peers * (sizeof(*side->sizes) + sizeof(*side->types)));

	if (!sizes)
		return false;
	side->sizes = sizes + is_second * peers;
	side->types = (uint32_t *)(sizes + 2 * peers) + is_second * peers;
	return true;
}

/* The blocks are one stretch if each begins where the one before it ends. */
static void read_stretch(const struct vs_call *call, const struct letters *letters, int peers,
			 struct side *side, struct vs_ev_mpi_collective *event)
{
	const void *counts = vs_pointer(call, letters->counts);
	const void *places = vs_pointer(call, letters->displacements);
	bool is_whole = side->type && (places || !vs_has(call, letters->displacements));
	int64_t end = 0;

	for (int i = 0; i < peers; i++) {
		int64_t count = number_at(call, counts, i);
		int64_t place = places ? number_at(call, places, i) : end;

		if (count <= 0)
			continue;
		event->bad_displacement = MIN(event->bad_displacement, place);
		if (!side->count)
			side->first = end = place;
		is_whole &= place == end && !__builtin_add_overflow(place, count, &end) &&
			    !__builtin_add_overflow(side->count, count, &side->count);
	}
	if (!is_whole)
		side->count = side->first = 0;
}

static struct side read_by_peer(struct vs_call *call, const struct letters *letters, int peers,
				struct vs_ev_mpi_collective *event)
{
	const void *counts = vs_pointer(call, letters->counts);
	const void *types = vs_pointer(call, letters->types);
	struct side side = { .bytes = VS_NO_SIZE, .buffer = vs_word(call, letters->buffer) };
	struct vs_type_use type = { .size = -1 };

	if (!counts || peers > MAX_PEERS ||
	    !find_room(call, letters == &receiving, (size_t)peers, &side))
		return side;
	if (vs_has(call, letters->type))
		type = vs_use_type(vs_handle(vs_word(call, letters->type)));
	side.type = type.id;
	for (int i = 0; i < peers; i++) {
		int64_t count = number_at(call, counts, i);

		if (types) {
			type = count > 0 ? vs_use_type(vs_handle_at(types, (size_t)i))
					 : (struct vs_type_use){ 0 };
			side.types[side.type_count++] = type.id;
		}
		side.sizes[side.size_count++] = bytes_of(count, type.size, event);
	}
	read_stretch(call, letters, peers, &side, event);
	return side;
}

VS_INLINE bool is_in_place(const struct vs_call *call, const struct letters *letters)
{
	return vs_has(call, letters->buffer) && vs_word(call, letters->buffer) == vs_abi.in_place;
}

VS_INLINE struct side read_side(struct vs_call *call, const struct letters *letters, int peers,
				struct vs_ev_mpi_collective *event)
{
	struct vs_type_use type;
	int64_t count;

	if (!vs_has(call, letters->count))
		return read_by_peer(call, letters, peers, event);
	count = vs_count(call, letters->count);
	type = vs_use_type(vs_handle(vs_word(call, letters->type)));
	return (struct side){ .bytes = bytes_of(count, type.size, event),
			      .count = MAX(count, 0),
			      .buffer = vs_word(call, letters->buffer),
			      .type = type.id };
}

static inline int64_t for_all(const struct side *side, int peers)
{
	int64_t count;

	if (side->sizes)
		return side->count;
	return __builtin_mul_overflow(side->count, peers, &count) ? 0 : count;
}

#define SET_SIDE(event, prefix, side, total) \
	do { \
		(event)->prefix##_bytes = (side).bytes; \
		(event)->prefix##_sizes = (side).sizes; \
		(event)->prefix##_sizes_len = (side).size_count; \
		(event)->prefix##_type = (side).type; \
		(event)->prefix##_types = (side).types; \
		(event)->prefix##_types_len = (side).type_count; \
		(event)->prefix##_buffer = (side).buffer; \
		(event)->prefix##_first = (side).first; \
		(event)->prefix##_count = (total); \
	} while (0)

static void read_broadcast(struct vs_call *call, struct role role,
			   struct vs_ev_mpi_collective *event)
{
	struct side side = read_side(call, &sending, role.peers, event);

	SET_SIDE(event, send, side, role.is_root ? side.count : 0);
	if (role.is_root)
		return;
	event->recv_type = side.type;
	event->recv_buffer = side.buffer;
	event->recv_count = side.count;
}

static inline bool is_form_of(const struct vs_call *call, enum vs_mpi_function blocking,
			      enum vs_mpi_function persistent)
{
	return call->hook->function >= blocking && call->hook->function <= persistent;
}

/* How many elements of a reduction's result this rank gets. */
static inline int64_t share_of_result(const struct vs_call *call, const struct side *side,
				      struct role role)
{
	int rank = call->work.comm->rank;

	if (vs_has(call, 'v'))
		return rank >= 0 && rank < side->size_count
			       ? MAX(number_at(call, vs_pointer(call, 'v'), rank), 0)
			       : 0;
	if (vs_has(call, 'r') ? !role.is_root
			      : rank <= 0 && is_form_of(call, VS_MPI_Exscan, VS_MPI_Exscan_init))
		return 0;
	return side->count;
}

/* It has one count and one type, which hold in place too. */
static void read_reduction(struct vs_call *call, struct role role,
			   struct vs_ev_mpi_collective *event)
{
	int size = call->work.comm->local.size;
	struct side side = read_side(call, &sending, size, event);
	bool scatters =
		is_form_of(call, VS_MPI_Reduce_scatter_block, VS_MPI_Reduce_scatter_block_init);
	bool reads = role.is_leaf && side.buffer != vs_abi.in_place;

	SET_SIDE(event, send, side, reads ? for_all(&side, scatters ? size : 1) : 0);
	event->recv_count = share_of_result(call, &side, role);
	event->recv_type = side.type;
	event->recv_buffer = vs_word(call, 'B');
}

/* A root in place leaves its own block alone, so what it uses is not one stretch. */
static void read_exchange(struct vs_call *call, struct role role,
			  struct vs_ev_mpi_collective *event)
{
	enum vs_mpi_variety variety = call->info->variety;
	bool gathers = variety == VS_IS_GATHER, scatters = variety == VS_IS_SCATTER;
	struct side side;

	if ((gathers ? role.is_leaf : !scatters || role.is_root) && !is_in_place(call, &sending)) {
		side = read_side(call, &sending, role.peers, event);
		SET_SIDE(event, send, side,
			 for_all(&side, scatters || variety == VS_IS_ALLTOALL ? role.peers : 1));
		if (scatters && is_in_place(call, &receiving))
			event->send_count = 0;
	}
	if ((scatters ? role.is_leaf : !gathers || role.is_root) &&
	    !is_in_place(call, &receiving)) {
		side = read_side(call, &receiving, role.peers, event);
		SET_SIDE(event, recv, side, for_all(&side, scatters ? 1 : role.peers));
		if (gathers && is_in_place(call, &sending))
			event->recv_count = 0;
	}
}

void vs_describe_collective_data(struct vs_call *call, struct vs_ev_mpi_collective *event)
{
	const struct vs_comm *comm = call->work.comm;
	bool is_inter = comm->remote.size > 0;
	const struct role role = {
		.peers = is_inter ? comm->remote.size : comm->local.size,
		.is_root = event->root == VS_ROOT ||
			   (!is_inter && comm->rank >= 0 && event->root == comm->rank),
		.is_leaf = event->root != VS_ROOT,
	};

	if (event->root == VS_PROC_NULL)
		return;
	switch (call->info->variety) {
	case VS_IS_BCAST:
		read_broadcast(call, role, event);
		break;
	case VS_IS_REDUCE:
		read_reduction(call, role, event);
		break;
	case VS_IS_GATHER:
	case VS_IS_SCATTER:
	case VS_IS_ALLGATHER:
	case VS_IS_ALLTOALL:
		read_exchange(call, role, event);
		break;
	default:
		break;
	}
	/* Without its members, the rank's role is not known. */
	if (comm->rank < 0)
		event->send_count = event->recv_count = 0;
}
