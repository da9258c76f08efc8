#include "record/cluster/cluster.h"
#include "record/support.h"

#include <errno.h>
#include <unistd.h>

#define CAPTURE_NS (60 * VS_SECOND)
/* For the capture to be drained and written. */
#define FLUSH_NS (600 * VS_MS)

static bool has_obeyed(const struct vs_heartbeat *heartbeat, void *orders)
{
	return heartbeat->finished || heartbeat->orders >= *(int64_t *)orders;
}

static bool any_runs(const struct vs_peers *peers)
{
	for (const struct vs_peer *peer = peers->all; peer; peer = peer->hh.next)
		if (!peer->heartbeat.finished)
			return true;
	return false;
}

/* Says which did not. */
static bool all_have_obeyed(const struct vs_peers *peers, int64_t orders)
{
	bool all = true;

	for (const struct vs_peer *peer = peers->all; peer; peer = peer->hh.next) {
		if (has_obeyed(&peer->heartbeat, &orders))
			continue;
		vs_say("the recorder on %s does not answer", peer->heartbeat.host);
		all = false;
	}
	return all;
}

bool vs_snapshot(const char *trace)
{
	struct vs_peers peers = { .trace = trace, .own_part = "" };
	char path[PATH_MAX];
	int64_t orders = 0;
	bool done = false;

	vs_hear_peers(&peers);
	if (access(vs_path(path, trace, VS_MANIFEST), R_OK))
		vs_fail(-errno, "cannot open the trace %s", trace);
	else if (any_runs(&peers))
		orders = vs_give_order(trace, VS_ORDER_SNAPSHOT);
	else
		vs_say("no job is being recorded in %s", trace);
	if (orders < 0)
		vs_fail((int)orders, "cannot write to %s", trace);
	if (orders > 0) {
		vs_await_peers(&peers, CAPTURE_NS, has_obeyed, &orders);
		done = all_have_obeyed(&peers, orders);
		vs_sleep(FLUSH_NS);
	}
	vs_forget_peers(&peers);
	return done;
}
