#include "analyzers/mpi/mismatch.h"

#include "analyzers/mpi/shares.h"

#include <sys/param.h>

#define NO_OPINION INT64_MIN

/* In a collective with one size, every rank names it for each peer, on one side or on both. */
static int64_t opinion(const struct vs_part *part, enum vs_dispute over)
{
	if (!vs_votes(part))
		return NO_OPINION;
	if (over == VS_OVER_OPERATION)
		return part->at.function;
	if (over == VS_OVER_ROOT)
		return part->root;
	if (over == VS_OVER_REDUCTION)
		return part->op;
	if (part->send_bytes >= 0)
		return part->send_bytes;
	return part->recv_bytes >= 0 ? part->recv_bytes : NO_OPINION;
}

static bool contradicts_itself(const struct vs_part *part)
{
	return vs_votes(part) && part->send_bytes >= 0 && part->recv_bytes >= 0 &&
	       part->send_bytes != part->recv_bytes;
}

static bool is_unanimous(const struct vs_collective *collective, enum vs_dispute over)
{
	int64_t first = NO_OPINION;

	for (int member = 0; member < collective->comm->size; member++) {
		int64_t value = opinion(&collective->parts[member], over);

		if (over == VS_OVER_SIZE && contradicts_itself(&collective->parts[member]))
			return false;
		if (first == NO_OPINION)
			first = value;
		if (value != NO_OPINION && value != first)
			return false;
	}
	return true;
}

static const struct vs_mpi_info *info_of(const struct vs_collective *collective)
{
	for (int member = 0; member < collective->comm->size; member++)
		if (vs_votes(&collective->parts[member]))
			return vs_mpi_info(collective->parts[member].at.function);
	return vs_mpi_info(VS_MPI_Barrier);
}

static bool has_size_by_peer(const struct vs_collective *collective)
{
	return vs_mpi_takes(info_of(collective), 'v') || vs_mpi_takes(info_of(collective), 'V');
}

/* With MPI_IN_PLACE a rank has no send side, and its receive side speaks for both. */
static int64_t bytes_sent(const struct vs_part *from, int self, int to, enum vs_mpi_variety variety)
{
	if (from->send_sizes)
		return from->send_sizes[to];
	if (variety == VS_IS_GATHER || from->send_bytes >= 0 || !from->recv_sizes)
		return from->send_bytes;
	return from->recv_sizes[variety == VS_IS_ALLGATHER ? self : to];
}

static int64_t bytes_expected(const struct vs_part *to, int self, int from,
			      enum vs_mpi_variety variety)
{
	if (variety == VS_IS_REDUCE)
		return to->send_sizes ? to->send_sizes[self] : VS_NO_SIZE;
	return to->recv_sizes ? to->recv_sizes[from] : to->recv_bytes;
}

/* Whether they disagree about what `from` sends to `to`. `pair` then says how. */
static bool quarrel(const struct vs_collective *collective, enum vs_mpi_variety variety, int from,
		    int to, struct vs_mismatch *pair)
{
	const struct vs_part *parts = collective->parts;

	if (pair->over == VS_OVER_DATATYPE)
		return vs_pair_differs(collective, variety, from, to, &pair->difference);
	pair->one_bytes = bytes_sent(&parts[from], from, to, variety);
	pair->other_bytes = bytes_expected(&parts[to], to, from, variety);
	return pair->one_bytes != pair->other_bytes && pair->one_bytes >= 0 &&
	       pair->other_bytes >= 0 && vs_votes(&parts[to]);
}

static void name_pair(const struct vs_collective *collective, int from, int to,
		      struct vs_mismatch *found)
{
	quarrel(collective, info_of(collective)->variety, from, to, found);
	found->one = from;
	found->other = to;
	found->by_pair = true;
}

/* In a gather or a scatter, only the root does one of these two. */
static bool may_send(const struct vs_part *part, enum vs_mpi_variety variety)
{
	return vs_votes(part) &&
	       (variety != VS_IS_SCATTER || part->send_sizes || part->send_bytes >= 0);
}

static bool may_receive(const struct vs_part *part, enum vs_mpi_variety variety)
{
	return vs_votes(part) &&
	       (variety != VS_IS_GATHER || part->recv_sizes || part->recv_bytes >= 0);
}

/* Counts the pairs that disagree; with `quarrels`, also each member's, and describes the first. */
static size_t compare_pairs(const struct vs_collective *collective, size_t *quarrels,
			    struct vs_mismatch *mismatch)
{
	enum vs_mpi_variety variety = info_of(collective)->variety;
	struct vs_mismatch pair = { .over = mismatch->over };
	VS_LOCAL_ARRAY(int, receivers);
	size_t count = 0;

	for (int to = 0; to < collective->comm->size; to++)
		if (may_receive(&collective->parts[to], variety))
			VS_PUSH(receivers, to);
	for (int from = 0; from < collective->comm->size; from++) {
		for (size_t i = 0; may_send(&collective->parts[from], variety) && i < receivers.len;
		     i++) {
			int to = receivers.at[i];

			if (!quarrel(collective, variety, from, to, &pair))
				continue;
			if (!quarrels)
				return 1;
			if (!count++)
				name_pair(collective, from, to, mismatch);
			quarrels[from]++;
			quarrels[to] += to != from;
		}
	}
	return count;
}

static bool is_inter(const struct vs_collective *collective)
{
	return collective->comm->first_group != collective->comm->size;
}

static bool sizes_differ(const struct vs_collective *collective)
{
	if (has_size_by_peer(collective))
		return compare_pairs(collective, NULL,
				     &(struct vs_mismatch){ .over = VS_OVER_SIZE });
	return !is_unanimous(collective, VS_OVER_SIZE);
}

static enum vs_dispute dispute_over_types(const struct vs_collective *collective)
{
	return vs_any_pair_differs(collective, info_of(collective)->variety) ? VS_OVER_DATATYPE
									     : VS_AGREED;
}

enum vs_dispute vs_dispute_in(const struct vs_collective *collective)
{
	if (!is_unanimous(collective, VS_OVER_OPERATION))
		return VS_OVER_OPERATION;
	/* The two groups of an intercommunicator rightly give different arguments. */
	if (is_inter(collective))
		return dispute_over_types(collective);
	if (!is_unanimous(collective, VS_OVER_ROOT))
		return VS_OVER_ROOT;
	if (!is_unanimous(collective, VS_OVER_REDUCTION))
		return VS_OVER_REDUCTION;
	return sizes_differ(collective) ? VS_OVER_SIZE : dispute_over_types(collective);
}

/* One rank that is at odds with several is wrong. Otherwise it is one's word against another's. */
static void blame_by_pairs(const struct vs_collective *collective, struct vs_mismatch *mismatch)
{
	VS_FREED size_t *quarrels = vs_alloc((size_t)collective->comm->size, sizeof(*quarrels));
	size_t count = compare_pairs(collective, quarrels, mismatch);

	for (size_t least = count; !mismatch->blamed.all.len; least = 1)
		for (int member = 0; member < collective->comm->size; member++)
			if (quarrels[member] >= least)
				vs_processes_add(&mismatch->blamed,
						 collective->parts[member].at.process);
}

static bool blame_contradictions(const struct vs_collective *collective,
				 struct vs_mismatch *mismatch)
{
	enum vs_mpi_variety variety = info_of(collective)->variety;

	for (int member = collective->comm->size; member-- > 0;) {
		const struct vs_part *part = &collective->parts[member];

		if (mismatch->over == VS_OVER_SIZE
			    ? !contradicts_itself(part)
			    : !vs_pair_differs(collective, variety, member, member, NULL))
			continue;
		vs_processes_add(&mismatch->blamed, part->at.process);
		name_pair(collective, member, member, mismatch);
	}
	return mismatch->blamed.all.len > 0;
}

static int64_t *opinions_of(const struct vs_collective *collective, enum vs_dispute over)
{
	int64_t *opinions = vs_alloc((size_t)collective->comm->size, sizeof(*opinions));
	VS_FREED int *parties = over == VS_OVER_DATATYPE ? vs_type_parties(collective) : NULL;

	for (int member = 0; member < collective->comm->size; member++)
		opinions[member] = !parties ? opinion(&collective->parts[member], over)
				   : parties[member] >= 0 ? parties[member]
							  : NO_OPINION;
	return opinions;
}

/* Returns the first member of the largest party. `*lead` is by how many it beats the next. */
static int count_votes(const struct vs_collective *collective, const int64_t *opinions, int *lead)
{
	VS_FREED int *sizes = vs_alloc((size_t)collective->comm->size, sizeof(*sizes));
	VS_LOCAL_MAP(parties);
	int best = 0, second = 0;

	for (int member = 0; member < collective->comm->size; member++) {
		int64_t value = opinions[member];
		int *size = vs_map_get(&parties, VS_KEY(value)) ?: &sizes[member];

		*size += value != NO_OPINION;
		vs_map_put(&parties, VS_KEY(value), size);
	}
	for (int member = 1; member < collective->comm->size; member++) {
		second = MAX(second, MIN(sizes[member], sizes[best]));
		best = sizes[member] > sizes[best] ? member : best;
	}
	*lead = sizes[best] - second;
	return best;
}

static void blame_minority(const struct vs_collective *collective, struct vs_mismatch *mismatch)
{
	enum vs_mpi_variety variety = info_of(collective)->variety;
	int size = collective->comm->size, absent = size - collective->arrived, lead;
	const struct vs_part *parts = collective->parts;
	const int64_t *opinions = mismatch->opinions = opinions_of(collective, mismatch->over);
	int best = count_votes(collective, opinions, &lead), root = parts[best].root;
	/* A receiver's error often ends the job before the others have had their say. */
	bool root_decides = !lead && absent && mismatch->over == VS_OVER_SIZE &&
			    (variety == VS_IS_BCAST || variety == VS_IS_SCATTER) && root >= 0 &&
			    root < size && opinion(&parts[root], VS_OVER_SIZE) != NO_OPINION;

	mismatch->close = absent && lead <= absent;
	mismatch->one = mismatch->other = root_decides ? root : best;
	for (int member = size; member-- > 0;) {
		int64_t value = opinions[member];
		bool differs = value != opinions[mismatch->other];

		if (value != NO_OPINION && (differs || !(lead || root_decides)))
			vs_processes_add(&mismatch->blamed, parts[member].at.process);
		if (value != NO_OPINION && differs)
			mismatch->one = member;
	}
	mismatch->one_bytes = opinion(&parts[mismatch->one], VS_OVER_SIZE);
	mismatch->other_bytes = opinion(&parts[mismatch->other], VS_OVER_SIZE);
}

struct vs_mismatch vs_find_mismatch(const struct vs_collective *collective)
{
	struct vs_mismatch mismatch = { .over = vs_dispute_in(collective) };
	bool is_about_data = mismatch.over == VS_OVER_SIZE || mismatch.over == VS_OVER_DATATYPE;

	if (is_about_data && (has_size_by_peer(collective) || is_inter(collective)))
		blame_by_pairs(collective, &mismatch);
	else if (!is_about_data || !blame_contradictions(collective, &mismatch))
		blame_minority(collective, &mismatch);
	/* A rank that takes bytes on one side may differ from another only by its other side. */
	if (mismatch.over == VS_OVER_DATATYPE && !mismatch.by_pair &&
	    mismatch.opinions[mismatch.one] == mismatch.opinions[mismatch.other]) {
		vs_processes_clear(&mismatch.blamed);
		blame_by_pairs(collective, &mismatch);
	}
	return mismatch;
}
