#include "interpose/libfabric/addresses.h"

#include "interpose/hash.h"
#include "interpose/messaging/addresses.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#define SOCKADDR_IP 17 /* FI_SOCKADDR_IP, since 2.1 */
#define SOCKADDR_IB_SIZE 48

struct visitor {
	const struct vs_fi_address_space *space;
	void (*visit)(uint64_t digest, void *data);
	void *data;
};

void vs_fi_describe_space(struct vs_fi_address_space *space, const char *provider,
			  const struct fi_info *info)
{
	uint32_t format = info->addr_format;

	snprintf(space->provider, sizeof(space->provider), "%s", provider);
	space->is_local = !strcmp(provider, "shm") || !strcmp(provider, "sm2");
	space->length = info->src_addrlen;
	if (format == FI_ADDR_STR || space->is_local)
		space->form = VS_TEXT_ADDRESSES;
	else if ((format >= FI_SOCKADDR && format <= FI_SOCKADDR_IB) || format == SOCKADDR_IP)
		space->form = VS_IP_ADDRESSES;
	else
		space->form = VS_OPAQUE_ADDRESSES;
}

/* An array of addresses need not be aligned. */
static sa_family_t family_of(const void *address)
{
	sa_family_t family;

	memcpy(&family, address, sizeof(family));
	return family;
}

size_t vs_fi_address_length(const struct vs_fi_address_space *space, const void *address)
{
	if (space->form != VS_IP_ADDRESSES)
		return space->length;
	switch (family_of(address)) {
	case AF_INET:
		return sizeof(struct sockaddr_in);
	case AF_INET6:
		return sizeof(struct sockaddr_in6);
	case AF_IB:
		return SOCKADDR_IB_SIZE;
	default:
		return 0;
	}
}

static bool read_ip(struct sockaddr_in6 *ip, const struct vs_fi_address_space *space,
		    const void *address, size_t length)
{
	size_t needed = space->form == VS_IP_ADDRESSES && length >= sizeof(sa_family_t)
				? vs_fi_address_length(space, address)
				: 0;

	if (!needed || needed > length || needed > sizeof(*ip))
		return false;
	memcpy(ip, address, needed);
	return true;
}

/* TCP, UDP and RDMA each have their own ports. */
static uint64_t within(const struct vs_fi_address_space *space, uint64_t digest)
{
	return vs_digest_bytes(digest, space->provider, strlen(space->provider));
}

uint64_t vs_fi_digest(const struct vs_fi_address_space *space, const void *address, size_t length)
{
	struct sockaddr_in6 ip;
	uint64_t digest;

	if (read_ip(&ip, space, address, length))
		return within(space, vs_digest_socket((const struct sockaddr *)&ip));
	if (space->form == VS_TEXT_ADDRESSES) {
		const char *end = (const char *)address + strnlen(address, length);
		const char *scheme = memmem(address, strnlen(address, length), "://", 3);

		/* A provider may leave the scheme out. */
		address = scheme ? scheme + 3 : address;
		length = (size_t)(end - (const char *)address);
	}
	if (!length)
		return 0;
	digest = within(space, vs_digest_bytes(0, address, length));
	return space->is_local ? vs_digest_host(digest) : digest;
}

static void visit_socket(uint64_t digest, void *data)
{
	const struct visitor *visitor = data;

	visitor->visit(within(visitor->space, digest), visitor->data);
}

void vs_fi_each_digest(const struct vs_fi_address_space *space, const struct vs_fi_address *name,
		       void (*visit)(uint64_t digest, void *data), void *data)
{
	struct sockaddr_in6 ip;

	if (read_ip(&ip, space, name->bytes, name->length))
		vs_each_socket_digest((const struct sockaddr *)&ip, visit_socket,
				      &(struct visitor){ space, visit, data });
	else
		visit(vs_fi_digest(space, name->bytes, name->length), data);
}

uint64_t vs_fi_context_digest(uint64_t digest, uint64_t index)
{
	return digest && index ? vs_mix(digest, index) : digest;
}

void vs_fi_address_text(const struct vs_fi_address_space *space, const void *address, size_t length,
			char text[FI_NAME_MAX])
{
	union {
		struct sockaddr_in four;
		struct sockaddr_in6 six;
	} ip = { .six.sin6_family = AF_UNSPEC };
	char host[INET6_ADDRSTRLEN];

	*text = '\0';
	if (space->form == VS_TEXT_ADDRESSES)
		snprintf(text, FI_NAME_MAX, "%.*s", (int)length, (const char *)address);
	else if (!read_ip(&ip.six, space, address, length))
		return;
	else if (ip.six.sin6_family == AF_INET)
		snprintf(text, FI_NAME_MAX, "%s:%u",
			 inet_ntop(AF_INET, &ip.four.sin_addr, host, sizeof(host)),
			 ntohs(ip.four.sin_port));
	else
		snprintf(text, FI_NAME_MAX, "[%s]:%u",
			 inet_ntop(AF_INET6, &ip.six.sin6_addr, host, sizeof(host)),
			 ntohs(ip.six.sin6_port));
}
