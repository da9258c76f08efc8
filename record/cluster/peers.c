#include "record/cluster/peers.h"

#include "base/clock.h"
#include "record/support.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SILENT_NS (4 * VS_SECOND)
#define CLOSING_NS (30 * VS_SECOND)
#define LOOK_NS (100 * VS_MS)
/* By then the events are on the disk, unless the drainer lags. */
#define FLUSHED_NS (1500 * VS_MS)
/* A neighbour's clock is noted at the first few beats, and then about once a minute. */
#define EAGER_BEATS 16
#define LAZY_BEATS 128

static int open_orders(const char *trace, int flags)
{
	char path[PATH_MAX];

	return open(vs_path(path, trace, VS_ORDERS), flags | O_CLOEXEC, 0600);
}

int64_t vs_give_order(const char *trace, enum vs_order order)
{
	int fd = open_orders(trace, O_WRONLY | O_APPEND | O_CREAT);
	int64_t count;

	if (fd < 0)
		return -errno;
	count = write(fd, &(char){ (char)order }, 1) == 1 ? lseek(fd, 0, SEEK_CUR) : -errno;
	close(fd);
	return count;
}

int64_t vs_find_order(const char *trace, enum vs_order order)
{
	int fd = open_orders(trace, O_RDONLY);
	const char *found = NULL;
	int64_t before = 0;
	char orders[4096];

	for (ssize_t length; fd >= 0 && (length = read(fd, orders, sizeof(orders))) > 0 &&
			     !(found = memchr(orders, (int)order, (size_t)length));)
		before += length;
	if (fd >= 0)
		close(fd);
	return found ? before + (found - orders) + 1 : 0;
}

static void hear_peer(struct vs_peers *peers, const char *part)
{
	struct vs_heartbeat heartbeat;
	struct vs_peer *peer;

	HASH_FIND_STR(peers->all, part, peer);
	if ((peer && peer->heartbeat.ended) || !vs_read_heartbeat(&heartbeat, peers->trace, part))
		return;
	if (peer) {
		if (heartbeat.clock_ns != peer->heartbeat.clock_ns)
			peer->beat_ns = vs_now();
		vs_clear_heartbeat(&peer->heartbeat);
		peer->heartbeat = heartbeat;
	} else if ((peer = malloc(sizeof(*peer)))) {
		*peer = (struct vs_peer){ .heartbeat = heartbeat, .first_read_ns = vs_now() };
		HASH_ADD_STR(peers->all, heartbeat.part, peer);
	}
}

void vs_hear_peers(struct vs_peers *peers)
{
	json_t *parts = vs_list_heartbeats(peers->trace), *part;
	size_t i;

	json_array_foreach(parts, i, part)
		if (strcmp(json_string_value(part), peers->own_part) != 0)
			hear_peer(peers, json_string_value(part));
	json_decref(parts);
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

bool vs_is_silent(const struct vs_peer *peer)
{
	return vs_now() - (peer->beat_ns ?: peer->first_read_ns) >
	       (peer->heartbeat.closing ? CLOSING_NS : SILENT_NS);
}

void vs_await_peers(struct vs_peers *peers, uint64_t span,
		    bool (*ready)(const struct vs_heartbeat *heartbeat, void *data),
		    void (*idle)(void *data), void *data)
{
	for (uint64_t deadline = vs_now() + span; vs_now() < deadline; vs_sleep(LOOK_NS)) {
		bool waits = false;

		vs_hear_peers(peers);
		for (const struct vs_peer *peer = peers->all; peer; peer = peer->hh.next)
			waits |= !peer->heartbeat.ended && !vs_is_silent(peer) &&
				 !ready(&peer->heartbeat, data);
		if (!waits)
			return;
		if (idle)
			idle(data);
	}
}

void vs_open_cluster(struct vs_cluster *cluster, const struct vs_recording *recording)
{
	const struct vs_output *output = &recording->output;
	/* Made now, because NFS remembers for a minute that a file was not there. */
	int orders = open_orders(output->trace, O_WRONLY | O_CREAT);

	*cluster = (struct vs_cluster){ .trace = output->trace,
					.heartbeat = { .identity = output->identity, .size = -1 } };
	snprintf(cluster->heartbeat.part, sizeof(cluster->heartbeat.part), "%s",
		 basename(output->part));
	memcpy(cluster->heartbeat.scratch, recording->scratch, PATH_MAX);
	vs_sign_heartbeat(&cluster->heartbeat);
	if (orders >= 0) {
		cluster->heartbeat.orders = lseek(orders, 0, SEEK_END);
		close(orders);
	}
	vs_beat(cluster, NULL);
}

bool vs_beat_is_due(const struct vs_cluster *cluster)
{
	return cluster->trace &&
	       vs_now() - (uint64_t)cluster->heartbeat.clock_ns >= VS_BEAT_MS * VS_MS;
}

static void take_sample(struct vs_cluster *cluster, const struct vs_ranks *ranks)
{
	struct vs_sample *samples = cluster->heartbeat.samples;

	json_decref(samples[0].events);
	samples[0] = (struct vs_sample){ (json_int_t)vs_now(), json_array() };
	for (const struct vs_rank *rank = ranks->current; rank; rank = rank->hh.next)
		json_array_append_new(
			samples[0].events,
			json_pack("[i, I]", rank->pid, (json_int_t)vs_count_events(rank->page)));
	if (samples[0].clock_ns - cluster->ripening.clock_ns < (json_int_t)FLUSHED_NS)
		return;
	json_decref(samples[1].events);
	samples[1] = cluster->ripening;
	cluster->ripening = samples[0];
	json_incref(cluster->ripening.events);
}

/* Hosts that exchange no message would have nothing else to set their clocks by. */
static void hear_neighbours(const struct vs_cluster *cluster)
{
	json_t *parts = vs_list_heartbeats(cluster->trace);
	size_t count = json_array_size(parts), own = 0;

	while (own < count &&
	       strcmp(json_string_value(json_array_get(parts, own)), cluster->heartbeat.part) != 0)
		own++;
	for (size_t side = 0; side < 2 && side + 1 < count; side++) {
		const json_t *part =
			json_array_get(parts, (side ? own + count - 1 : own + 1) % count);
		struct vs_heartbeat heartbeat;

		if (vs_read_heartbeat(&heartbeat, cluster->trace, json_string_value(part)) &&
		    !heartbeat.ended)
			VS_EMIT(host_heard, .host = heartbeat.host,
				.clock = (uint64_t)heartbeat.clock_ns);
		vs_clear_heartbeat(&heartbeat);
	}
	json_decref(parts);
}

void vs_beat(struct vs_cluster *cluster, const struct vs_ranks *ranks)
{
	if (!cluster->trace)
		return;
	if (ranks && vs_is_tracing()) {
		take_sample(cluster, ranks);
		if (cluster->beats < EAGER_BEATS || cluster->beats % LAZY_BEATS == 0)
			hear_neighbours(cluster);
		cluster->beats++;
	}
	cluster->heartbeat.drained_ns = (json_int_t)vs_drained_until();
	cluster->heartbeat.clock_ns = (json_int_t)vs_now();
	vs_write_heartbeat(&cluster->heartbeat, cluster->trace);
}

void vs_fetch_orders(struct vs_cluster *cluster)
{
	int fd = cluster->trace ? open_orders(cluster->trace, O_RDONLY) : -1;

	memset(cluster->orders, 0, sizeof(cluster->orders));
	if (fd < 0)
		return;
	(void)!pread(fd, cluster->orders, sizeof(cluster->orders) - 1, cluster->heartbeat.orders);
	close(fd);
}

void vs_close_cluster(struct vs_cluster *cluster, json_t *said)
{
	json_t *parts;
	char path[PATH_MAX];

	if (!cluster->trace)
		return;
	cluster->heartbeat.said = said;
	cluster->heartbeat.finished = cluster->heartbeat.ended = true;
	vs_beat(cluster, NULL);
	parts = vs_list_heartbeats(cluster->trace);
	if (json_array_size(parts) == 1)
		remove(vs_path(path, cluster->trace, VS_ORDERS));
	json_decref(parts);
	json_decref(cluster->ripening.events);
	vs_clear_heartbeat(&cluster->heartbeat);
	cluster->trace = NULL;
}
