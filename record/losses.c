#include "record/losses.h"

#include "base/environment.h"
#include "format/layout.h"
#include "record/lttng/scratch.h"
#include "record/lttng/streams.h"
#include "record/support.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <utlist.h>

/* The ranks that one message is about. */
struct names {
	char text[1024];
	unsigned count, named;
};

static void add_name(struct names *names, int rank, pid_t pid)
{
	size_t used = strlen(names->text), left = sizeof(names->text) - used;
	const char *comma = used ? ", " : "";

	names->count++;
	if (left < 64)
		return;
	names->named++;
	if (rank >= 0)
		snprintf(names->text + used, left, "%srank %d", comma, rank);
	else
		snprintf(names->text + used, left, "%sprocess %d", comma, pid);
}

static const char *spell(struct names *names)
{
	size_t used = strlen(names->text);

	if (names->named < names->count)
		snprintf(names->text + used, sizeof(names->text) - used, " and %u more",
			 names->count - names->named);
	names->named = names->count;
	return names->text;
}

static void report_ranks(const struct vs_ranks *ranks)
{
	struct names untraced = { 0 }, running = { 0 };
	const struct vs_rank *rank;

	DL_FOREACH(ranks->all, rank) {
		if (rank->untraced)
			add_name(&untraced, rank->rank, rank->pid);
		else if (!rank->ended_ns)
			add_name(&running, rank->rank, rank->pid);
	}
	if (untraced.count)
		vs_say("%s went untraced; each rank needs %" PRIu64 " MiB in /dev/shm or $%s, and "
		       "about 20 descriptors under `ulimit -Hn`",
		       spell(&untraced), vs_size_buffers(-1).total / VS_MIB, VS_ENV_SCRATCH);
	if (running.count)
		vs_say("%s outlived the command, and the trace stops here", spell(&running));
}

static void tick_off(bool *seen, int size, json_int_t rank)
{
	if (rank >= 0 && rank < size)
		seen[rank] = true;
}

/* The ranks that were seen say how many there are. */
static void report_unseen(const struct vs_peers *peers, const struct vs_ranks *ranks)
{
	struct names unseen = { 0 };
	const struct vs_rank *rank;
	const json_t *number;
	int size = 0;
	bool *seen;
	size_t i;

	DL_FOREACH(ranks->all, rank)
		size = MAX(size, MIN(rank->ranks, VS_MAX_RANKS));
	seen = calloc((size_t)size + 1, sizeof(*seen));
	if (!seen)
		return;
	DL_FOREACH(ranks->all, rank)
		tick_off(seen, size, rank->rank);
	for (const struct vs_peer *peer = peers->all; peer; peer = peer->hh.next) {
		json_array_foreach(peer->heartbeat.ranks, i, number)
			tick_off(seen, size, json_integer_value(number));
	}
	for (int each = 0; each < size; each++)
		if (!seen[each])
			add_name(&unseen, each, 0);
	free(seen);
	if (unseen.count)
		vs_say("%s went untraced: never started, ran without LD_PRELOAD, or ran on a host "
		       "that does not share this folder",
		       spell(&unseen));
}

void vs_report_other_hosts(const struct vs_peers *peers, const struct vs_ranks *ranks)
{
	for (const struct vs_peer *peer = peers->all; peer; peer = peer->hh.next) {
		if (json_is_string(peer->heartbeat.said)) {
			vs_say("the recorder on %s says:", peer->heartbeat.host);
			dprintf(STDERR_FILENO, "%s", json_string_value(peer->heartbeat.said));
		}
		if (!peer->heartbeat.finished)
			vs_say("the recorder on %s did not finish; if that host is up, run "
			       "`verbscope diagnose` there to recover its last events",
			       peer->heartbeat.host);
	}
	report_unseen(peers, ranks);
}

/* The folder is called PROGRAM-PID-SERIAL. */
static void name_owner(struct names *names, const struct vs_ranks *ranks, const char *folder)
{
	const char *serial = strrchr(folder, '-');
	const char *dash = serial ? memrchr(folder, '-', (size_t)(serial - folder)) : NULL;
	pid_t pid = dash ? (pid_t)strtol(dash + 1, NULL, 10) : 0;
	struct vs_rank *rank;

	DL_SEARCH_SCALAR(ranks->all, rank, pid, pid);
	add_name(names, rank ? rank->rank : -1, pid);
}

struct losses {
	uint64_t packets, bytes, events;
	struct names overwritten, dropped;
};

static void count_losses(struct losses *losses, const char *folder, const struct vs_ranks *ranks,
			 bool ring)
{
	uint64_t packets = 0, events = 0;

	for (int i = 0; i < VS_CHANNELS; i++) {
		struct vs_stream_survey stream = vs_survey_stream(folder, vs_channels[i], false);
		/* What came before a ring's oldest packet was given up on purpose. */
		bool wraps = ring && !strcmp(vs_channels[i], VS_TRAFFIC_CHANNEL);
		uint64_t expected = stream.end - (wraps ? stream.first : 0);
		uint64_t missing = expected > stream.packets ? expected - stream.packets : 0;

		packets += missing;
		events += stream.discarded;
		losses->bytes += missing * stream.largest;
	}
	losses->packets += packets;
	losses->events += events;
	if (packets)
		name_owner(&losses->overwritten, ranks, strrchr(folder, '/'));
	if (events)
		name_owner(&losses->dropped, ranks, strrchr(folder, '/'));
}

void vs_report_losses(const struct vs_output *output, const struct vs_ranks *ranks,
		      const struct vs_record_options *options)
{
	char all[PATH_MAX], folder[PATH_MAX];
	DIR *processes = opendir(vs_path(all, output->part, VS_PROCESSES));
	struct losses losses = { 0 };

	report_ranks(ranks);
	for (const char *name; (name = vs_next_name(processes));)
		count_losses(&losses, vs_path(folder, all, name), ranks, options->ring != 0);
	vs_close_folder(processes);
	if (losses.packets)
		vs_say("%s lost %" PRIu64 " packets of events (about %.1f MiB), which could not be "
		       "written in time%s",
		       spell(&losses.overwritten), losses.packets,
		       (double)losses.bytes / (double)VS_MIB,
		       options->lossless ? "" : "; --lossless waits instead");
	if (losses.events)
		vs_say("%s lost at least %" PRIu64 " events, for which the buffers had no room",
		       spell(&losses.dropped), losses.events);
}
