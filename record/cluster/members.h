/* A detached recorder's end of its members' sockets. */
#ifndef VS_RECORD_CLUSTER_MEMBERS_H
#define VS_RECORD_CLUSTER_MEMBERS_H

#include "record/cluster/election.h"
#include "record/job/ranks.h"

struct vs_members {
	int epoll;	 /* readable when there is news; -1 in a recorder that is not detached */
	json_t *numbers; /* the ranks that have come */
	unsigned present;
	bool some_ran;	    /* its command, or came with a rank */
	bool some_vanished; /* without taking leave, so its rank may be running */
	uint64_t greeted_ns;
	pid_t newcomer; /* the rank that asked last for this recorder, or 0 */
	int signal;	/* the first that one of them got, or 0 */

	/* Private. */
	const struct vs_output *output;
	const char *scratch;
	struct vs_member *all;
	off_t relayed;
	struct vs_note ending;
};

/* Without a `scratch`, all are refused, and told what the recorder has said. */
void vs_open_members(struct vs_members *members, const struct vs_output *output,
		     const char *scratch);

/* Takes in newcomers and their notes, and hands on the recorder's messages. */
void vs_hear_members(struct vs_members *members, struct vs_ranks *ranks);
/* Has each end its command. */
void vs_dismiss_members(struct vs_members *members, int signal);
/* Lets go of those that have taken leave, but for the last, who keeps the job's step alive. */
void vs_release_members(struct vs_members *members);

/* Hands the last messages on. Those that no member could take are returned, or NULL. */
json_t *vs_last_words(struct vs_members *members);

#endif
