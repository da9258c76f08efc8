/* Initialization, the end, and what the library says about itself. */
#include "base/clock.h"
#include "transport/mpi/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

static int unweighted, no_weights;
int *const MPI_UNWEIGHTED = &unweighted, *const MPI_WEIGHTS_EMPTY = &no_weights;
MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;

static pthread_t main_thread;

/* A job that was sent here must not run on another MPI that comes first in the search order. */
__attribute__((constructor)) static void load(void)
{
	Dl_info first, own;

	if (dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_version"), &first) && dladdr(&unweighted, &own) &&
	    first.dli_fbase != own.dli_fbase)
		VS_DIE("%s uses %s, which the bundled MPI cannot replace; build it with "
		       "verbscope-mpicc or an MPICH",
		       program_invocation_name, first.dli_fname);
	vs_predefine_handlers();
	vs_predefine_info();
}

static void before_fork(void)
{
	struct vs_frame frame;

	vs_enter(&frame, "fork", true);
	if (!vs_library.is_finalized)
		vs_net_before_fork();
	vs_leave(&frame);
}

int vs_mpi_init_thread(int *argc, char ***argv, int required, int *provided)
{
	if (vs_library.is_initialized)
		return vs_fail(MPI_ERR_OTHER, "MPI has been initialized before");
	main_thread = pthread_self();
	vs_boot_start();
	vs_predefine_types();
	vs_predefine_ops();
	vs_predefine_comms();
	vs_net_start(&vs_matching);
	pthread_atfork(before_fork, NULL, NULL);
	*provided = vs_library.thread_level = MIN(MAX(required, 0), MPI_THREAD_MULTIPLE);
	vs_library.is_initialized = true;
	return MPI_SUCCESS;
}

int vs_mpi_init(int *argc, char ***argv)
{
	return vs_mpi_init_thread(argc, argv, MPI_THREAD_SINGLE, &(int){ 0 });
}

int vs_mpi_finalize(void)
{
	int error = vs_delete_attributes(MPI_COMM_SELF, &vs_comm_of(MPI_COMM_SELF)->attributes)
			    ?: vs_delete_attributes(MPI_COMM_WORLD,
						    &vs_comm_of(MPI_COMM_WORLD)->attributes);

	vs_net_stop();
	vs_boot_finish();
	vs_library.is_finalized = true;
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
	*provided = vs_library.thread_level;
	return MPI_SUCCESS;
}

int vs_mpi_is_thread_main(int *flag)
{
	*flag = pthread_equal(pthread_self(), main_thread) != 0;
	return MPI_SUCCESS;
}

int vs_mpi_get_version(int *version, int *subversion)
{
	*version = MPI_VERSION;
	*subversion = MPI_SUBVERSION;
	return MPI_SUCCESS;
}

int vs_mpi_get_library_version(char *text, int *length)
{
	return vs_give_text(text, MPI_MAX_LIBRARY_VERSION_STRING,
			    "verbscope MPI " VS_VERSION ", MPICH ABI", length);
}

int vs_mpi_get_processor_name(char *name, int *length)
{
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, HOST_NAME_MAX);
	return vs_give_text(name, MPI_MAX_PROCESSOR_NAME, host, length);
}

int vs_mpi_alloc_mem(MPI_Aint size, struct vs_info *info, void *base)
{
	if (size < 0)
		return vs_fail(MPI_ERR_ARG, "the size is negative: %ld", size);
	*(void **)base = malloc((size_t)size ?: 1);
	return *(void **)base ? MPI_SUCCESS : vs_fail(MPI_ERR_NO_MEM, "%ld bytes", size);
}

int vs_mpi_free_mem(void *base)
{
	free(base);
	return MPI_SUCCESS;
}

double PMPI_Wtime(void)
{
	return (double)vs_now() / VS_SECOND;
}
VS_ALSO(MPI_Wtime);

double PMPI_Wtick(void)
{
	return 1.0 / VS_SECOND;
}
VS_ALSO(MPI_Wtick);

int PMPI_Pcontrol(int level, ...)
{
	return MPI_SUCCESS;
}
VS_ALSO(MPI_Pcontrol);

MPI_Fint PMPI_File_c2f(MPI_File file)
{
	return (MPI_Fint)(intptr_t)file;
}
VS_ALSO(MPI_File_c2f);

MPI_File PMPI_File_f2c(MPI_Fint file)
{
	return (MPI_File)(intptr_t)file;
}
VS_ALSO(MPI_File_f2c);
