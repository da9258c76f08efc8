#include "record/losses.h"

#include "record/support.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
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
	struct names untraced = { 0 }, confined = { 0 }, running = { 0 };
	const struct vs_rank *rank;
	int error = 0;

	DL_FOREACH(ranks->all, rank) {
		if (rank->untraced && rank->is_unrecorded) {
			add_name(&confined, rank->rank, rank->pid);
		} else if (rank->untraced) {
			add_name(&untraced, rank->rank, rank->pid);
			error = rank->error;
		} else if (!rank->ended_ns) {
			add_name(&running, rank->rank, rank->pid);
		}
	}
	if (untraced.count)
		vs_say("%s went untraced, for want of buffers: %s", spell(&untraced),
		       strerror(error));
	if (confined.count)
		vs_say("%s went untraced, in a container with its own pids or no way to the "
		       "buffers; run `verbscope record` inside it",
		       spell(&confined));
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
		vs_say("%s went untraced: never started, ran without LD_PRELOAD or in a container, "
		       "or ran on a host that does not share this folder",
		       spell(&unseen));
}

void vs_report_no_rank(const struct vs_ranks *ranks, const char *host)
{
	if (!ranks->all)
		vs_say("traced no rank%s%s: no process called MPI or verbs, or those that did are "
		       "linked statically, dropped LD_PRELOAD, or ran as another user or in a "
		       "container; for a container, run `verbscope record` inside it",
		       host ? " on " : "", host ?: "");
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
	if (!peers->all)
		vs_report_no_rank(ranks, NULL);
	report_unseen(peers, ranks);
}

static void report_lost_events(const struct vs_state *state, const struct vs_ranks *ranks,
			       bool lossless)
{
	struct names losers = { 0 };
	bool is_inexact = false;
	uint64_t events = 0;

	for (const struct vs_loss *loss = state->losses;
	     loss < state->losses + VS_NAMED_LOSSES && loss->pid; loss++) {
		bool was_dropped = loss->latest_ns <= vs_dropped_until(state);
		struct vs_rank *rank;

		if (was_dropped && !loss->setup_bytes)
			continue;
		DL_SEARCH_SCALAR(ranks->all, rank, pid, (pid_t)loss->pid);
		add_name(&losers, rank ? rank->rank : -1, (pid_t)loss->pid);
		events += was_dropped ? 1 : loss->events;
		is_inexact |= loss->is_inexact || was_dropped;
	}
	if (losers.count)
		vs_say("%s%s lost %s%" PRIu64
		       " events, which were overwritten before they could be "
		       "written out%s",
		       spell(&losers), state->losses[VS_NAMED_LOSSES - 1].pid ? " or more" : "",
		       is_inexact ? "at least " : "", events,
		       lossless ? "" : "; --lossless waits instead");
}

/* With --ring it is what was asked for. */
static void report_dropped_traffic(const struct vs_state *state)
{
	double seconds = (double)(vs_dropped_until(state) - state->start_ns) / (double)VS_SECOND;

	if (state->is_disk_full)
		vs_say("the disk is full (%s), so the traffic of the first %.1f s was dropped",
		       strerror(ENOSPC), seconds);
	else if (state->bound && vs_dropped_until(state))
		vs_say("dropped traffic of the first %.1f s, to keep the trace within %" PRIu64
		       " MiB for a host; --ring off keeps everything",
		       seconds, state->bound / VS_MIB);
}

void vs_report_losses(const struct vs_state *state, const struct vs_ranks *ranks, bool lossless)
{
	report_ranks(ranks);
	report_lost_events(state, ranks, lossless);
	report_dropped_traffic(state);
}
