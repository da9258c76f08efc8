#include "transport/mpi/library.h"

struct vs_group *vs_new_group(int room)
{
	struct vs_group *group = vs_new(1, sizeof(*group) + (size_t)room * sizeof(int));

	group->object = (struct vs_object){ .references = 1, .destroy = free };
	group->rank = MPI_UNDEFINED;
	return group;
}

void vs_add_member(struct vs_group *group, int peer)
{
	if (peer == vs_boot.rank)
		group->rank = group->size;
	group->ranks[group->size++] = peer;
}

int *vs_ranks_in(const struct vs_group *group)
{
	int *ranks = vs_new((size_t)vs_net_peers(), sizeof(*ranks));

	for (int i = 0; i < vs_net_peers(); i++)
		ranks[i] = MPI_UNDEFINED;
	for (int i = 0; i < group->size; i++)
		ranks[group->ranks[i]] = i;
	return ranks;
}

MPI_Group vs_group_handle(struct vs_group *group)
{
	if (!group->size)
		return MPI_GROUP_EMPTY;
	vs_hold(group);
	return group->object.handle ?: vs_publish(&group->object, VS_GROUP);
}

static int hand_out(struct vs_group *group, int error, MPI_Group *handle)
{
	if (!error)
		*handle = vs_group_handle(group);
	vs_release(group);
	return error;
}

/* Adds the members of `from` that are in `sieve`, or those that are not. */
static struct vs_group *sift(struct vs_group *to, const struct vs_group *from,
			     const struct vs_group *sieve, bool keeps_common)
{
	int *ranks = vs_ranks_in(sieve);

	for (int i = 0; i < from->size; i++)
		if ((ranks[from->ranks[i]] != MPI_UNDEFINED) == keeps_common)
			vs_add_member(to, from->ranks[i]);
	free(ranks);
	return to;
}

struct vs_group *vs_join_groups(const struct vs_group *first, const struct vs_group *second)
{
	return sift(sift(vs_new_group(first->size + second->size), first, first, true), second,
		    first, false);
}

int vs_mpi_group_union(struct vs_group *first, struct vs_group *second, MPI_Group *handle)
{
	return hand_out(vs_join_groups(first, second), MPI_SUCCESS, handle);
}

int vs_mpi_group_filter(bool keeps_common, struct vs_group *first, struct vs_group *second,
			MPI_Group *handle)
{
	return hand_out(sift(vs_new_group(first->size), first, second, keeps_common), MPI_SUCCESS,
			handle);
}

static int check_rank(const struct vs_group *group, long rank)
{
	if (rank >= 0 && rank < group->size)
		return MPI_SUCCESS;
	return vs_fail(MPI_ERR_RANK, "rank %ld is not in a group of %d", rank, group->size);
}

static int pick(struct vs_group *picked, bool *is_taken, const struct vs_group *group,
		const int range[3])
{
	int first = range[0], last = range[1], stride = range[2];

	if (!stride || (stride > 0 ? first > last : first < last))
		return vs_fail(MPI_ERR_ARG, "steps of %d do not lead from %d to %d", stride, first,
			       last);
	for (long rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride) {
		int error = check_rank(group, rank);

		if (error || is_taken[rank])
			return error ?: vs_fail(MPI_ERR_RANK, "rank %ld is named twice", rank);
		is_taken[rank] = true;
		vs_add_member(picked, group->ranks[rank]);
	}
	return MPI_SUCCESS;
}

/* One of `ranks` and `ranges` is given. */
static int pick_all(bool includes, struct vs_group *group, int count, const int *ranks,
		    MPIX_Range *ranges, MPI_Group *handle)
{
	int error = count && !ranks ? vs_check_given(ranges, "the array of ranks") : MPI_SUCCESS;
	bool *is_taken = vs_new((size_t)group->size, sizeof(*is_taken));
	struct vs_group *picked = vs_new_group(group->size);

	for (int i = 0; i < count && !error; i++)
		error = pick(picked, is_taken, group,
			     ranks ? (int[]){ ranks[i], ranks[i], 1 } : ranges[i]);
	free(is_taken);
	if (includes || error)
		return hand_out(picked, error, handle);
	vs_mpi_group_filter(false, group, picked, handle);
	vs_release(picked);
	return MPI_SUCCESS;
}

int vs_mpi_group_pick(bool includes, struct vs_group *group, int count, const int *ranks,
		      MPI_Group *handle)
{
	return pick_all(includes, group, count, ranks, NULL, handle);
}

int vs_mpi_group_pick_ranges(bool includes, struct vs_group *group, int count, MPIX_Range *ranges,
			     MPI_Group *handle)
{
	return pick_all(includes, group, count, NULL, ranges, handle);
}

int vs_mpi_group_translate_ranks(struct vs_group *from, int count, const int *ranks,
				 struct vs_group *to, int *translated)
{
	int *in_other = vs_ranks_in(to);
	int error = count && (!ranks || !translated) ? vs_check_given(NULL, "an array") : 0;

	for (int i = 0; i < count && !error; i++) {
		error = ranks[i] == MPI_PROC_NULL ? MPI_SUCCESS : check_rank(from, ranks[i]);
		translated[i] =
			ranks[i] < 0 || error ? MPI_PROC_NULL : in_other[from->ranks[ranks[i]]];
	}
	free(in_other);
	return error;
}

int vs_mpi_group_compare(struct vs_group *first, struct vs_group *second, int *result)
{
	int *ranks = vs_ranks_in(second);

	*result = first->size == second->size ? MPI_IDENT : MPI_UNEQUAL;
	for (int i = 0; i < first->size && *result != MPI_UNEQUAL; i++)
		if (ranks[first->ranks[i]] != i)
			*result =
				ranks[first->ranks[i]] == MPI_UNDEFINED ? MPI_UNEQUAL : MPI_SIMILAR;
	free(ranks);
	return MPI_SUCCESS;
}

int vs_mpi_group_size(struct vs_group *group, int *size)
{
	*size = group->size;
	return MPI_SUCCESS;
}

int vs_mpi_group_rank(struct vs_group *group, int *rank)
{
	*rank = group->rank;
	return MPI_SUCCESS;
}

int vs_mpi_group_free(MPI_Group *handle)
{
	return vs_free_handle(handle, VS_GROUP, MPI_ERR_GROUP, MPI_GROUP_NULL);
}
