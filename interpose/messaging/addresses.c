#include "interpose/messaging/addresses.h"

#include "interpose/hash.h"

#include <ifaddrs.h>
#include <limits.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

/* An IPv4 address is mapped, so that it is the same to a listener of either family. */
struct ip_socket {
	struct in6_addr host;
	in_port_t port;
};

uint64_t vs_digest_bytes(uint64_t digest, const void *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		digest = vs_mix(digest, ((const uint8_t *)bytes)[i] + 1U);
	return digest;
}

uint64_t vs_digest_host(uint64_t digest)
{
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, sizeof(host) - 1);
	return vs_digest_bytes(digest, host, strlen(host));
}

static bool read_socket(struct ip_socket *ip, const struct sockaddr *address)
{
	const struct sockaddr_in *four = (const struct sockaddr_in *)address;
	const struct sockaddr_in6 *six = (const struct sockaddr_in6 *)address;

	if (address && address->sa_family == AF_INET6)
		*ip = (struct ip_socket){ six->sin6_addr, six->sin6_port };
	else if (address && address->sa_family == AF_INET)
		*ip = (struct ip_socket){ .host.s6_addr32 = { 0, 0, htonl(UINT16_MAX),
							      four->sin_addr.s_addr },
					  .port = four->sin_port };
	else
		return false;
	return true;
}

static bool is_wildcard(const struct in6_addr *host)
{
	return IN6_IS_ADDR_UNSPECIFIED(host) || (IN6_IS_ADDR_V4MAPPED(host) && !host->s6_addr32[3]);
}

static uint64_t digest_of(const struct ip_socket *ip)
{
	uint64_t digest = vs_digest_bytes(ip->port, &ip->host, sizeof(ip->host));
	bool is_local = is_wildcard(&ip->host) || IN6_IS_ADDR_LOOPBACK(&ip->host) ||
			(IN6_IS_ADDR_V4MAPPED(&ip->host) && ip->host.s6_addr[12] == IN_LOOPBACKNET);

	return is_local ? vs_digest_host(digest) : digest;
}

uint64_t vs_digest_socket(const struct sockaddr *address)
{
	struct ip_socket ip;

	return read_socket(&ip, address) ? digest_of(&ip) : 0;
}

void vs_each_socket_digest(const struct sockaddr *address,
			   void (*visit)(uint64_t digest, void *data), void *data)
{
	struct ifaddrs *all;
	struct ip_socket bound, ip;

	if (!read_socket(&bound, address))
		return;
	visit(digest_of(&bound), data);
	if (!is_wildcard(&bound.host) || getifaddrs(&all))
		return;
	for (const struct ifaddrs *each = all; each; each = each->ifa_next)
		if (read_socket(&ip, each->ifa_addr))
			visit(digest_of(&(struct ip_socket){ ip.host, bound.port }), data);
	freeifaddrs(all);
}
