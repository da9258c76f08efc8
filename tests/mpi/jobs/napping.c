/*
 * Preloaded into an unrecorded job, this makes MPICH's ranks nap while they wait. They never yield,
 * so with more ranks than cores each message would wait for the end of a time slice.
 */
#include <dlfcn.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

enum { POLLS_BEFORE_A_NAP = 64, NAP_US = 50 };

unsigned ucp_worker_progress(ucp_worker_h worker)
{
	static typeof(ucp_worker_progress) *real;
	static unsigned polls;

	if (!real)
		real = (typeof(real))dlsym(RTLD_NEXT, "ucp_worker_progress");
	if (++polls % POLLS_BEFORE_A_NAP == 0)
		usleep(NAP_US);
	return real(worker);
}
