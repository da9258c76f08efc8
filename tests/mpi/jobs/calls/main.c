/* For two ranks or more. With an argument, it also checks what MPICH 4.0 lacks. */
#include "tests/mpi/jobs/calls/calls.h"

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	check_attributes();
	check_info();
	check_requests();
	check_topologies();
	check_types();
	check_windows();
	check_files();
	check_mpi_4();
	if (argc > 1)
		check_own_answers();
	check_errors();
	check_tools();
	if (!rank_in(WORLD))
		puts("as the standard says");
	return MPI_Finalize();
}
