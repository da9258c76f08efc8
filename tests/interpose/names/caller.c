/* A plug-in that needs FUNCTION, and calls it as it is loaded. */
#include <dlfcn.h>
#include <stdlib.h>

#ifndef FUNCTION
#define FUNCTION MPI_Init
#endif

int FUNCTION(void *, void *);

__attribute__((constructor)) void call(void)
{
	/* Only a lookup from within this plug-in has it in scope. */
	if (!dlsym(RTLD_DEFAULT, "call"))
		abort();
	FUNCTION(NULL, NULL);
}
