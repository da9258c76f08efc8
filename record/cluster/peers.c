#include "record/cluster/peers.h"

#include "base/clock.h"
#include "record/support.h"

#define CLOSING_NS (30 * VS_SECOND)

bool vs_hear_peer(struct vs_peer *peer, const char *trace)
{
	struct vs_heartbeat heartbeat;
	bool is_read;

	peer->asked_ns = vs_now();
	is_read = vs_read_heartbeat(&heartbeat, trace, peer->heartbeat.part);
	peer->first_read_ns = peer->first_read_ns ?: vs_now();
	if (!is_read)
		return false;
	if (peer->heartbeat.clock_ns && heartbeat.clock_ns != peer->heartbeat.clock_ns)
		peer->beat_ns = vs_now();
	vs_clear_heartbeat(&peer->heartbeat);
	peer->heartbeat = heartbeat;
	return true;
}

uint64_t vs_silence_of(const struct vs_peer *peer)
{
	uint64_t since = peer->beat_ns ?: peer->first_read_ns;

	return peer->asked_ns > since ? peer->asked_ns - since : 0;
}

bool vs_is_silent(const struct vs_peer *peer)
{
	return vs_silence_of(peer) > (peer->heartbeat.closing ? CLOSING_NS : VS_SILENT_NS);
}

static void add_peer(struct vs_peers *peers, const char *part)
{
	struct vs_peer *peer = calloc(1, sizeof(*peer));

	if (!peer)
		return;
	snprintf(peer->heartbeat.part, sizeof(peer->heartbeat.part), "%s", part);
	if (vs_hear_peer(peer, peers->trace))
		HASH_ADD_STR(peers->all, heartbeat.part, peer);
	else
		free(peer);
}

static bool is_settled(const struct vs_peer *peer, vs_readiness *ready, void *data)
{
	return peer->heartbeat.ended || (ready && ready(&peer->heartbeat, data));
}

static void pause_for_caller(const struct vs_peers *peers)
{
	if (peers->idle)
		peers->idle(peers->data);
}

static void hear_unsettled(struct vs_peers *peers, vs_readiness *ready, void *data)
{
	json_t *parts = vs_list_heartbeats(peers->trace), *part;
	struct vs_peer *peer;
	size_t i;

	/* Not by the list, which may lack a file that is just being replaced. */
	for (peer = peers->all; peer; peer = peer->hh.next) {
		if (is_settled(peer, ready, data))
			continue;
		vs_hear_peer(peer, peers->trace);
		pause_for_caller(peers);
	}
	json_array_foreach(parts, i, part) {
		const char *name = json_string_value(part);

		HASH_FIND_STR(peers->all, name, peer);
		if (peer || !strcmp(name, peers->own_part))
			continue;
		add_peer(peers, name);
		pause_for_caller(peers);
	}
	json_decref(parts);
}

void vs_hear_peers(struct vs_peers *peers)
{
	hear_unsettled(peers, NULL, NULL);
}

void vs_forget_peers(struct vs_peers *peers)
{
	struct vs_peer *peer = peers->all, *next;

	HASH_CLEAR(hh, peers->all);
	for (; peer; peer = next) {
		next = peer->hh.next;
		vs_clear_heartbeat(&peer->heartbeat);
		free(peer);
	}
}

bool vs_are_ready(struct vs_peers *peers, vs_readiness *ready, void *data)
{
	hear_unsettled(peers, ready, data);
	for (const struct vs_peer *peer = peers->all; peer; peer = peer->hh.next)
		if (!is_settled(peer, ready, data) && !vs_is_silent(peer))
			return false;
	return true;
}

void vs_await_peers(struct vs_peers *peers, uint64_t span, vs_readiness *ready, void *data)
{
	uint64_t deadline = vs_now() + span;

	while (!vs_are_ready(peers, ready, data) && vs_now() < deadline)
		vs_sleep(VS_LOOK_NS);
}
