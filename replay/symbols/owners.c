#include "replay/symbols/owners.h"

#include "base/units.h"

#include <fnmatch.h>
#include <string.h>

#define PACKAGES "*/@(site|dist)-packages/*"

/* Never the user's own, wherever they are installed. */
static const char *const runtimes[] = {
	"libmpi.so*",	 "libmpi_*",	  "libmpich*",	"libmpifort*", "libmpicxx*",
	"libopen-*",	 "mca_*",	  "libmca_*",	"libpmi*",     "libuc[cmpst]*",
	"libfabric*",	 "libibverbs*",	  "librdmacm*", "lib*-rdmav*", "libmlx[45]*",
	"libverbscope*", "libc.so*",	  "ld-linux*",	"libpthread*", "libgfortran*",
	"libstdc++*",	 "libgcc_s*",	  "libgomp*",	"lib[at]san*", "linux-vdso*",
	"\\[*",		 "liblttng-ust*", "libevent*",	"libnccl*",    "libgloo*",
	"libcuda.so*",	 "libcudart*",	  "libomp.so*", "libiomp5*",
};

/* Those that call MPI, and are often built with debug information in a user's home. */
static const char libraries[] =
	"lib@(petsc|slepc|hdf5|netcdf|pnetcdf|adios2|scalapack|blacs|mkl_|HYPRE|fftw3|[sdcz]mumps|"
	"mumps|superlu|parmetis|ptscotch|elpa|p4est|sundials|boost_mpi|parpack|teuchos|tpetra|"
	"epetra|deal_II|dolfinx|mfem|amrex|torch|c10)*";

static bool matches(const char *pattern, const char *text)
{
	return !fnmatch(pattern, text, FNM_EXTMATCH);
}

enum vs_code_owner vs_owner_of_module(const char *path)
{
	const char *name = basename(path);

	for (size_t i = 0; i < VS_COUNT(runtimes); i++)
		if (matches(runtimes[i], name))
			return VS_RUNTIME_CODE;
	/* Before 2.34, the files of glibc's libraries are named for its release. */
	if (matches("@(ld|libc)-2.+([0-9]).so", name))
		return VS_RUNTIME_CODE;
	if (matches("?(lib)python3?(.+([0-9]))*([dt])?(.so*)", name) ||
	    matches("*/mpi4py/MPI.*", path))
		return VS_INTERPRETER_CODE;
	if (matches(libraries, name) || matches("?(/usr)/lib*", path) || matches(PACKAGES, path) ||
	    matches("*/lib-dynload/*", path))
		return VS_LIBRARY_CODE;
	return matches("*/@(spack|easybuild)/*.so*", path) ? VS_PACKAGED_CODE : VS_USERS_CODE;
}

enum vs_code_owner vs_owner_of_script(const char *path)
{
	if (matches(PACKAGES, path))
		return VS_PACKAGED_CODE;
	return matches("@(<frozen *|*/lib?(64)/python3.*/*)", path) ? VS_LIBRARY_CODE
								    : VS_USERS_CODE;
}

bool vs_is_python_glue(const char *path)
{
	return matches("@(*.cpython-*.so|*.abi3.so|libffi.so*)", basename(path));
}
