/*
 * A note for a job in trouble: its ranks have met in one collective from different lines, and in
 * each since. Where all calls are MPI_Allreduce, nothing else shows which of them is one too many.
 */
#include "analyzers/mpi/calls.h"

#include <string.h>

/* Compilers copy a call, so the first few may turn out to be of one line. */
#define MAX_KEPT 8
#define MAX_RUNS 2048
#define MAX_PLACES 3

/* The first of a communicator's latest collectives that all had different stacks. */
struct run {
	struct vs_collective *kept[MAX_KEPT];
	size_t count;
};

struct notes {
	struct vs_map by_comm;
};

struct place {
	const char *line;
	struct vs_processes ranks;
};

static void free_run(void *value)
{
	struct run *run = value;

	for (size_t i = 0; run && i < run->count; i++)
		vs_collective_put(run->kept[i]);
	free(run);
}

static bool has_different_stacks(const struct vs_collective *collective)
{
	uint64_t first = 0;

	for (int member = 0; member < collective->comm->size; member++) {
		const struct vs_mark *at = &collective->parts[member].at;
		uint64_t digest = at->process ? vs_code_digest(at->process->code, at->site) : 0;

		first = first ?: digest;
		if (digest && digest != first)
			return true;
	}
	return false;
}

static void inspect(void *data, struct vs_collective *collective)
{
	struct vs_map *runs = &((struct notes *)data)->by_comm;
	struct vs_key key = VS_KEY(collective->comm->id);
	struct run *run;

	if (!has_different_stacks(collective)) {
		if (vs_map_count(runs) && collective->arrived == collective->comm->size)
			free_run(vs_map_take(runs, key));
		return;
	}
	run = vs_map_count(runs) < MAX_RUNS ? vs_map_ensure(runs, key, sizeof(*run)) : NULL;
	if (run && run->count < MAX_KEPT)
		run->kept[run->count++] = vs_collective_get(collective);
}

static int by_size(const void *a, const void *b)
{
	const struct place *p = a, *q = b;

	return VS_COMPARE(p->ranks.all.len, q->ranks.all.len) ?: strcmp(p->line, q->line);
}

/* NULL unless all made the same call, from more than one line. */
static const char *places_text(struct vs_pool *pool, const struct vs_collective *collective)
{
	VS_LOCAL_ARRAY(struct place, places);
	const struct vs_mark *first = NULL;
	const char *text = NULL;
	bool is_one_call = true;

	for (int member = 0; member < collective->comm->size; member++) {
		const struct vs_mark *at = &collective->parts[member].at;
		const char *line = vs_site_of(at).line;
		size_t i = 0;

		if (!line)
			continue;
		first = first ?: at;
		is_one_call &= at->function == first->function;
		while (i < places.len && strcmp(places.at[i].line, line) != 0)
			i++;
		if (i == places.len)
			VS_PUSH(places, (struct place){ .line = line });
		vs_processes_add(&places.at[i].ranks, at->process);
	}
	VS_SORT(places, by_size);
	VS_EACH(place, places) {
		if (place - places.at < MAX_PLACES)
			text = vs_join(pool, text, "; ",
				       vs_join(pool, vs_ranks_name(pool, &place->ranks), " from ",
					       place->line));
		vs_processes_clear(&place->ranks);
	}
	if (places.len < 2 || !is_one_call)
		return NULL;
	return vs_text(pool, "the ranks reached %s on %s from different places: %s%s",
		       vs_call_name(pool, first), vs_comm_name(pool, collective->comm), text,
		       places.len > MAX_PLACES ? "; and so on" : "");
}

static bool is_troubled(const struct vs_comm *comm)
{
	for (int member = 0; member < comm->size; member++)
		if (vs_is_held(vs_member(comm, member)) || vs_has_died(vs_member(comm, member)))
			return true;
	return false;
}

static void conclude(void *data, const struct vs_state *state, struct vs_graph *graph)
{
	const char *text = NULL;

	VS_EACH_VALUE(struct run, run, ((struct notes *)data)->by_comm)
		for (size_t i = 0; !text && i < run->count && is_troubled(run->kept[i]->comm); i++)
			text = places_text(&graph->pool, run->kept[i]);
	if (text)
		VS_PUSH(graph->notes, text);
}

static void release(void *notes)
{
	vs_map_clear(&((struct notes *)notes)->by_comm, free_run);
}

VS_MPI_ANALYZER(places, .collective = inspect);
