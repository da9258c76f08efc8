#include "record/job/watch.h"

#include "base/clock.h"
#include "base/constants.h"
#include "base/procfs.h"
#include "record/cluster/meeting.h"
#include "record/job/capture.h"
#include "record/job/survey.h"
#include "record/support.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/param.h>
#include <utlist.h>

/* For ranks that are still there when the command has ended, or are yet to show themselves. */
#define LINGER_NS VS_SECOND
/* For a rank that has asked for this recorder to make its page, on a host that is overloaded. */
#define NEWCOMER_NS (30 * VS_SECOND)
/* For the other hosts' captures. */
#define MEETING_NS (18 * VS_SECOND)
/* Hosts that find the same stall order a snapshot within this time of each other. */
#define SAME_STALL_NS (2 * VS_SECOND)
/* For the hosts of a long job to write what a quick verdict needs. */
#define TAIL_NS (2 * VS_SECOND)

static double seconds(uint64_t ns)
{
	return (double)ns / (double)VS_SECOND;
}

static void reaped(void *data, pid_t pid, int status)
{
	struct vs_watch *watch = data;

	if (pid == watch->recording.collector)
		vs_replace_collector(&watch->recording);
	if (pid == watch->verdicts.child)
		vs_note_verdict(&watch->verdicts, status);
	vs_note_status(&watch->ranks, pid, status);
}

/* Once the job is being ended, the last sample stands as the moment to judge. */
static void beat(void *data)
{
	struct vs_watch *watch = data;

	json_decref(watch->cluster.heartbeat.members);
	watch->cluster.heartbeat.members = json_incref(watch->members.numbers);
	vs_report_progress(&watch->watchdog, &watch->ranks, &watch->cluster.heartbeat);
	vs_beat(&watch->cluster, watch->ending ? NULL : &watch->ranks);
}

static void beat_if_due(void *watch)
{
	if (vs_beat_is_due(&((struct vs_watch *)watch)->cluster))
		beat(watch);
}

/* Sleeps until something happens, for one tick at most, and not past `deadline`. */
static void await_news(struct vs_watch *watch, uint64_t deadline)
{
	struct pollfd sources[] = { { .fd = watch->parent.signals, .events = POLLIN },
				    { .fd = watch->ranks.epoll, .events = POLLIN },
				    { .fd = watch->members.epoll, .events = POLLIN } };
	uint64_t now = vs_now(), span = deadline > now ? MIN(deadline - now, VS_TICK_NS) : 0;

	ppoll(sources, VS_COUNT(sources), &(struct timespec){ .tv_nsec = (long)span }, NULL);
	vs_read_signals(&watch->parent);
	vs_find_ranks(&watch->ranks);
	vs_hear_members(&watch->members, &watch->ranks);
	/* Slurm finds a recorder that a rank has started only where it tracks control groups. */
	if (!watch->options->command && !watch->members.signal &&
	    vs_slurm_ends_ranks(&watch->ranks))
		watch->members.signal = SIGTERM;
	if (watch->members.signal && !watch->parent.stop_signal) {
		watch->parent.stop_signal = watch->members.signal;
		watch->parent.stop_ns = vs_now();
	}
	/* The job was suspended along with us, and could not have got on. */
	watch->watchdog.progress_ns = MAX(watch->watchdog.progress_ns, watch->parent.resumed_ns);
}

static void take_stock(struct vs_watch *watch)
{
	watch->ranks.killing =
		watch->parent.killing || (watch->ending && watch->recording.detached);
	vs_check_ranks(&watch->ranks, false);
	vs_reap_children(&watch->parent);
	vs_check_ranks(&watch->ranks, false);
	vs_release_members(&watch->members);
	if (vs_beat_is_due(&watch->cluster)) {
		beat(watch);
		vs_fetch_orders(&watch->cluster);
	}
}

static void pass_time(void *watch, uint64_t deadline)
{
	await_news(watch, deadline);
	take_stock(watch);
}

static void order(const struct vs_watch *watch, enum vs_order what)
{
	if (watch->cluster.trace)
		vs_give_order(watch->cluster.trace, what);
}

static void capture(struct vs_watch *watch, enum vs_trigger trigger)
{
	vs_capture(&watch->ranks, trigger, !watch->ending, beat_if_due, watch);
	/* It has woken threads that had not stirred by themselves. */
	vs_forget_survey(&watch->ranks);
}

static bool has_captured(const struct vs_heartbeat *heartbeat, void *data)
{
	return heartbeat->ending;
}

/* The first rank that is ended brings down all others, so each host waits for all captures. */
static void meet_other_hosts(struct vs_watch *watch)
{
	watch->cluster.heartbeat.ending = true;
	beat(watch);
	if (watch->cluster.trace)
		vs_meet(&(struct vs_meeting){ .peers = &watch->watchdog.peers,
					      .name = "ending",
					      .has_come = has_captured,
					      .deadline = vs_now() + MEETING_NS });
}

static void end_job(struct vs_watch *watch, enum vs_trigger trigger)
{
	static const enum vs_order orders[] = { [VS_TRIGGER_TIMEOUT] = VS_ORDER_END_TIMEOUT,
						[VS_TRIGGER_HANG] = VS_ORDER_END_HANG,
						[VS_TRIGGER_STALL] = VS_ORDER_END_STALL,
						[VS_TRIGGER_SIGNAL] = VS_ORDER_END_SIGNAL };
	int signal = watch->parent.stop_signal;
	/* Inside a launcher, a signal has come to every host; perhaps as its clean-up. */
	bool meets = !signal || !watch->recording.detached;

	vs_hold_ranks(&watch->ranks, VS_HOLD);
	/*
	 * A signal to the whole process group is killing ranks at this moment. Their ends are its
	 * effect, and must not come before it in the trace.
	 */
	if (!signal) {
		vs_check_ranks(&watch->ranks, true);
		beat(watch);
	}
	watch->ending = true;
	if (meets && !strchr(watch->cluster.orders, (int)orders[trigger]))
		order(watch, orders[trigger]);
	vs_leave_lead(&watch->watchdog.lead);
	capture(watch, trigger);
	if (meets)
		meet_other_hosts(watch);
	watch->cluster.heartbeat.ending = true;
	VS_EMIT(job_ending, .trigger = trigger, .signal = signal,
		.signal_ns = watch->parent.stop_ns);
	vs_hold_ranks(&watch->ranks, VS_LET_GO);
	if (watch->recording.detached)
		vs_dismiss_members(&watch->members, signal);
	else
		vs_end_descendants(&watch->parent, watch->options, signal);
}

static void announce_stall(struct vs_watch *watch, enum vs_suspicion suspicion)
{
	double limit = seconds(vs_first_limit(&watch->watchdog));
	char *who = suspicion == VS_MAY_GO_ON ? vs_describe_stall(&watch->watchdog) : NULL;

	vs_say("no progress for %g s: %s; took a snapshot and left the job running", limit,
	       suspicion == VS_MAY_GO_ON ? who ?: "a rank waits"
					 : "not every rank is seen from here");
	free(who);
}

/* Only the recorder around a launcher has a stderr; inside one, the first to order speaks. */
static bool speaks(const struct vs_watch *watch, bool is_first)
{
	return watch->options->command && (is_first || !watch->recording.detached);
}

static void tell_stall(struct vs_watch *watch, bool is_first)
{
	char *who = speaks(watch, is_first) && !watch->watchdog.has_told_stall
			    ? vs_describe_stall(&watch->watchdog)
			    : NULL;

	if (who)
		vs_say("no progress for %g s: %s; the job runs on",
		       seconds(watch->watchdog.patience_ns), who);
	watch->watchdog.has_told_stall = true;
	free(who);
}

static void tell_hang(struct vs_watch *watch, bool is_first)
{
	watch->watchdog.has_told_hang = true;
	/* Other hosts have found the same hang. */
	if (watch->told_ns && vs_now() - watch->told_ns < watch->watchdog.patience_ns)
		return;
	watch->told_ns = vs_now();
	vs_ask_for_tail();
	if (speaks(watch, is_first) && watch->cluster.trace)
		watch->verdict_ns = vs_now() + TAIL_NS;
}

static void give_verdict_if_due(struct vs_watch *watch)
{
	if (!watch->verdict_ns || vs_now() < watch->verdict_ns)
		return;
	watch->verdict_ns = 0;
	/* The job has got on after all, or the last verdict is not yet out. */
	if (!watch->watchdog.has_told_hang || watch->verdicts.child)
		return;
	vs_say("no progress for %g s, and no thread can release the ranks that wait",
	       seconds(watch->watchdog.patience_ns));
	vs_start_verdict(&watch->verdicts, watch->options, watch->cluster.trace);
}

static void snapshot_stall(struct vs_watch *watch, enum vs_suspicion suspicion, bool is_first)
{
	const struct vs_watchdog *watchdog = &watch->watchdog;

	watch->watchdog.reported = suspicion;
	capture(watch,
		watchdog->hang_ns == vs_first_limit(watchdog) ? VS_TRIGGER_HANG : VS_TRIGGER_STALL);
	watch->snapshot_ns = vs_now();
	if (speaks(watch, is_first))
		announce_stall(watch, suspicion);
}

/* Returns whether no other host has given this order since the last were fetched. */
static bool order_first(struct vs_watch *watch, enum vs_order what)
{
	struct vs_cluster *cluster = &watch->cluster;
	int64_t count = cluster->trace ? vs_give_order(cluster->trace, what) : -1;
	const char *first;

	vs_fetch_orders(cluster);
	first = strchr(cluster->orders, (int)what);
	return count < 0 || !first ||
	       cluster->heartbeat.orders + (first - cluster->orders) + 1 == count;
}

/* Returns true, with the reason, if the job is to be ended. */
static bool follow_orders(struct vs_watch *watch, enum vs_trigger *trigger)
{
	char *orders = watch->cluster.orders;
	enum vs_suspicion stall = strchr(orders, VS_ORDER_HANG_SNAPSHOT)    ? VS_STALLS_HERE
				  : strchr(orders, VS_ORDER_STALL_SNAPSHOT) ? VS_MAY_GO_ON
									    : VS_NO_NEWS;

	*trigger = strchr(orders, VS_ORDER_END_HANG)	  ? VS_TRIGGER_HANG
		   : strchr(orders, VS_ORDER_END_STALL)	  ? VS_TRIGGER_STALL
		   : strchr(orders, VS_ORDER_END_TIMEOUT) ? VS_TRIGGER_TIMEOUT
		   : strchr(orders, VS_ORDER_END_SIGNAL)  ? VS_TRIGGER_SIGNAL
							  : VS_TRIGGER_SNAPSHOT;
	if (*trigger != VS_TRIGGER_SNAPSHOT)
		return true;
	if (!*orders)
		return false;
	if (stall && vs_now() - watch->snapshot_ns >= SAME_STALL_NS)
		snapshot_stall(watch, stall, false);
	else if (strchr(orders, VS_ORDER_SNAPSHOT))
		capture(watch, VS_TRIGGER_SNAPSHOT);
	if (strchr(orders, VS_ORDER_TELL_HANG))
		tell_hang(watch, false);
	if (strchr(orders, VS_ORDER_TELL_STALL))
		tell_stall(watch, false);
	watch->cluster.heartbeat.orders += (json_int_t)strlen(orders);
	*orders = '\0';
	beat(watch);
	return false;
}

/* Likewise. */
static bool follow_watchdog(struct vs_watch *watch, enum vs_trigger *trigger)
{
	enum vs_suspicion suspicion =
		vs_check_for_hang(&watch->watchdog, &watch->ranks, &watch->cluster.heartbeat);

	if (suspicion == VS_MAY_GO_ON || suspicion == VS_STALLS_HERE)
		snapshot_stall(watch, suspicion,
			       order_first(watch, suspicion == VS_MAY_GO_ON
							  ? VS_ORDER_STALL_SNAPSHOT
							  : VS_ORDER_HANG_SNAPSHOT));
	if (suspicion == VS_CANNOT_GO_ON)
		tell_hang(watch, order_first(watch, VS_ORDER_TELL_HANG));
	if (suspicion == VS_KEPT_WAITING)
		tell_stall(watch, order_first(watch, VS_ORDER_TELL_STALL));
	give_verdict_if_due(watch);
	*trigger = suspicion == VS_HANGS ? VS_TRIGGER_HANG : VS_TRIGGER_STALL;
	return suspicion == VS_HANGS || suspicion == VS_STALLS;
}

static bool is_over(const struct vs_watch *watch)
{
	const struct vs_members *members = &watch->members;

	if (!watch->recording.detached)
		return watch->parent.job.status >= 0;
	if (members->present)
		return false;
	/* The process that brought the recorder here comes a moment before its rank's page. */
	if (members->some_vanished || !json_array_size(members->numbers))
		return !watch->ranks.current &&
		       vs_now() - members->greeted_ns >=
			       (vs_lives(members->newcomer) ? NEWCOMER_NS : LINGER_NS);
	return true;
}

/* Returns true, with the reason, if the job is to be ended; false if it ended by itself. */
static bool await_end(struct vs_watch *watch, enum vs_trigger *trigger)
{
	uint64_t timeout = watch->options->timeout_ns;
	uint64_t deadline = timeout ? vs_now() + timeout : UINT64_MAX;

	for (;;) {
		await_news(watch, deadline);
		if (watch->parent.stop_signal) {
			*trigger = VS_TRIGGER_SIGNAL;
			return true;
		}
		take_stock(watch);
		if (is_over(watch))
			return false;
		if (follow_orders(watch, trigger) || follow_watchdog(watch, trigger))
			return true;
		*trigger = VS_TRIGGER_TIMEOUT;
		if (vs_now() >= deadline)
			return true;
		vs_tick_journal();
	}
}

/* One line for the job, not one for each host. */
static void announce_end(const struct vs_watch *watch, enum vs_trigger trigger)
{
	const struct vs_record_options *options = watch->options;

	if (!options->command || (watch->recording.detached && *watch->cluster.orders))
		return;
	if (watch->parent.stop_signal)
		vs_say("ending the job on %s", vs_signal_constant(watch->parent.stop_signal));
	else if (trigger == VS_TRIGGER_HANG)
		vs_say("ending the job: no progress for %g s (--hang-timeout)",
		       seconds(options->hang_timeout_ns));
	else if (trigger == VS_TRIGGER_STALL)
		vs_say("ending the job: no progress for %g s (--stall-timeout)",
		       seconds(options->stall_timeout_ns));
	else if (trigger == VS_TRIGGER_TIMEOUT)
		vs_say("ending the job after %g s (--timeout)", seconds(options->timeout_ns));
}

static bool any_rank_dying(const struct vs_ranks *ranks)
{
	struct vs_proc_stat stat;

	for (const struct vs_rank *rank = ranks->current; rank; rank = rank->hh.next)
		if (!rank->ended_ns && !vs_read_proc_stat(rank->pid, &stat) && stat.exiting)
			return true;
	return false;
}

/* A launcher may return just before its ranks are gone. Those that go on are left alone. */
static void await_last_ranks(struct vs_watch *watch)
{
	uint64_t start = vs_now();

	vs_find_ranks(&watch->ranks);
	take_stock(watch);
	while (watch->ranks.current &&
	       vs_now() - start < (any_rank_dying(&watch->ranks) ? VS_DEATH_NS : LINGER_NS))
		pass_time(watch, UINT64_MAX);
	vs_check_ranks(&watch->ranks, true);
}

bool vs_watch_job(struct vs_watch *watch)
{
	static char duty[64];
	enum vs_trigger trigger;

	/* A leader judges by its own limits, and a launcher can give each host others. */
	snprintf(duty, sizeof(duty), "watchdog-%" PRIu64 "-%" PRIu64,
		 watch->options->hang_timeout_ns, watch->options->stall_timeout_ns);
	watch->parent.spared = &watch->recording.collector;
	watch->parent.reaped = reaped;
	watch->parent.pass_time = pass_time;
	watch->parent.data = watch;
	watch->watchdog = (struct vs_watchdog){
		.hang_ns = watch->options->hang_timeout_ns,
		.stall_ns = watch->options->stall_timeout_ns,
		.patience_ns = watch->options->patience_ns,
		.command = watch->parent.job.pid,
		.progress_ns = vs_now(),
		.peers = { watch->recording.output.trace, watch->cluster.heartbeat.part,
			   beat_if_due, watch },
		.lead = { watch->recording.output.trace, watch->cluster.heartbeat.part, duty },
	};
	if (await_end(watch, &trigger)) {
		announce_end(watch, trigger);
		/* Once another host has ended its ranks, the launcher may pass on no more. */
		vs_hear_members(&watch->members, &watch->ranks);
		end_job(watch, trigger);
	}
	while (watch->recording.detached && !is_over(watch))
		pass_time(watch, UINT64_MAX);
	await_last_ranks(watch);
	vs_close_watchdog(&watch->watchdog);
	watch->cluster.heartbeat.closing = true;
	beat(watch);
	vs_stop_hearing_clocks(&watch->cluster);
	return watch->ending;
}
