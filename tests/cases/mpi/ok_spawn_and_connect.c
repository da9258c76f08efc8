// Parents and children talk on every kind of communicator that can span their two worlds.
// ranks: 2
// spawns: 2
// on: openmpi bundled
// expect: healthy
#include "spawning.h"

/* Each rank sends to the next one, in the other group if there are two. */
static void use(MPI_Comm comm)
{
	int self, count, is_inter, in;

	MPI_Comm_rank(comm, &self);
	MPI_Comm_test_inter(comm, &is_inter);
	(is_inter ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &count);
	MPI_Sendrecv(&self, 1, MPI_INT, (self + 1) % count, self, &in, 1, MPI_INT,
		     (self + count - 1) % count, (self + count - 1) % count, comm, IGNORE);
	MPI_Allreduce(&self, &in, 1, MPI_INT, MPI_SUM, comm);
}

static void use_and_free(MPI_Comm comm)
{
	use(comm);
	MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
	MPI_Comm other = start_family(argv[0]), line = connect_family(other), all, pair, made;
	MPI_Group group;

	use(other);
	use(line);
	MPI_Comm_dup(other, &made);
	use_and_free(made);
	MPI_Comm_split(line, rank, 0, &made);
	use_and_free(made);
	MPI_Intercomm_merge(other, !is_child, &all);
	use(all);
	MPI_Comm_split(all, is_child, -rank, &made);
	use_and_free(made);
	MPI_Comm_split(all, rank, is_child, &pair);
	MPI_Comm_group(pair, &group);
	MPI_Comm_create_group(all, group, rank, &made);
	MPI_Group_free(&group);
	use_and_free(made);
	MPI_Intercomm_create(pair, 0, all, 3 - rank, 7, &made);
	use_and_free(made);
	use_and_free(pair);
	use_and_free(all);
	MPI_Comm_disconnect(&line);
	MPI_Comm_disconnect(&other);
	return MPI_Finalize();
}
