/* Digests of addresses, by which a trace pairs a peer with an endpoint. */
#ifndef VS_INTERPOSE_MESSAGING_ADDRESSES_H
#define VS_INTERPOSE_MESSAGING_ADDRESSES_H

#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

/* Each adds to `digest`, which starts as 0. */
uint64_t vs_digest_bytes(uint64_t digest, const void *bytes, size_t length);
/* For an address that means something on this host alone. */
uint64_t vs_digest_host(uint64_t digest);

/* Of an IP address and its port; 0 for another family. */
uint64_t vs_digest_socket(const struct sockaddr *address);
/* Visits the digests by which a socket that is bound to `address` can be reached. */
void vs_each_socket_digest(const struct sockaddr *address,
			   void (*visit)(uint64_t digest, void *data), void *data);

#endif
