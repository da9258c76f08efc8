/*
 * collective-mismatch. Only the first trouble on each communicator, window or file counts: once the
 * members are out of step, their later calls are compared with the wrong ones.
 */
#include "analyzers/mpi/suspects.h"

/* Of the suspects that one rank has entered, so many are tried as where it went instead. */
#define MAX_CROSSINGS 512

/* A wrong reduction or datatype keeps the members in step, so it counts beside the other troubles.
 */
struct notes {
	struct vs_map by_comm;
};

static struct vs_key key_of(const struct vs_comm *comm, enum vs_dispute dispute)
{
	return VS_KEY(comm->id,
		      dispute == VS_OVER_REDUCTION || dispute == VS_OVER_DATATYPE ? dispute : 0);
}

static void inspect(void *data, struct vs_collective *collective)
{
	struct vs_map *suspects = &((struct notes *)data)->by_comm;
	enum vs_dispute dispute = vs_dispute_in(collective);
	struct vs_suspect *suspect;

	if (!dispute && collective->arrived + collective->unseen >= collective->comm->size)
		return;
	suspect = vs_map_ensure(suspects, key_of(collective->comm, dispute), sizeof(*suspect));
	if (suspect->collective && (int32_t)(collective->seq - suspect->collective->seq) >= 0)
		return;
	vs_collective_put(suspect->collective);
	*suspect = (struct vs_suspect){ vs_collective_get(collective), .dispute = dispute };
}

static bool comes_out_of_step(const struct notes *notes, const struct vs_collective *collective)
{
	const struct vs_suspect *first =
		vs_map_get(&notes->by_comm, key_of(collective->comm, VS_AGREED));

	return first && first->dispute && (int32_t)(collective->seq - first->collective->seq) > 0;
}

typedef VS_ARRAY(size_t) numbers;

static int by_value(const void *one, const void *other)
{
	return VS_COMPARE(*(const size_t *)one, *(const size_t *)other);
}

static void free_numbers(void *list)
{
	free(((numbers *)list)->at);
	free(list);
}

static void note_entrants(struct vs_map *entered, const struct vs_collective *collective,
			  size_t number)
{
	for (int member = 0; member < collective->comm->size; member++) {
		const struct vs_process *process = collective->parts[member].at.process;
		numbers *list =
			process ? vs_map_ensure(entered, VS_KEY((uintptr_t)process), sizeof(*list))
				: NULL;

		if (list && list->len < MAX_CROSSINGS)
			VS_PUSH(*list, number);
	}
}

/* The suspects that its members have entered, in order and with repeats. */
static numbers entered_by(const struct vs_map *entered, const struct vs_comm *comm)
{
	numbers all = { 0 };

	for (int member = 0; member < comm->size; member++) {
		const numbers *list =
			vs_map_get(entered, VS_KEY((uintptr_t)vs_member(comm, member)));

		for (size_t i = 0; list && i < list->len; i++)
			VS_PUSH(all, list->at[i]);
	}
	VS_SORT(all, by_value);
	return all;
}

static void find_crossings(struct notes *notes, struct vs_graph *graph)
{
	VS_LOCAL_ARRAY(struct vs_suspect *, suspects);
	struct vs_map entered = { 0 };

	VS_EACH_VALUE(struct vs_suspect, each, notes->by_comm) {
		if (each->dispute <= VS_OVER_OPERATION)
			note_entrants(&entered, each->collective, suspects.len);
		VS_PUSH(suspects, each);
	}
	VS_EACH(lacking, suspects) {
		VS_FREED numbers others = { 0 };

		if (!(*lacking)->dispute && !(*lacking)->explained)
			others = entered_by(&entered, (*lacking)->collective->comm);
		for (size_t i = 0; i < others.len && !(*lacking)->explained; i++)
			if (suspects.at[others.at[i]] != *lacking &&
			    (!i || others.at[i] != others.at[i - 1]))
				vs_find_crossing(graph, *lacking, suspects.at[others.at[i]]);
	}
	vs_map_clear(&entered, free_numbers);
}

static void conclude(void *data, const struct vs_state *state, struct vs_graph *graph)
{
	struct notes *notes = data;

	find_crossings(notes, graph);
	VS_EACH_VALUE(struct vs_suspect, each, notes->by_comm)
		if (!each->explained && !(each->dispute == VS_OVER_DATATYPE &&
					  comes_out_of_step(notes, each->collective)))
			(each->dispute ? vs_report_dispute : vs_find_skipped)(graph,
									      each->collective);
}

static void release(void *data)
{
	struct notes *notes = data;

	VS_EACH_VALUE(struct vs_suspect, suspect, notes->by_comm)
		vs_collective_put(suspect->collective);
	vs_map_clear(&notes->by_comm, free);
}

VS_MPI_ANALYZER(collectives, .collective = inspect);
