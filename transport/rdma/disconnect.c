/*
 * No launcher's fence spans two jobs, and a packet to a process that has ended would end its sender
 * too. So each end of a link between jobs sends a `disconnect`, which returns all credits, and
 * after which it sends nothing unasked. An end that hears one answers in kind. The link stays
 * usable.
 */
#include "transport/rdma/packets.h"

bool vs_net_disconnect(int peer)
{
	struct vs_link *link = peer < vs_boot.size ? NULL : vs_link_to(peer);

	if (!link)
		return true;
	if (link->is_used && link->disconnects_sent == link->disconnects_heard) {
		link->must_disconnect = true;
		vs_pump(link);
	}
	return !link->is_used && !link->must_disconnect &&
	       link->disconnects_sent == link->disconnects_heard && link->room == link->depth;
}

void vs_disconnect_all(void)
{
	for (bool is_over = false; !is_over; vs_net_poll()) {
		is_over = true;
		for (int peer = vs_boot.size; peer < vs_net_peers(); peer++)
			is_over &= !vs_link_to(peer)->queue && !vs_link_to(peer)->announced &&
				   vs_net_disconnect(peer);
	}
}
