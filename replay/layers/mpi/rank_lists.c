#include "replay/layers/mpi/rank_lists.h"

int32_t vs_renumbered(const struct vs_numbering *numbering, int64_t rank)
{
	return (int32_t)(numbering->shift ? (rank + numbering->shift) % numbering->size : rank);
}

/* Returns the run that it has gone into. */
static struct vs_rank_run *add_rank(struct vs_rank_list *list, int32_t rank)
{
	struct vs_rank_run *last = list->runs.len ? &list->runs.at[list->runs.len - 1] : NULL;

	if (last && last->count == 1)
		last->stride = rank - last->first;
	if (last && rank == last->first + last->count * last->stride)
		last->count++;
	else
		VS_PUSH(list->runs, (struct vs_rank_run){ rank, 1, 0 });
	return &list->runs.at[list->runs.len - 1];
}

static bool add_run(struct vs_rank_list *list, struct vs_rank_run run,
		    const struct vs_numbering *numbering)
{
	int64_t end = run.first + (int64_t)(run.count - 1) * run.stride;

	if (run.first < 0 || run.first >= numbering->size || end < 0 || end >= numbering->size ||
	    run.count > numbering->size - list->size)
		return false;
	list->size += run.count;
	for (int32_t done = 0; done < run.count;) {
		struct vs_rank_run *last =
			add_rank(list, vs_renumbered(numbering, run.first + done++ * run.stride));

		if (!numbering->shift && last->count > 1 && last->stride == run.stride) {
			last->count += run.count - done;
			break;
		}
	}
	return true;
}

bool vs_add_runs(struct vs_rank_list *list, const int32_t *runs, size_t length,
		 const struct vs_numbering *numbering)
{
	for (size_t i = 0; i + 2 < length; i += 3)
		if (runs[i + 1] > 0 &&
		    !add_run(list, (struct vs_rank_run){ runs[i], runs[i + 1], runs[i + 2] },
			     numbering))
			return false;
	return true;
}

int32_t vs_listed_rank(const struct vs_rank_list *list, int place)
{
	VS_EACH(run, list->runs) {
		if (place < run->count)
			return run->first + place * run->stride;
		place -= run->count;
	}
	return -1;
}

uint64_t vs_rank_list_digest(const struct vs_rank_list *list)
{
	return vs_digest(list->runs.at, list->runs.len * sizeof(*list->runs.at));
}

void vs_write_out_ranks(const struct vs_rank_list *list, int32_t *ranks)
{
	VS_EACH(run, list->runs) {
		for (int32_t i = 0; i < run->count; i++)
			*ranks++ = run->first + i * run->stride;
	}
}
