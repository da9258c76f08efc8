/* The processes that this one knows: the ranks of its job, and those of others that it has met. */
#include "base/mixing.h"
#include "transport/rdma/net.h"

#include <stdio.h>

static struct vs_link **links, *foreign;
static int met, room;

int vs_net_peers(void)
{
	return vs_boot.size + met;
}

int vs_net_label(int peer)
{
	return peer < vs_boot.size ? peer : vs_boot.size - 1 - peer;
}

struct vs_link *vs_new_link(int peer, struct vs_name name)
{
	struct vs_link *link = VS_NEW(struct vs_link);
	bool is_ours = peer < vs_boot.size;

	link->peer = peer;
	link->label = vs_net_label(peer);
	link->name = name;
	snprintf(link->title, sizeof(link->title), "rank %d%s", (int)name.rank,
		 is_ours ? "" : " of another job");
	return link;
}

static struct vs_link **place_of(int peer)
{
	if (peer >= room) {
		int before = room;

		room = MAX(2 * room, MAX(peer + 1, vs_boot.size));
		links = vs_resize(links, (size_t)room, sizeof(*links));
		memset(links + before, 0, (size_t)(room - before) * sizeof(*links));
	}
	return &links[peer];
}

struct vs_link *vs_link_to(int peer)
{
	struct vs_link **place = place_of(peer);

	if (!*place)
		*place = vs_new_link(peer, (struct vs_name){ vs_boot.job, peer });
	return *place;
}

struct vs_link *vs_link_named(uint64_t job, int rank)
{
	struct vs_name name = { job, rank };
	struct vs_link *link;

	if (job == vs_boot.job)
		return rank >= 0 && rank < vs_boot.size ? vs_link_to(rank) : NULL;
	HASH_FIND_BYHASHVALUE(by_name, foreign, &name, sizeof(name), vs_digest_of(job, rank) >> 1,
			      link);
	if (!link) {
		link = vs_new_link(vs_boot.size + met++, name);
		*place_of(link->peer) = link;
		HASH_ADD_BYHASHVALUE(by_name, foreign, name, sizeof(name),
				     vs_digest_of(job, rank) >> 1, link);
	}
	return link;
}

static struct vs_name name_of(int peer)
{
	return peer < vs_boot.size ? (struct vs_name){ vs_boot.job, peer } : links[peer]->name;
}

uint32_t vs_digest_of(uint64_t job, int64_t rank)
{
	return (uint32_t)vs_mix(job, (uint64_t)rank) | 1;
}

bool vs_net_precedes(int peer, int other)
{
	struct vs_name one = name_of(peer), two = name_of(other);

	return one.job != two.job ? one.job < two.job : one.rank < two.rank;
}

struct vs_contact vs_net_contact(int peer, bool with_card)
{
	struct vs_contact contact;

	/* Its padding goes into the names of ports. */
	memset(&contact, 0, sizeof(contact));
	contact.job = name_of(peer).job;
	contact.rank = (int32_t)name_of(peer).rank;
	if (with_card) {
		vs_open_net();
		vs_fetch_card(vs_link_to(peer));
		contact.card = vs_link_to(peer)->card;
	}
	return contact;
}

int vs_net_meet(const struct vs_contact *contact)
{
	struct vs_link *link;

	if (contact->job == vs_boot.job)
		return contact->rank;
	vs_open_net();
	link = vs_link_named(contact->job, contact->rank);
	vs_take_card(link, &contact->card);
	return link->peer;
}

void vs_free_links(void)
{
	HASH_CLEAR(by_name, foreign);
	for (int peer = 0; peer < room; peer++) {
		if (links[peer])
			vs_net.connector->release(links[peer]);
		free(links[peer]);
	}
	free(links);
	links = NULL;
	room = 0;
}
