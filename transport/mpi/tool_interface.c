/* MPI_T. The library has no variables or categories, so no index, name or handle is valid. */
#include "transport/mpi/library.h"

static int users;

int vs_mpi_t_answer(int code)
{
	return users ? code : MPI_T_ERR_NOT_INITIALIZED;
}

int vs_mpi_t_init_thread(int required, int *provided)
{
	users++;
	*provided = required;
	return MPI_SUCCESS;
}

int vs_mpi_t_finalize(void)
{
	int error = vs_mpi_t_answer(MPI_SUCCESS);

	users -= !error;
	return error;
}

int vs_mpi_t_count(int *count)
{
	*count = 0;
	return vs_mpi_t_answer(MPI_SUCCESS);
}

/* A session can hold nothing, so one serves all. */
int vs_mpi_t_session(bool opens, MPI_T_pvar_session *session)
{
	static char empty;

	if (!opens && *session != &empty)
		return vs_mpi_t_answer(MPI_T_ERR_INVALID_SESSION);
	*session = opens ? &empty : MPI_T_PVAR_SESSION_NULL;
	return vs_mpi_t_answer(MPI_SUCCESS);
}

int vs_mpi_t_control(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
	return vs_mpi_t_answer(!session				  ? MPI_T_ERR_INVALID_SESSION
			       : handle == MPI_T_PVAR_ALL_HANDLES ? MPI_SUCCESS
								  : MPI_T_ERR_INVALID_HANDLE);
}
