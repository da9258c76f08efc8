#include "analyzers/mpi/mismatch.h"

#include <sys/param.h>

#define NO_OPINION INT64_MIN

static bool votes(const struct vs_part *part)
{
	return part->at.process && !part->invalid;
}

/* In a collective with one size, every rank names it for each peer, on one side or on both. */
int64_t vs_opinion(const struct vs_part *part, enum vs_dispute over)
{
	if (!votes(part))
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
	return votes(part) && part->send_bytes >= 0 && part->recv_bytes >= 0 &&
	       part->send_bytes != part->recv_bytes;
}

static bool is_unanimous(const struct vs_collective *collective, enum vs_dispute over)
{
	int64_t first = NO_OPINION;

	for (int member = 0; member < collective->comm->size; member++) {
		int64_t value = vs_opinion(&collective->parts[member], over);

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
		if (votes(&collective->parts[member]))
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

static void name_pair(struct vs_mismatch *found, int from, int to, int64_t sent, int64_t expected)
{
	*found = (struct vs_mismatch){ VS_OVER_SIZE, found->blamed, from,	    to,
				       sent,	     expected,	    .by_pair = true };
}

/* Counts the pairs that disagree; with `quarrels`, also each member's, and describes the first. */
static size_t compare_pairs(const struct vs_collective *collective, size_t *quarrels,
			    struct vs_mismatch *mismatch)
{
	enum vs_mpi_variety variety = info_of(collective)->variety;
	const struct vs_part *parts = collective->parts;
	size_t count = 0;

	for (int from = 0; from < collective->comm->size; from++) {
		for (int to = 0; votes(&parts[from]) && to < collective->comm->size; to++) {
			int64_t sent = bytes_sent(&parts[from], from, to, variety);
			int64_t expected = bytes_expected(&parts[to], to, from, variety);

			if (!votes(&parts[to]) || sent < 0 || expected < 0 || sent == expected)
				continue;
			if (!quarrels)
				return 1;
			if (!count++)
				name_pair(mismatch, from, to, sent, expected);
			quarrels[from]++;
			quarrels[to] += to != from;
		}
	}
	return count;
}

enum vs_dispute vs_dispute_in(const struct vs_collective *collective)
{
	if (!is_unanimous(collective, VS_OVER_OPERATION))
		return VS_OVER_OPERATION;
	/* The two groups of an intercommunicator rightly give different arguments. */
	if (collective->comm->first_group != collective->comm->size)
		return VS_AGREED;
	if (!is_unanimous(collective, VS_OVER_ROOT))
		return VS_OVER_ROOT;
	if (!is_unanimous(collective, VS_OVER_REDUCTION))
		return VS_OVER_REDUCTION;
	if (has_size_by_peer(collective) ? compare_pairs(collective, NULL, NULL)
					 : !is_unanimous(collective, VS_OVER_SIZE))
		return VS_OVER_SIZE;
	return VS_AGREED;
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
	for (int member = collective->comm->size; member-- > 0;) {
		const struct vs_part *part = &collective->parts[member];

		if (!contradicts_itself(part))
			continue;
		vs_processes_add(&mismatch->blamed, part->at.process);
		name_pair(mismatch, member, member, part->send_bytes, part->recv_bytes);
	}
	return mismatch->blamed.all.len > 0;
}

/* Returns the first member of the largest party. `*lead` is by how many it beats the next. */
static int count_votes(const struct vs_collective *collective, enum vs_dispute over, int *lead)
{
	VS_FREED int *sizes = vs_alloc((size_t)collective->comm->size, sizeof(*sizes));
	VS_LOCAL_MAP(parties);
	int best = 0, second = 0;

	for (int member = 0; member < collective->comm->size; member++) {
		int64_t value = vs_opinion(&collective->parts[member], over);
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
	int best = count_votes(collective, mismatch->over, &lead), root = parts[best].root;
	/* A receiver's error often ends the job before the others have had their say. */
	bool root_decides = !lead && absent && mismatch->over == VS_OVER_SIZE &&
			    (variety == VS_IS_BCAST || variety == VS_IS_SCATTER) && root >= 0 &&
			    root < size && vs_opinion(&parts[root], VS_OVER_SIZE) != NO_OPINION;

	mismatch->close = absent && lead <= absent;
	mismatch->other = root_decides ? root : best;
	for (int member = size; member-- > 0;) {
		int64_t value = vs_opinion(&parts[member], mismatch->over);
		bool differs = value != vs_opinion(&parts[mismatch->other], mismatch->over);

		if (value != NO_OPINION && (differs || !(lead || root_decides)))
			vs_processes_add(&mismatch->blamed, parts[member].at.process);
		if (value != NO_OPINION && differs)
			mismatch->one = member;
	}
	mismatch->one_bytes = vs_opinion(&parts[mismatch->one], VS_OVER_SIZE);
	mismatch->other_bytes = vs_opinion(&parts[mismatch->other], VS_OVER_SIZE);
}

struct vs_mismatch vs_find_mismatch(const struct vs_collective *collective)
{
	struct vs_mismatch mismatch = { .over = vs_dispute_in(collective) };

	if (mismatch.over == VS_OVER_SIZE && has_size_by_peer(collective))
		blame_by_pairs(collective, &mismatch);
	else if (mismatch.over != VS_OVER_SIZE || !blame_contradictions(collective, &mismatch))
		blame_minority(collective, &mismatch);
	return mismatch;
}
