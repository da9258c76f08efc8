/* Domains, in which endpoints, queues and address vectors are made. */
#ifndef VS_INTERPOSE_LIBFABRIC_DOMAINS_H
#define VS_INTERPOSE_LIBFABRIC_DOMAINS_H

#include "interpose/libfabric/addresses.h"
#include "interpose/libfabric/objects.h"

struct vs_fi_domain {
	struct vs_fi_object object;
	struct vs_fi_address_space space;
	bool is_automatic;
};

/* After vs_enter(). */
void vs_fi_add_domain(struct fid_domain *fid, const struct fi_info *info, const char *provider,
		      bool is_library);

#endif
