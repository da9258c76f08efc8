/* Preloaded, this makes UCX claim the version in $CLAIMED_MAJOR and $CLAIMED_MINOR. */
#include <stdlib.h>
#include <ucp/api/ucp.h>

static unsigned claimed(const char *name)
{
	return (unsigned)strtoul(getenv(name) ?: "0", NULL, 10);
}

__attribute__((visibility("default"))) void
ucp_get_version(unsigned *major_version, unsigned *minor_version, unsigned *release_number)
{
	*major_version = claimed("CLAIMED_MAJOR");
	*minor_version = claimed("CLAIMED_MINOR");
	*release_number = 0;
}
