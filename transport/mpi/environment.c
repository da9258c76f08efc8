/* What the library says about itself and its process; memory, and time. */
#include "base/clock.h"
#include "transport/mpi/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

/* Every MPI has it, and no tool wraps it. */
#define LANDMARK "PMPI_Get_version"

static void refuse_if_other(void *scope)
{
	static const char here;
	Dl_info other, own;

	if (!dladdr(dlsym(scope, LANDMARK), &other) || !dladdr(&here, &own) ||
	    other.dli_fbase == own.dli_fbase)
		return;
	if (strstr(other.dli_fname, VS_PRIVATE_DIR "/mpi/"))
		VS_DIE("%s has loaded the bundled MPI in both ABIs; give verbscope-mpirun --abi "
		       "for a program "
		       "of the standard ABI, and for no other",
		       program_invocation_name);
	VS_DIE("%s uses %s, which the bundled MPI cannot replace; build it with verbscope-mpicc or "
	       "an MPICH",
	       program_invocation_name, other.dli_fname);
}

/* A job that was sent here must not run on another MPI that comes first in the search order. */
__attribute__((constructor)) static void load(void)
{
	refuse_if_other(RTLD_DEFAULT);
}

/* A module that was built for another comes after us, and would call us with that one's handles. */
void vs_refuse_other_libraries(void)
{
	for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
		void *library = strstr(map->l_name, "libmpi")
					? dlopen(map->l_name, RTLD_LAZY | RTLD_NOLOAD)
					: NULL;

		if (library) {
			refuse_if_other(library);
			dlclose(library);
		}
	}
}

void vs_describe_environment(struct vs_info *info, int argc, char **argv)
{
	char text[MPI_MAX_INFO_VAL] = "";
	size_t used = 0;

	vs_mpi_info_set(info, "command", argc > 0 && argv ? argv[0] : program_invocation_name);
	for (int i = 1; argv && i < argc && used < sizeof(text); i++)
		used += (size_t)snprintf(text + used, sizeof(text) - used, "%s%s", i > 1 ? " " : "",
					 argv[i]);
	if (used)
		vs_mpi_info_set(info, "argv", text);
	if (vs_boot.job) {
		snprintf(text, sizeof(text), "%d", vs_boot.size);
		vs_mpi_info_set(info, "maxprocs", text);
	}
	if (getcwd(text, sizeof(text)))
		vs_mpi_info_set(info, "wdir", text);
	vs_mpi_get_processor_name(text, NULL);
	vs_mpi_info_set(info, "host", text);
}

int vs_mpi_info_create_env(int argc, char **argv, MPI_Info *handle)
{
	vs_mpi_info_create(handle);
	vs_describe_environment(vs_info_of(*handle), argc, argv);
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
			    VS_IS_STANDARD_ABI ? "verbscope MPI " VS_VERSION ", standard ABI"
					       : "verbscope MPI " VS_VERSION ", MPICH ABI",
			    length);
}

int vs_mpi_get_processor_name(char *name, int *length)
{
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, HOST_NAME_MAX);
	return vs_give_text(name, MPI_MAX_PROCESSOR_NAME, host, length);
}

/* This one answers by its result. */
int vs_mpi_gpu_support(void)
{
	return false;
}

int vs_mpi_gpu_query_support(int kind, int *is_supported)
{
	*is_supported = false;
	return MPI_SUCCESS;
}

int vs_mpi_alloc_mem(MPI_Aint size, struct vs_info *info, void *base)
{
	if (size < 0)
		return vs_fail(MPI_ERR_ARG, "the size is negative: %ld", size);
	*(void **)base = vs_allocate((size_t)size, info, _Alignof(max_align_t));
	return *(void **)base ? MPI_SUCCESS : vs_fail(MPI_ERR_NO_MEM, "%ld bytes", size);
}

void *vs_allocate(size_t bytes, const struct vs_info *info, size_t alignment)
{
	size_t wanted = strtoul(vs_hint(info, "mpi_minimum_memory_alignment") ?: "", NULL, 10);

	if (powerof2(wanted))
		alignment = MAX(alignment, wanted);
	return aligned_alloc(alignment, roundup(bytes ?: 1, alignment));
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
