/*
 * collective-mismatch. Only the first trouble on each communicator, window or file counts: once the
 * members are out of step, their later calls are compared with the wrong ones.
 */
#include "analyzers/mpi/suspects.h"

#define MAX_SUSPECTS 2048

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

	if ((!dispute && collective->arrived + collective->unseen >= collective->comm->size) ||
	    vs_map_count(suspects) >= MAX_SUSPECTS)
		return;
	suspect = vs_map_ensure(suspects, key_of(collective->comm, dispute), sizeof(*suspect));
	if (suspect->collective && (int32_t)(collective->seq - suspect->collective->seq) >= 0)
		return;
	vs_collective_put(suspect->collective);
	*suspect = (struct vs_suspect){ vs_collective_get(collective), dispute, false };
}

static bool comes_out_of_step(const struct notes *notes, const struct vs_collective *collective)
{
	const struct vs_suspect *first =
		vs_map_get(&notes->by_comm, key_of(collective->comm, VS_AGREED));

	return first && first->dispute && (int32_t)(collective->seq - first->collective->seq) > 0;
}

static void conclude(void *data, const struct vs_state *state, struct vs_graph *graph)
{
	struct notes *notes = data;

	VS_EACH_VALUE(struct vs_suspect, lacking, notes->by_comm) {
		VS_EACH_VALUE(struct vs_suspect, other, notes->by_comm)
			if (other != lacking && !lacking->dispute && !lacking->explained &&
			    other->dispute <= VS_OVER_OPERATION)
				vs_find_crossing(graph, lacking, other);
	}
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
