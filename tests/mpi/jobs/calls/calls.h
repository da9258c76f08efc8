/* What the standard says of calls that the differential job does not make. MPICH passes too. */
#ifndef VS_TESTS_MPI_JOBS_CALLS_CALLS_H
#define VS_TESTS_MPI_JOBS_CALLS_CALLS_H

#include "tests/mpi/jobs/job.h"

void check_attributes(void), check_info(void), check_errors(void), check_tools(void);
void check_requests(void), check_topologies(void), check_types(void);
void check_windows(void), check_files(void), check_mpi_4(void), check_own_answers(void);

static inline int class_of(int code)
{
	int class;

	MPI_Error_class(code, &class);
	return class;
}

#endif
