/* MPI_Dist_graph_create: any rank may name any edge, so each edge is first sent to both its ends.
 */
#include "transport/mpi/library.h"

/* For `end`: it has a neighbour, as a source or as a target. */
struct note {
	int end, is_target, neighbor, weight, order;
};

static int by_end(const void *a, const void *b)
{
	const struct note *one = a, *other = b;

	return one->end - other->end ?: one->order - other->order;
}

static int exchange(struct vs_comm *comm, const struct vs_side *out, const struct vs_side *in)
{
	struct vs_request *request = vs_new_request(comm);

	return vs_run(request, vs_mpi_alltoall(request, out, in, comm), MPI_STATUS_IGNORE);
}

/* Turns `*notes` and `*count` into those that are for us. */
static int deliver(struct vs_comm *comm, struct note **notes, int *count)
{
	int size = comm->group->size, *table = vs_new(4 * (size_t)size, sizeof(int)), error;
	int *out = table, *out_at = out + size, *in = out_at + size, *in_at = in + size;
	struct vs_type *byte = vs_type_of(MPI_BYTE);
	struct note *sent = *notes;

	qsort(sent, (size_t)*count, sizeof(*sent), by_end);
	for (int i = 0; i < *count; i++)
		out[sent[i].end] += sizeof(*sent);
	error = exchange(comm, &(struct vs_side){ (char *)out, sizeof(int), .type = byte },
			 &(struct vs_side){ (char *)in, sizeof(int), .type = byte });
	for (int i = 1; i < size; i++) {
		out_at[i] = out_at[i - 1] + out[i - 1];
		in_at[i] = in_at[i - 1] + in[i - 1];
	}
	*count = (in_at[size - 1] + in[size - 1]) / (int)sizeof(*sent);
	*notes = vs_new((size_t)*count, sizeof(*sent));
	error = error
			?: exchange(comm,
				    &(struct vs_side){ (char *)sent, 0, byte, VS_NUMBERS(out),
						       .displs = VS_NUMBERS(out_at) },
				    &(struct vs_side){ (char *)*notes, 0, byte, VS_NUMBERS(in),
						       .displs = VS_NUMBERS(in_at) });
	free(sent);
	free(table);
	return error;
}

static int create_from(const struct note *notes, int count, bool is_weighted, struct vs_comm *comm,
		       MPI_Comm *handle)
{
	int *table = vs_new(4 * (size_t)count, sizeof(int)), used[2] = { 0 }, error;
	int *neighbors[] = { table, table + count };
	int *weights[] = { table + 2L * count, table + 3L * count };

	for (const struct note *note = notes; note < notes + count; note++) {
		neighbors[note->is_target][used[note->is_target]] = note->neighbor;
		weights[note->is_target][used[note->is_target]++] = note->weight;
	}
	error = vs_mpi_dist_graph_create_adjacent(
		comm, used[0], neighbors[0], is_weighted ? weights[0] : MPI_UNWEIGHTED, used[1],
		neighbors[1], weights[1], NULL, false, handle);
	free(table);
	return error;
}

int vs_mpi_dist_graph_create(struct vs_comm *comm, int count, const int *sources,
			     const int *degrees, const int *targets, const int *weights,
			     struct vs_info *info, int may_reorder, MPI_Comm *handle)
{
	int error = vs_check_inter(comm, false), edges = 0, used = 0;
	struct note *notes;

	for (int i = 0; i < count && !error; i++) {
		error = vs_check_count("a degree", degrees[i]);
		edges += degrees[i];
	}
	if (error)
		return error;
	notes = vs_new(2 * (size_t)edges, sizeof(*notes));
	for (int i = 0; i < count; i++) {
		for (int k = 0; k < degrees[i]; k++, used += 2) {
			int target = targets[used / 2],
			    weight = weights == MPI_UNWEIGHTED ? 0 : weights[used / 2];

			notes[used] = (struct note){ sources[i], true, target, weight, used };
			notes[used + 1] =
				(struct note){ target, false, sources[i], weight, used + 1 };
		}
	}
	for (int i = 0; i < used && !error; i++)
		if (notes[i].end < 0 || notes[i].end >= comm->group->size)
			error = vs_fail(MPI_ERR_RANK, "rank %d is not in the graph", notes[i].end);
	error = error ?: deliver(comm, &notes, &used);
	error = error ?: create_from(notes, used, weights != MPI_UNWEIGHTED, comm, handle);
	free(notes);
	return error;
}
