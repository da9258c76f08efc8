/* For the cases that use sessions. They run only where the library has those. */
#ifndef SESSION_H
#define SESSION_H

#include "job.h"

#if MPI_VERSION >= 4
struct session {
	MPI_Session handle;
	MPI_Group group;
	MPI_Comm comm;
};

static inline struct session open_session(void)
{
	struct session made;

	MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made.handle);
	MPI_Group_from_session_pset(made.handle, "mpi://WORLD", &made.group);
	MPI_Comm_create_from_group(made.group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL,
				   &made.comm);
	MPI_Comm_rank(made.comm, &rank);
	MPI_Comm_size(made.comm, &size);
	left = (rank + size - 1) % size;
	right = (rank + 1) % size;
	return made;
}

static inline void close_session(struct session *session)
{
	MPI_Comm_free(&session->comm);
	MPI_Group_free(&session->group);
	MPI_Session_finalize(&session->handle);
}
#endif

#endif
