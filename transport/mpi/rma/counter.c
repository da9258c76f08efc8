/* A number that all ranks of a communicator can add to, while its owner does something else. */
#include "transport/mpi/library.h"

int vs_open_counter(struct vs_counter *counter, struct vs_comm *comm, int64_t first)
{
	int error = MPI_SUCCESS, has_atomics = comm->group->size > 1 && vs_net_has_atomics();
	struct vs_request *request = vs_new_request(comm);
	struct vs_data all = { (char *)&has_atomics, 1, vs_type_of(MPI_INT) };

	vs_plan_allreduce(vs_plan(request, comm, VS_CREATION), vs_op_of(MPI_LAND), all, all);
	vs_run(request, MPI_SUCCESS, MPI_STATUS_IGNORE);
	*counter = (struct vs_counter){ comm->group->ranks[0], .has_atomics = has_atomics };
	if (!comm->rank) {
		counter->own = vs_new_pages(sizeof(*counter->own));
		*counter->own = (uint64_t)first;
		counter->word =
			(struct vs_span){ (uintptr_t)counter->own, sizeof(*counter->own), 0 };
		error = vs_expose(&counter->word, comm, &counter->region);
	}
	vs_ask_root(comm, &counter->word, sizeof(counter->word));
	return vs_agree(comm, error);
}

int64_t vs_add_to_counter(const struct vs_counter *counter, int64_t amount)
{
	struct vs_remote add;

	vs_start_add(&add, counter->peer, counter->word, (uint64_t)amount, counter->has_atomics);
	return (int64_t)vs_await_remote(&add);
}

void vs_close_counter(struct vs_counter *counter)
{
	vs_net_conceal(counter->region);
	free(counter->own);
}
