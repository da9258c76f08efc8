#include "replay/model/names.h"

#include "base/constants.h"
#include "base/log.h"
#include "replay/model/layer.h"

#include <string.h>

#define MAX_RUNS_NAMED 12

static int by_rank(const void *a, const void *b)
{
	const struct vs_process *p = *(const struct vs_process *const *)a;
	const struct vs_process *q = *(const struct vs_process *const *)b;

	return p->rank != q->rank ? VS_COMPARE(p->rank, q->rank) : VS_COMPARE(p->number, q->number);
}

void vs_processes_add(struct vs_processes *set, const struct vs_process *process)
{
	if (!process)
		return;
	set->is_unsettled |= set->all.len && by_rank(&set->all.at[set->all.len - 1], &process) >= 0;
	VS_PUSH(set->all, process);
}

void vs_processes_settle(struct vs_processes *set)
{
	size_t kept = 0;

	if (!set->is_unsettled)
		return;
	set->is_unsettled = false;
	VS_SORT(set->all, by_rank);
	VS_EACH(process, set->all)
		if (!kept || set->all.at[kept - 1] != *process)
			set->all.at[kept++] = *process;
	set->all.len = kept;
}

bool vs_processes_has(const struct vs_processes *set, const struct vs_process *process)
{
	if (!process || !set->all.len)
		return false;
	if (!set->is_unsettled)
		return bsearch(&process, set->all.at, set->all.len, sizeof(void *), by_rank);
	VS_EACH(each, set->all)
		if (*each == process)
			return true;
	return false;
}

void vs_processes_clear(struct vs_processes *set)
{
	free(set->all.at);
	*set = (struct vs_processes){ 0 };
}

const char *vs_ranks_name(struct vs_pool *pool, struct vs_processes *set)
{
	const char *list = NULL, *last = NULL;
	size_t at = 0;

	vs_processes_settle(set);
	if (set->all.len <= 1)
		return set->all.len ? set->all.at[0]->name : "no rank";
	for (int runs = 0; at < set->all.len && runs < MAX_RUNS_NAMED; runs++) {
		int first = set->all.at[at]->rank;
		size_t end = at + 1;

		while (end < set->all.len &&
		       (int64_t)set->all.at[end]->rank - set->all.at[end - 1]->rank <= 1)
			end++;
		if (end - at < 3)
			end = at + 1;
		list = vs_join(pool, list, ", ", last);
		last = end - at > 1 ? vs_text(pool, "%d-%d", first, set->all.at[end - 1]->rank)
				    : vs_text(pool, "%d", first);
		at = end;
	}
	if (at < set->all.len)
		return vs_text(pool, "ranks %s, %s and %zu more", list, last, set->all.len - at);
	return vs_text(pool, "ranks %s", vs_join(pool, list, " and ", last));
}

const char *vs_function_name(const struct vs_mark *mark)
{
	VS_ASSERT(mark->in_call && mark->process->runtime.layer);
	return mark->process->runtime.layer->function_name(mark->function);
}

const char *vs_call_name(struct vs_pool *pool, const struct vs_mark *mark)
{
	const char *name = mark->in_call ? vs_function_name(mark) : "a call";

	return mark->turn ? vs_text(pool, "%s #%u", name, mark->turn) : name;
}

const char *vs_signal_name(struct vs_pool *pool, int signal)
{
	return vs_signal_constant(signal) ?: vs_text(pool, "signal %d", signal);
}
