#include "tests/harness/places.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ANY_OMPI_HOST " --allow-run-as-root --oversubscribe --bind-to none"
/* UCX before 1.19 drops every datagram on Soft-RoCE unless its check of the GID is off. */
#define UCX \
	"UCX_TLS=rc_verbs,ud_verbs,self UCX_WARN_UNUSED_ENV_VARS=n UCX_UD_VERBS_ETH_DGID_CHECK=n "
#define MPICH_UCX UCX "MPIR_CVAR_NOLOCAL=1 MPIR_CVAR_CH4_NETMOD=ucx"
#define MPICH_OFI "MPIR_CVAR_NOLOCAL=1 MPIR_CVAR_CH4_NETMOD=ofi FI_PROVIDER='verbs;ofi_rxm'"
#define OMPI_UCX \
	UCX "OMPI_MCA_pml=ucx OMPI_MCA_btl=self OMPI_MCA_pml_ucx_tls=any " \
	    "OMPI_MCA_pml_ucx_devices=any"

static const struct known_stack {
	const char *name, *conda_package, *cc, *fortran, *launcher, *flags, *soft_roce;
} known[] = {
	{ "mpich", NULL, "mpicc.mpich", "mpif90.mpich", "mpiexec.mpich", "", MPICH_UCX },
	{ "openmpi", NULL, "mpicc.openmpi", "mpif90.openmpi", "mpiexec.openmpi", ANY_OMPI_HOST,
	  OMPI_UCX },
	{ "conda-mpich", "mpich", "mpicc", "mpif90", "mpiexec", "", MPICH_UCX },
	{ "conda-mpich-abi", "mpich", "mpicc_abi", "mpif90", "mpiexec", "", MPICH_UCX },
	{ "conda-openmpi", "openmpi", "mpicc", "mpif90", "mpiexec", ANY_OMPI_HOST, OMPI_UCX },
	{ "conda-mvapich", "mvapich", "mpicc", "mpif90", "mpiexec", "", MPICH_UCX },
	{ "conda-mvapich-ofi", "mvapich", "mpicc", "mpif90", "mpiexec", "", MPICH_OFI },
};

int vs_make_scratch(char path[PATH_MAX])
{
	/* Not $TMPDIR: ordinary users must reach it, and socket paths below it must stay short. */
	snprintf(path, PATH_MAX, "/tmp/vs-test.XXXXXX");
	return mkdtemp(path) && !chmod(path, 01777) ? 0 : -errno;
}

static const char *locate(const struct known_stack *row, struct vs_mpi_stack *stack)
{
	const char *stacks = getenv("VERBSCOPE_STACKS");
	/* The conda-forge wrappers would call a conda compiler. */
	const char *c = row->conda_package ? "env MPICH_CC=gcc OMPI_CC=gcc " : "";
	const char *fortran = row->conda_package ? "env MPICH_FC=gfortran OMPI_FC=gfortran " : "";
	char bin[PATH_MAX] = "/usr/bin", run_path[PATH_MAX] = "";

	if (row->conda_package)
		snprintf(bin, sizeof(bin), "%s/%s/bin", stacks ? stacks : VS_BUILD_DIR "/stacks",
			 row->conda_package);
	snprintf(stack->cc, sizeof(stack->cc), "%s/%s", bin, row->cc);
	if (access(stack->cc, X_OK))
		return row->conda_package ? "not installed; run tests/lab/install-stacks"
					  : "not installed; run ./bootstrap test";
	/* conda-forge's MPICH wrappers set no run path. */
	if (row->conda_package)
		snprintf(run_path, sizeof(run_path), " '-Wl,-rpath,%s/../lib'", bin);
	snprintf(stack->cc, sizeof(stack->cc), "%s'%s/%s'%s", c, bin, row->cc, run_path);
	snprintf(stack->fortran, sizeof(stack->fortran), "%s'%s/%s'%s", fortran, bin, row->fortran,
		 run_path);
	snprintf(stack->launcher, sizeof(stack->launcher), "'%s/%s'%s", bin, row->launcher,
		 row->flags);
	stack->soft_roce = row->soft_roce;
	return NULL;
}

const char *vs_find_mpi_stack(const char *name, struct vs_mpi_stack *stack)
{
	for (size_t i = 0; i < sizeof(known) / sizeof(known[0]); i++)
		if (!strcmp(known[i].name, name))
			return locate(&known[i], stack);
	abort(); /* a misspelt name must not pass for a skip */
}
