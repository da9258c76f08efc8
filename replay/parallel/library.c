#include "replay/parallel/library.h"

#include "base/environment.h"

#include <dlfcn.h>

#define OPEN_MPI "libmpi.so.40"
#define MPICH "libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12"
#define MPICH_COMM_WORLD 0x44000000
#define MPICH_BYTE 0x4c00010d

/* The launcher's own kind comes first. */
static const char *const *candidates(void)
{
	static const char *const for_open_mpi[] = { OPEN_MPI, NULL };
	static const char *const for_pmi[] = { MPICH, OPEN_MPI, NULL };
	static const char *const for_others[] = { "libmpi.so", OPEN_MPI, MPICH, NULL };
	static const char *named[2];

	*named = getenv(VS_ENV_MPI_LIBRARY);
	if (*named && **named)
		return named;
	return getenv("OMPI_COMM_WORLD_RANK") ? for_open_mpi
	       : getenv("PMI_RANK")	      ? for_pmi
					      : for_others;
}

static bool find_handles(struct vs_mpi_library *library, void *loaded)
{
	library->world = (uintptr_t)dlsym(loaded, "ompi_mpi_comm_world");
	library->byte = (uintptr_t)dlsym(loaded, "ompi_mpi_byte");
	if (library->world && library->byte)
		return true;
	library->world = MPICH_COMM_WORLD;
	library->byte = MPICH_BYTE;
	/* Its mpi.h names this, so every relative of MPICH has it. */
	return dlsym(loaded, "MPIR_Dup_fn");
}

static bool find_functions(struct vs_mpi_library *library, void *loaded)
{
#define FIND(name) (library->name = (__typeof__(library->name))dlsym(loaded, "MPI_" #name))
	return FIND(Init_thread) && FIND(Finalize) && FIND(Abort) && FIND(Comm_rank) &&
	       FIND(Comm_size) && FIND(Isend) && FIND(Irecv) && FIND(Iprobe) && FIND(Test) &&
	       FIND(Get_count);
}

const char *vs_load_mpi(struct vs_mpi_library *library, struct vs_pool *pool)
{
	const char *first_error = NULL;

	for (const char *const *name = candidates(); *name; name++) {
		/* Its plug-ins take its symbols from the global scope. */
		void *loaded = dlopen(*name, RTLD_NOW | RTLD_GLOBAL);

		library->name = *name;
		if (loaded && find_handles(library, loaded) && find_functions(library, loaded))
			return NULL;
		if (loaded)
			return vs_text(pool, "%s has neither MPICH's ABI nor Open MPI's", *name);
		first_error = first_error ?: vs_text(pool, "%s", dlerror());
	}
	return vs_text(pool, "cannot load MPI: %s", first_error);
}
