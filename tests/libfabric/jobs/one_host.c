/*
 * Linked into an MPI program. Open MPI 4.1 asks for a provider that reaches other hosts even on
 * one, and so never gets shm. This takes that wish out.
 */
#include <dlfcn.h>
#include <rdma/fabric.h>

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
	       const struct fi_info *hints, struct fi_info **info)
{
	__typeof__(&fi_getinfo) real = dlsym(dlopen("libfabric.so.1", RTLD_NOW), "fi_getinfo");
	struct fi_info local = hints ? *hints : (struct fi_info){ 0 };

	local.caps &= ~(FI_LOCAL_COMM | FI_REMOTE_COMM);
	return real(version, node, service, flags, hints ? &local : NULL, info);
}
