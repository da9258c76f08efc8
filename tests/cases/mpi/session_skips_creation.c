// One member of a group closes its session without making the group's communicator.
// ranks: 3
// on: mpich bundled
// expect: collective-mismatch/skipped 2
#include "session.h"

int main(void)
{
#if MPI_VERSION >= 4
	struct session session = open_session();
	MPI_Errhandler fatal = MPI_ERRORS_ARE_FATAL;
	MPI_Group all = session.group;
	MPI_Comm solver;

	if (rank != 2)
		MPI_Comm_create_from_group(all, "s", MPI_INFO_NULL, fatal, &solver); /* CAUSE */
	close_session(&session);
#endif
	return 0;
}
