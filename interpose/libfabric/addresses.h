/* Digests of libfabric's addresses, which are the same for an endpoint and for those who name it.
 */
#ifndef VS_INTERPOSE_LIBFABRIC_ADDRESSES_H
#define VS_INTERPOSE_LIBFABRIC_ADDRESSES_H

#include <rdma/fabric.h>
#include <stdbool.h>
#include <sys/socket.h>

/* What the addresses of one domain look like. */
struct vs_fi_address_space {
	char provider[FI_NAME_MAX];
	enum { VS_OPAQUE_ADDRESSES, VS_IP_ADDRESSES, VS_TEXT_ADDRESSES } form;
	bool is_local;	       /* they mean something on this host alone */
	_Atomic size_t length; /* of an opaque one, or 0 until that is known */
};

/* As fi_getname() and fi_av_lookup() give it. */
struct vs_fi_address {
	size_t length;
	union {
		struct sockaddr socket;
		char bytes[320];
	};
};

void vs_fi_describe_space(struct vs_fi_address_space *space, const char *provider,
			  const struct fi_info *info);

/* Of the first in an array that is not of text; 0 if that is not known. */
size_t vs_fi_address_length(const struct vs_fi_address_space *space, const void *address);
/* 0 if there is none. */
uint64_t vs_fi_digest(const struct vs_fi_address_space *space, const void *address, size_t length);
/* Visits each digest by which an endpoint of that name can be reached. */
void vs_fi_each_digest(const struct vs_fi_address_space *space, const struct vs_fi_address *name,
		       void (*visit)(uint64_t digest, void *data), void *data);
/* Of one receive context of a scalable endpoint. */
uint64_t vs_fi_context_digest(uint64_t digest, uint64_t index);

/* For people, or "". */
void vs_fi_address_text(const struct vs_fi_address_space *space, const void *address, size_t length,
			char text[FI_NAME_MAX]);

#endif
