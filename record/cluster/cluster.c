#include "record/cluster/cluster.h"

#include "base/clock.h"
#include "record/support.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* By then the events are on the disk, unless the drainer lags. */
#define FLUSHED_NS (1500 * VS_MS)
/* Other hosts' clocks are noted at the first few beats, and then about once a minute. */
#define EAGER_BEATS 16
#define LAZY_BEATS 128
/* So that a round of thousands does not hold up the recorder. */
#define CLOCKS_IN_BEAT 128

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
	cluster->clocks = (struct vs_lead){ .trace = cluster->trace,
					    .own_part = cluster->heartbeat.part,
					    .duty = "clocks" };
	/* So that it is settled by the first beat. */
	vs_seek_lead(&cluster->clocks, 0);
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

static void note_clock(const struct vs_heartbeat *heartbeat)
{
	if (heartbeat->clock_ns && !heartbeat->ended)
		VS_EMIT(host_heard, .host = heartbeat->host,
			.clock = (uint64_t)heartbeat->clock_ns);
}

static void go_on_with_round(struct vs_cluster *cluster)
{
	for (int i = 0; i < CLOCKS_IN_BEAT && json_array_size(cluster->unheard); i++) {
		size_t last = json_array_size(cluster->unheard) - 1;
		const char *part = json_string_value(json_array_get(cluster->unheard, last));
		struct vs_heartbeat heartbeat;

		if (strcmp(part, cluster->heartbeat.part) != 0 &&
		    vs_read_heartbeat(&heartbeat, cluster->trace, part)) {
			note_clock(&heartbeat);
			vs_clear_heartbeat(&heartbeat);
		}
		json_array_remove(cluster->unheard, last);
	}
}

/* Hosts that exchange no message would have nothing else to set their clocks by. */
static void hear_clocks(struct vs_cluster *cluster)
{
	struct vs_lead *lead = &cluster->clocks;
	bool is_due = cluster->beats < EAGER_BEATS || cluster->beats % LAZY_BEATS == 0 ||
		      lead->role == VS_CLAIMS;

	if (is_due && vs_seek_lead(lead, 0) == VS_FOLLOWS)
		note_clock(&lead->leader.heartbeat);
	if (lead->role != VS_LEADS)
		return;
	if (is_due && !json_array_size(cluster->unheard)) {
		json_decref(cluster->unheard);
		cluster->unheard = vs_list_heartbeats(cluster->trace);
	}
	go_on_with_round(cluster);
}

void vs_stop_hearing_clocks(struct vs_cluster *cluster)
{
	vs_leave_lead(&cluster->clocks);
	json_decref(cluster->unheard);
	cluster->unheard = NULL;
}

void vs_beat(struct vs_cluster *cluster, const struct vs_ranks *ranks)
{
	if (!cluster->trace)
		return;
	if (ranks && vs_is_tracing()) {
		take_sample(cluster, ranks);
		hear_clocks(cluster);
		cluster->beats++;
	} else if (ranks) {
		vs_stop_hearing_clocks(cluster);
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
	char path[PATH_MAX];

	if (!cluster->trace)
		return;
	vs_stop_hearing_clocks(cluster);
	cluster->heartbeat.said = said;
	cluster->heartbeat.finished = cluster->heartbeat.ended = true;
	vs_beat(cluster, NULL);
	if (vs_is_only_part(cluster->trace, cluster->heartbeat.part))
		remove(vs_path(path, cluster->trace, VS_ORDERS));
	json_decref(cluster->ripening.events);
	vs_clear_heartbeat(&cluster->heartbeat);
	cluster->trace = NULL;
}
