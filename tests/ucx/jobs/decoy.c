/* Stands for another version of libucp, which must never be given the first one's objects. */
#include <stdlib.h>

#define EXPORT __attribute__((visibility("default")))
#define NEVER(name) \
	EXPORT void name(void); \
	void name(void) \
	{ \
		abort(); \
	}

NEVER(ucp_worker_create)
NEVER(ucp_worker_address_query)
NEVER(ucp_tag_send_nbx)
NEVER(ucp_worker_destroy)

EXPORT void send_to_self(void);

void send_to_self(void)
{
}
