/*
 * Stand-ins for what a job loads, chosen by -D: UCX=MINOR and FABRIC=MAJOR are those libraries in
 * those versions, MPI is a library that calls both, and OPENS one that would open libfabric itself.
 */
#include <string.h>

void ucp_worker_create(void);
void fi_fabric(void);

#ifdef UCX
void ucp_get_version(unsigned *major, unsigned *minor, unsigned *release)
{
	*major = 1;
	*minor = UCX;
	*release = 0;
}

void ucp_worker_create(void)
{
}
#endif

#ifdef FABRIC
unsigned fi_version(void)
{
	return FABRIC << 16 | 7;
}

void fi_fabric(void)
{
}
#endif

#ifdef OPENS
const char opened[] = "libfabric.so.1";
#endif

#pragma GCC visibility push(default)

#ifdef MPI
void PMPI_Init(void)
{
	ucp_worker_create();
	fi_fabric();
}

int MPI_Get_library_version(char *version, int *length)
{
	*length = (int)(stpcpy(version, "Made-up MPI") - version);
	return 0;
}
#endif
