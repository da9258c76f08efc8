/*
 * Connected endpoints, and the event queues that tell of them. Each end's address is a digest of
 * its own name and its peer's, so it stands for one connection.
 */
#ifndef VS_INTERPOSE_LIBFABRIC_CONNECTIONS_H
#define VS_INTERPOSE_LIBFABRIC_CONNECTIONS_H

#include "interpose/libfabric/objects.h"

#include <rdma/fi_eq.h>

extern const struct vs_fi_hooks vs_fi_cm_hooks;

/* After vs_enter(). */
void vs_fi_add_eq(struct fid_eq *fid, bool is_library);

#endif
