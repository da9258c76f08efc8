/* Blocking collectives for the library's own use. Equal sizes at all ranks leave nothing to fail.
 */
#include "transport/mpi/library.h"

static void run(struct vs_request *request)
{
	vs_run(request, MPI_SUCCESS, MPI_STATUS_IGNORE);
}

void vs_meet(struct vs_comm *comm, enum vs_pattern pattern)
{
	struct vs_request *request = vs_new_request(comm);

	vs_plan_barrier(vs_plan(request, comm->both ?: comm, pattern));
	run(request);
}

void vs_broadcast(struct vs_comm *comm, void *bytes, size_t size, int root)
{
	struct vs_request *request = vs_new_request(comm);

	vs_plan_bcast(vs_plan(request, comm, VS_CREATION), vs_bytes(bytes, (MPI_Count)size), root);
	run(request);
}

void vs_gather_from_all(struct vs_comm *comm, const void *own, void *all, size_t size)
{
	struct vs_request *request = vs_new_request(comm);
	struct vs_side out = { (char *)own, (MPI_Count)size, .type = vs_type_of(MPI_BYTE) },
		       in = out;

	in.at = all;
	vs_run(request, vs_mpi_allgather(request, &out, &in, comm), MPI_STATUS_IGNORE);
}

void vs_ask_root(struct vs_comm *comm, void *answer, size_t size)
{
	struct vs_request *request = vs_new_request(comm);
	struct vs_team team = vs_plan(request, comm, VS_CREATION);
	static char token;

	if (team.rank) {
		vs_plan_receive(team, vs_bytes(answer, (MPI_Count)size), 0);
		vs_plan_send(team, vs_bytes(&token, 1), 0);
	}
	for (int peer = 1; !team.rank && peer < team.size; peer++) {
		vs_plan_receive(team, vs_bytes(&token, 1), peer);
		vs_plan_send(team, vs_bytes(answer, (MPI_Count)size), peer);
	}
	run(request);
}

void vs_tell_each(struct vs_comm *comm, const void *own, void *all, size_t size)
{
	struct vs_request *request = vs_new_request(comm);
	struct vs_team team = vs_plan(request, comm, VS_CREATION);

	for (int distance = 0; distance < team.size; distance++) {
		int from = vs_wrap(team, team.rank - distance);

		vs_plan_receive(team, vs_bytes((char *)all + (size_t)from * size, (MPI_Count)size),
				from);
		vs_plan_send(team, vs_bytes(own, (MPI_Count)size), team.rank + distance);
		if (distance && !(distance % VS_PEERS_AT_ONCE))
			vs_plan_wait(team);
	}
	run(request);
}

int vs_agree_on(struct vs_comm *comm, int error, int64_t value, const char *what)
{
	struct vs_request *request = vs_new_request(comm);
	int64_t class = error > MPI_ERR_LASTCODE ? MPI_ERR_OTHER : vs_class_of(error);
	int64_t most[] = { class << 32 | (error ? comm->rank : 0), value, ~value };
	struct vs_data data = { (char *)most, VS_COUNT(most), vs_type_of(MPI_INT64_T) };

	vs_plan_allreduce(vs_plan(request, comm, VS_CREATION), vs_op_of(MPI_MAX), data, data);
	run(request);
	if (error || most[0])
		return error
			       ?: vs_fail((int)(most[0] >> 32), "the call failed on rank %d",
					  (int)most[0]);
	return most[1] == ~most[2] ? MPI_SUCCESS
				   : vs_fail(MPI_ERR_NOT_SAME, "the ranks differ in %s", what);
}

int vs_agree(struct vs_comm *comm, int error)
{
	return vs_agree_on(comm, error, 0, "nothing");
}
