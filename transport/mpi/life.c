/* Initialization and the end: of the world, and of what it shares with the sessions. */
#include "transport/mpi/library.h"

#include <pthread.h>
#include <unistd.h>

static pthread_t main_thread;
static pid_t started_in;
static bool is_stopped, is_exiting;

__attribute__((constructor)) static void load(void)
{
	vs_predefine_handlers();
	vs_predefine_info();
	vs_predefine_null_file();
}

static void before_fork(void)
{
	struct vs_frame frame;

	vs_enter(&frame, "fork", true);
	if (!is_stopped)
		vs_net_before_fork();
	vs_leave(&frame);
}

static void stop(void)
{
	vs_net_stop(vs_library.is_finalized);
	vs_boot_finish();
	is_stopped = true;
}

/* After the last session another may begin, and a launcher can be left only once. */
static void stop_at_exit(void)
{
	is_exiting = getpid() == started_in;
	if (is_exiting && !is_stopped && !vs_library.is_initialized && !vs_library.sessions)
		stop();
}

int vs_start_library(void)
{
	if (is_stopped)
		return vs_fail(MPI_ERR_OTHER, "this library cannot start again after MPI_Finalize");
	if (started_in)
		return MPI_SUCCESS;
	started_in = getpid();
	vs_refuse_other_libraries();
	vs_boot_start();
	vs_predefine_types();
	vs_predefine_ops();
	vs_predefine_comms();
	vs_describe_environment(vs_info_of(MPI_INFO_ENV), 0, NULL);
	vs_net_start(&vs_matching);
	pthread_atfork(before_fork, NULL, NULL);
	atexit(stop_at_exit);
	return vs_join_parent();
}

void vs_stop_library_if_unused(void)
{
	if (vs_library.sessions || (vs_library.is_initialized && !vs_library.is_finalized))
		return;
	if (vs_library.is_finalized || is_exiting)
		stop();
	else
		vs_net_disconnect_all(true);
}

int vs_mpi_init_thread(int *argc, char ***argv, int required, int *provided)
{
	int error = vs_library.is_initialized
			    ? vs_fail(MPI_ERR_OTHER, "MPI has been initialized before")
			    : vs_start_library();

	if (error)
		return error;
	main_thread = pthread_self();
	*provided = vs_library.thread_level = MIN(MAX(required, 0), MPI_THREAD_MULTIPLE);
	vs_library.is_shared |= *provided == MPI_THREAD_MULTIPLE;
	vs_library.is_initialized = true;
	return MPI_SUCCESS;
}

int vs_mpi_init(int *argc, char ***argv)
{
	return vs_mpi_init_thread(argc, argv, MPI_THREAD_SINGLE, &(int){ 0 });
}

int vs_mpi_finalize(void)
{
	int error;

	if (!vs_library.is_initialized || vs_library.is_finalized)
		return vs_fail(MPI_ERR_OTHER, "only sessions are open, and no MPI_Init is");
	error = vs_delete_attributes(&vs_comm_of(MPI_COMM_SELF)->object)
			?: vs_delete_attributes(&vs_comm_of(MPI_COMM_WORLD)->object);
	vs_library.is_finalized = true;
	vs_stop_library_if_unused();
	return error;
}

int vs_mpi_abort(struct vs_comm *comm, int code)
{
	vs_complain("the program ends the job with code %d", code);
	vs_end_job(code);
}

int vs_mpi_initialized(int *flag)
{
	*flag = vs_library.is_initialized;
	return MPI_SUCCESS;
}

int vs_mpi_finalized(int *flag)
{
	*flag = vs_library.is_finalized;
	return MPI_SUCCESS;
}

int vs_mpi_query_thread(int *provided)
{
	*provided = vs_library.is_initialized ? vs_library.thread_level : MPI_THREAD_MULTIPLE;
	return MPI_SUCCESS;
}

int vs_mpi_is_thread_main(int *flag)
{
	*flag = pthread_equal(pthread_self(), main_thread) != 0;
	return MPI_SUCCESS;
}
