/* One of a rank's TCP connections, as the rank or its recorder reads it from a descriptor. */
#ifndef VS_JOURNAL_CONNECTION_H
#define VS_JOURNAL_CONNECTION_H

#include <netinet/in.h>
#include <stdint.h>

struct vs_tcp_connection {
	uint8_t is_known;	       /* else the descriptor is no TCP connection */
	uint8_t has_limit;	       /* a read gives up after a time */
	struct sockaddr_in6 near, far; /* or those of IPv4 */
};

struct vs_tcp_connection vs_read_tcp_connection(int fd);

#endif
