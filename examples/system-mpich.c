/*
 * Gives a demo the system's MPICH, whose ABI the bundled MPI's header has. It is loaded and not
 * linked, so that verbscope is built and installed without it.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* As the shell's, for a command that cannot be run. */
#define CANNOT_RUN 126

__attribute__((constructor)) static void load_mpich(void)
{
	if (dlopen("libmpich.so.12", RTLD_LAZY | RTLD_GLOBAL) ||
	    dlopen("libmpi.so.12", RTLD_LAZY | RTLD_GLOBAL))
		return;
	fprintf(stderr, "this demo needs MPICH, built with UCX: %s\n", dlerror());
	exit(CANNOT_RUN);
}
