/* For two ranks or more. */
#include "tests/mpi/jobs/calls/calls.h"

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	check_attributes();
	check_info();
	check_requests();
	check_topologies();
	check_types();
	check_errors();
	check_tools();
	if (!rank_in(WORLD))
		puts("as the standard says");
	return MPI_Finalize();
}
