#include "journal/connection.h"

#include <sys/socket.h>
#include <sys/time.h>

struct vs_tcp_connection vs_read_tcp_connection(int fd)
{
	struct vs_tcp_connection connection = { 0 };
	struct timeval limit = { 0 };
	int protocol = 0;

	connection.is_known =
		!getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol,
			    &(socklen_t){ sizeof(protocol) }) &&
		protocol == IPPROTO_TCP &&
		!getsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, &(socklen_t){ sizeof(limit) }) &&
		!getsockname(fd, (struct sockaddr *)&connection.near,
			     &(socklen_t){ sizeof(connection.near) }) &&
		!getpeername(fd, (struct sockaddr *)&connection.far,
			     &(socklen_t){ sizeof(connection.far) });
	connection.has_limit = limit.tv_sec || limit.tv_usec;
	return connection;
}
