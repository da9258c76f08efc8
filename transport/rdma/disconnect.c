/*
 * A packet to a process that has ended would end its sender too, and no launcher's fence spans two
 * jobs, or the ends of sessions. So there each end of a link sends a `disconnect`, which returns
 * all credits, and after which it sends nothing unasked. An end that hears one answers in kind. The
 * link stays usable.
 */
#include "transport/rdma/packets.h"

static bool disconnect(struct vs_link *link)
{
	if (link->is_used && link->disconnects_sent == link->disconnects_heard) {
		link->must_disconnect = true;
		vs_pump(link);
	}
	return !link->is_used && !link->must_disconnect &&
	       link->disconnects_sent == link->disconnects_heard && link->room == link->depth;
}

bool vs_net_disconnect(int peer)
{
	return peer < vs_boot.size || disconnect(vs_link_to(peer));
}

void vs_net_disconnect_all(bool with_own_job)
{
	for (bool is_over = false; !is_over; vs_net_poll()) {
		is_over = true;
		for (int peer = with_own_job ? 0 : vs_boot.size; peer < vs_net_peers(); peer++) {
			struct vs_link *link = vs_link_to(peer);

			is_over &= !link->queue && !link->announced && disconnect(link);
		}
	}
}
