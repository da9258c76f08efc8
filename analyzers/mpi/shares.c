#include "analyzers/mpi/shares.h"

/* Members with yet other types are not compared. */
#define MAX_KINDS 16

/* What a member gives or expects. It has no type if it is not known. */
struct share {
	const struct vs_datatype *type;
	int64_t bytes;
};

static struct share share_for(const struct vs_part_types *types, const int64_t *sizes,
			      int64_t bytes, int peer)
{
	return (struct share){ types->each ? types->each[peer] : types->all,
			       sizes ? sizes[peer] : bytes };
}

static bool is_root(const struct vs_collective *collective, int member)
{
	const struct vs_comm *comm = collective->comm;

	return collective->parts[member].root ==
	       (comm->first_group == comm->size ? member : VS_ROOT);
}

/* With MPI_IN_PLACE a rank has no send side, and its receive side speaks for both. */
static struct share sent(const struct vs_collective *collective, enum vs_mpi_variety variety,
			 int from, int to)
{
	const struct vs_part *part = &collective->parts[from];

	if (!vs_votes(part) || (variety == VS_IS_BCAST && !is_root(collective, from)))
		return (struct share){ 0 };
	if (part->send_sizes || part->send_bytes >= 0)
		return share_for(&part->send_types, part->send_sizes, part->send_bytes, to);
	if (variety != VS_IS_ALLGATHER && variety != VS_IS_ALLTOALL)
		return (struct share){ 0 };
	return share_for(&part->recv_types, part->recv_sizes, part->recv_bytes,
			 variety == VS_IS_ALLGATHER ? from : to);
}

static struct share expected(const struct vs_collective *collective, enum vs_mpi_variety variety,
			     int from, int to)
{
	const struct vs_part *part = &collective->parts[to];

	if (!vs_votes(part))
		return (struct share){ 0 };
	if (variety == VS_IS_BCAST || variety == VS_IS_REDUCE)
		return share_for(&part->send_types, part->send_sizes, part->send_bytes, to);
	return share_for(&part->recv_types, part->recv_sizes, part->recv_bytes, from);
}

bool vs_pair_differs(const struct vs_collective *collective, enum vs_mpi_variety variety, int from,
		     int to, struct vs_difference *difference)
{
	struct share given = sent(collective, variety, from, to);
	struct share wanted = expected(collective, variety, from, to);

	return given.bytes == wanted.bytes &&
	       vs_types_differ(given.type, wanted.type, given.bytes, difference) &&
	       vs_is_peer(collective->comm, to, from);
}

static bool is_like(const struct vs_datatype *type, const struct vs_datatype **model)
{
	*model = *model ?: type;
	return !type || vs_types_are_alike(type, *model);
}

static bool are_all_alike(const struct vs_collective *collective)
{
	const struct vs_datatype *model = NULL;

	for (int member = 0; member < collective->comm->size; member++) {
		const struct vs_part *part = &collective->parts[member];

		if (part->send_types.each || part->recv_types.each ||
		    !is_like(part->send_types.all, &model) ||
		    !is_like(part->recv_types.all, &model))
			return false;
	}
	return true;
}

/* Of the members whose arguments have the same meaning, one stands for all. */
static bool stands_for(const struct vs_collective *collective, int one, int other)
{
	const struct vs_part *a = &collective->parts[one], *b = &collective->parts[other];
	int second = collective->comm->first_group;

	return (one < second) == (other < second) && a->send_bytes == b->send_bytes &&
	       a->recv_bytes == b->recv_bytes &&
	       is_root(collective, one) == is_root(collective, other) &&
	       vs_types_are_alike(a->send_types.all, b->send_types.all) &&
	       vs_types_are_alike(a->recv_types.all, b->recv_types.all);
}

/* Returns how many. Where sizes differ by peer, each member stands for itself. */
static int choose_members(const struct vs_collective *collective, int *chosen)
{
	int count = 0;

	for (int member = 0; member < collective->comm->size; member++) {
		const struct vs_part *part = &collective->parts[member];
		const struct vs_mpi_info *info = vs_mpi_info(part->at.function);
		bool is_by_peer = vs_mpi_takes(info, 'v') || vs_mpi_takes(info, 'V');
		bool is_new = vs_votes(part) && (is_by_peer || count < MAX_KINDS);

		for (int i = 0; is_new && !is_by_peer && i < count; i++)
			is_new = !stands_for(collective, chosen[i], member);
		if (is_new)
			chosen[count++] = member;
	}
	return count;
}

static bool has_root(const struct vs_collective *collective, int member)
{
	return collective->parts[member].root != VS_NO_RANK;
}

bool vs_any_pair_differs(const struct vs_collective *collective, enum vs_mpi_variety variety)
{
	bool gathers = variety == VS_IS_GATHER;
	VS_FREED int *chosen = NULL;
	int count;

	if (are_all_alike(collective))
		return false;
	chosen = vs_alloc((size_t)collective->comm->size, sizeof(*chosen));
	count = choose_members(collective, chosen);
	for (int i = 0; i < count; i++) {
		/* All that moves in a rooted collective passes through its root. */
		if (has_root(collective, chosen[i]) && !is_root(collective, chosen[i]) &&
		    variety != VS_IS_REDUCE)
			continue;
		for (int j = 0; j < count; j++)
			if (vs_pair_differs(collective, variety, chosen[gathers ? j : i],
					    chosen[gathers ? i : j], NULL))
				return true;
	}
	return false;
}

struct vs_data vs_party_data(const struct vs_part *part)
{
	bool sends = part->send_bytes >= 0 && vs_type_is_typed(part->send_types.all);
	struct vs_datatype *type = sends ? part->send_types.all : part->recv_types.all;
	int64_t bytes = sends ? part->send_bytes : part->recv_bytes;

	if (!vs_votes(part) || bytes <= 0 || !vs_type_is_typed(type) || !vs_type_size(type))
		return (struct vs_data){ 0 };
	return (struct vs_data){ type, 0, bytes / vs_type_size(type) };
}

int *vs_type_parties(const struct vs_collective *collective)
{
	int *parties = vs_alloc((size_t)collective->comm->size, sizeof(*parties)), count = 0;
	struct vs_data models[MAX_KINDS];

	for (int member = 0; member < collective->comm->size; member++) {
		struct vs_data data = vs_party_data(&collective->parts[member]);
		int party = 0;

		while (party < count && vs_signatures_differ(&data, &models[party]))
			party++;
		if (data.type && party == count && count < MAX_KINDS)
			models[count++] = data;
		parties[member] = data.type ? party : -1;
	}
	return parties;
}
