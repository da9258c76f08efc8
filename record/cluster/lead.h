/*
 * Some duties take every recorder's heartbeat. If each host did them, the reads would grow as the
 * square of the hosts. So one recorder has the lead in a duty, and the others read only its beat.
 *
 * A file names it. Whoever finds no live recorder there writes its own name, and leads if that
 * still stands a moment later. This is no lock: for a while, two may lead. So a duty must be right
 * whoever does it, and however many.
 */
#ifndef VS_RECORD_CLUSTER_LEAD_H
#define VS_RECORD_CLUSTER_LEAD_H

#include "record/cluster/peers.h"

enum vs_role {
	VS_NO_ROLE,
	VS_CLAIMS,
	VS_LEADS,
	VS_FOLLOWS,
	VS_IS_EXCUSED, /* another has done the duty for good */
};

/* Starts out zeroed, but for the first three. */
struct vs_lead {
	const char *trace, *own_part, *duty;
	enum vs_role role;
	struct vs_peer leader; /* of one that follows */
	uint64_t looked_ns;
};

/* Looks anew if the last look is `gap` old, and returns the role. One that leads must beat. */
enum vs_role vs_seek_lead(struct vs_lead *lead, uint64_t gap);
/* Gives up any role, so that another can take over at once. */
void vs_leave_lead(struct vs_lead *lead);
/* Likewise, but nobody is to take over. */
void vs_finish_duty(struct vs_lead *lead);

#endif
