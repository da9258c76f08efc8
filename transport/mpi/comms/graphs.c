/* Graph topologies, and what all topologies share. */
#include "transport/mpi/library.h"

/* Zeros if `from` is NULL. */
struct vs_ints vs_copy_ints(const int *from, int count)
{
	struct vs_ints ints = { count, vs_new((size_t)count, sizeof(int)) };

	for (int i = 0; from && i < count; i++)
		ints.at[i] = from[i];
	return ints;
}

void vs_give_ints(int *to, int room, struct vs_ints ints)
{
	for (int i = 0; i < MIN(room, ints.count); i++)
		to[i] = ints.at[i];
}

static void destroy(void *object)
{
	struct vs_topology *topology = object;

	free(topology->sources.at);
	free(topology->targets.at);
	free(topology->first.at);
	free(topology->second.at);
	free(topology);
}

struct vs_topology *vs_split_for(int kind, struct vs_comm *comm, int color, MPI_Comm *handle,
				 int *error)
{
	struct vs_topology *topology;

	*error = vs_check_inter(comm, false) ?: vs_mpi_comm_split(comm, color, 0, handle);
	if (*error || *handle == MPI_COMM_NULL)
		return NULL;
	topology = vs_comm_of(*handle)->topology = VS_NEW(struct vs_topology);
	topology->object = (struct vs_object){ .references = 1, .destroy = destroy };
	topology->kind = kind;
	return topology;
}

int vs_check_topology(const struct vs_comm *comm, int kind)
{
	if (comm->topology && comm->topology->kind == kind)
		return MPI_SUCCESS;
	return vs_fail(MPI_ERR_TOPOLOGY, "the communicator is no %s",
		       kind == MPI_CART	   ? "Cartesian grid"
		       : kind == MPI_GRAPH ? "graph"
					   : "distributed graph");
}

int vs_mpi_topo_test(struct vs_comm *comm, int *kind)
{
	*kind = comm->topology ? comm->topology->kind : MPI_UNDEFINED;
	return MPI_SUCCESS;
}

static int check_ranks(const int *ranks, int count, int size)
{
	for (int i = 0; i < count; i++)
		if (ranks[i] < 0 || ranks[i] >= size)
			return vs_fail(MPI_ERR_RANK, "rank %d is not in the graph", ranks[i]);
	return MPI_SUCCESS;
}

static struct vs_ints edges_of(const struct vs_topology *graph, int rank)
{
	int first = rank ? graph->first.at[rank - 1] : 0;

	return (struct vs_ints){ graph->first.at[rank] - first, graph->second.at + first };
}

int vs_mpi_graph_map(struct vs_comm *comm, int nodes, const int *index, const int *edges, int *rank)
{
	if (nodes > comm->group->size)
		return vs_fail(MPI_ERR_ARG, "the graph is larger than the %d ranks",
			       comm->group->size);
	for (int i = 0; i < nodes; i++)
		if (index[i] < (i ? index[i - 1] : 0))
			return vs_fail(MPI_ERR_ARG, "the index goes down at node %d", i);
	*rank = comm->rank < nodes ? comm->rank : MPI_UNDEFINED;
	return check_ranks(edges, nodes ? index[nodes - 1] : 0, nodes);
}

int vs_mpi_graph_create(struct vs_comm *comm, int nodes, const int *index, const int *edges,
			int may_reorder, MPI_Comm *handle)
{
	int rank = 0, error = vs_mpi_graph_map(comm, nodes, index, edges, &rank);
	struct vs_topology *graph =
		error ? NULL : vs_split_for(MPI_GRAPH, comm, MIN(rank, 0), handle, &error);
	struct vs_ints own;

	if (!graph)
		return error;
	graph->first = vs_copy_ints(index, nodes);
	graph->second = vs_copy_ints(edges, index[nodes - 1]);
	own = edges_of(graph, rank);
	graph->sources = vs_copy_ints(own.at, own.count);
	graph->targets = vs_copy_ints(own.at, own.count);
	return MPI_SUCCESS;
}

int vs_mpi_graphdims_get(struct vs_comm *comm, int *nodes, int *edges)
{
	int error = vs_check_topology(comm, MPI_GRAPH);

	if (!error) {
		*nodes = comm->topology->first.count;
		*edges = comm->topology->second.count;
	}
	return error;
}

int vs_mpi_graph_get(struct vs_comm *comm, int index_room, int edge_room, int *index, int *edges)
{
	int error = vs_check_topology(comm, MPI_GRAPH);

	if (!error) {
		vs_give_ints(index, index_room, comm->topology->first);
		vs_give_ints(edges, edge_room, comm->topology->second);
	}
	return error;
}

int vs_mpi_graph_neighbors(struct vs_comm *comm, int rank, int room, int *neighbors)
{
	int error = vs_check_topology(comm, MPI_GRAPH) ?: check_ranks(&rank, 1, comm->group->size);

	if (!error)
		vs_give_ints(neighbors, room, edges_of(comm->topology, rank));
	return error;
}

int vs_mpi_graph_neighbors_count(struct vs_comm *comm, int rank, int *count)
{
	int error = vs_check_topology(comm, MPI_GRAPH) ?: check_ranks(&rank, 1, comm->group->size);

	if (!error)
		*count = edges_of(comm->topology, rank).count;
	return error;
}

int vs_mpi_dist_graph_create_adjacent(struct vs_comm *comm, int in, const int *sources,
				      const int *source_weights, int out, const int *targets,
				      const int *target_weights, struct vs_info *info,
				      int may_reorder, MPI_Comm *handle)
{
	int error = check_ranks(sources, in, comm->group->size)
			    ?: check_ranks(targets, out, comm->group->size);
	struct vs_topology *graph =
		error ? NULL : vs_split_for(MPI_DIST_GRAPH, comm, 0, handle, &error);

	if (!graph)
		return error;
	graph->sources = vs_copy_ints(sources, in);
	graph->targets = vs_copy_ints(targets, out);
	graph->is_weighted = source_weights != MPI_UNWEIGHTED && target_weights != MPI_UNWEIGHTED;
	if (graph->is_weighted) {
		graph->first = vs_copy_ints(source_weights, in);
		graph->second = vs_copy_ints(target_weights, out);
	}
	return MPI_SUCCESS;
}

int vs_mpi_dist_graph_neighbors_count(struct vs_comm *comm, int *in, int *out, int *is_weighted)
{
	int error = vs_check_topology(comm, MPI_DIST_GRAPH);

	if (!error) {
		*in = comm->topology->sources.count;
		*out = comm->topology->targets.count;
		*is_weighted = comm->topology->is_weighted;
	}
	return error;
}

int vs_mpi_dist_graph_neighbors(struct vs_comm *comm, int in_room, int *sources,
				int *source_weights, int out_room, int *targets,
				int *target_weights)
{
	int error = vs_check_topology(comm, MPI_DIST_GRAPH);

	if (error)
		return error;
	vs_give_ints(sources, in_room, comm->topology->sources);
	vs_give_ints(targets, out_room, comm->topology->targets);
	if (source_weights != MPI_UNWEIGHTED)
		vs_give_ints(source_weights, in_room, comm->topology->first);
	if (target_weights != MPI_UNWEIGHTED)
		vs_give_ints(target_weights, out_room, comm->topology->second);
	return MPI_SUCCESS;
}
