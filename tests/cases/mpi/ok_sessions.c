// Sessions overlap each other and MPI_Init, and the last of them outlives MPI_Finalize.
// ranks: 4
// on: mpich bundled
// expect: healthy
#include "session.h"

#if MPI_VERSION >= 4
static void use(MPI_Comm comm)
{
	int in;

	MPI_Sendrecv(&rank, 1, MPI_INT, right, 0, &in, 1, MPI_INT, left, 0, comm, IGNORE);
	MPI_Allreduce(&rank, &in, 1, MPI_INT, MPI_SUM, comm);
}

static void join_halves(MPI_Group all)
{
	int halves[2][2] = { { 0, 2 }, { 1, 3 } }, in;
	MPI_Group own, other;
	MPI_Comm bridge;

	MPI_Group_incl(all, 2, halves[rank % 2], &own);
	MPI_Group_incl(all, 2, halves[1 - rank % 2], &other);
	MPI_Intercomm_create_from_groups(own, 0, other, 0, "halves", MPI_INFO_NULL,
					 MPI_ERRORS_ARE_FATAL, &bridge);
	MPI_Sendrecv(&rank, 1, MPI_INT, rank / 2, 0, &in, 1, MPI_INT, rank / 2, 0, bridge, IGNORE);
	MPI_Comm_free(&bridge);
	MPI_Group_free(&own);
	MPI_Group_free(&other);
}
#endif

int main(void)
{
#if MPI_VERSION >= 4
	struct session first = open_session(), second;

	use(first.comm);
	join_halves(first.group);
	start();
	close_session(&first);
	use(WORLD);
	second = open_session();
	MPI_Finalize();
	use(second.comm);
	close_session(&second);
#endif
	return 0;
}
