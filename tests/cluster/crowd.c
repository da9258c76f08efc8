#include "tests/cluster/crowd.h"

#include "base/clock.h"
#include "format/documents.h"
#include "record/cluster/meeting.h"
#include "record/job/hang.h"
#include "record/job/survey.h"

#include <sys/stat.h>
#include <utlist.h>

struct recorder {
	struct vs_recording recording;
	struct vs_cluster cluster;
	struct vs_watchdog watchdog;
	struct vs_meeting meeting;
	struct vs_ranks ranks;
	struct vs_rank rank;
};

long crowd_operations;

static struct crowd_host *hosts, *running;
static struct recorder *recorders;
static uint64_t now = 1000 * VS_SECOND;
static int count;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
__typeof__(clock_gettime) __wrap_clock_gettime, __real_clock_gettime;
__typeof__(vs_is_tracing) __wrap_vs_is_tracing;
__typeof__(vs_emit) __wrap_vs_emit;
__typeof__(vs_take_survey) __wrap_vs_take_survey;
__typeof__(vs_load_sealed) __wrap_vs_load_sealed, __real_vs_load_sealed;
__typeof__(vs_store_sealed) __wrap_vs_store_sealed, __real_vs_store_sealed;
__typeof__(vs_list_heartbeats) __wrap_vs_list_heartbeats, __real_vs_list_heartbeats;

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	if (!hosts)
		return __real_clock_gettime(clock, time);
	*time = (struct timespec){ (time_t)(now / VS_SECOND), (long)(now % VS_SECOND) };
	return 0;
}

bool __wrap_vs_is_tracing(void)
{
	return true;
}

void __wrap_vs_emit(enum vs_event_id id, struct vs_head *event)
{
	if (id != VS_EV_host_heard)
		return;
	running->clocks_heard++;
	hosts[strtol(((const struct vs_ev_host_heard *)event)->host, NULL, 10)].heard++;
}

json_t *__wrap_vs_take_survey(struct vs_ranks *ranks, pid_t command, uint64_t polled_since,
			      bool may_stop)
{
	return json_pack("{s:[i]}", "running", ranks->current->rank);
}

json_t *__wrap_vs_load_sealed(const char *path)
{
	crowd_operations++;
	return __real_vs_load_sealed(path);
}

/* Replacing a file makes some file systems write it out at once, which takes long. */
int __wrap_vs_store_sealed(const char *path, json_t *document)
{
	crowd_operations++;
	remove(path);
	return __real_vs_store_sealed(path, document);
}

json_t *__wrap_vs_list_heartbeats(const char *trace)
{
	json_t *parts = __real_vs_list_heartbeats(trace);

	crowd_operations += (long)json_array_size(parts);
	return parts;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void open_recorder(struct recorder *recorder, const char *trace, int number, int limit_s)
{
	struct vs_heartbeat *own = &recorder->cluster.heartbeat;
	struct vs_output *output = &recorder->recording.output;
	struct vs_rank *rank = &recorder->rank;

	snprintf(output->trace, sizeof(output->trace), "%s", trace);
	snprintf(output->part, sizeof(output->part), "host-%d", number);
	vs_open_cluster(&recorder->cluster, &recorder->recording);
	snprintf(own->host, sizeof(own->host), "%d", number);
	*rank = (struct vs_rank){ .pid = 1,
				  .rank = number,
				  .ranks = count,
				  .seen_ns = now,
				  .page = calloc(1, sizeof(*rank->page)) };
	rank->page->writers = 1;
	DL_APPEND(recorder->ranks.all, rank);
	recorder->ranks.current = rank;
	recorder->watchdog = (struct vs_watchdog){
		.stall_ns = (uint64_t)limit_s * VS_SECOND,
		.patience_ns = 2 * VS_SECOND,
		.progress_ns = now,
		.peers = { output->trace, own->part },
		.lead = { output->trace, own->part, "watchdog" },
	};
}

static void beat(struct recorder *recorder, const struct vs_ranks *ranks)
{
	vs_report_progress(&recorder->watchdog, &recorder->ranks, &recorder->cluster.heartbeat);
	vs_beat(&recorder->cluster, ranks);
}

struct crowd_host *crowd_open(const char *trace, int size, int limit_s)
{
	char path[PATH_MAX];

	count = size;
	hosts = calloc((size_t)count, sizeof(*hosts));
	recorders = calloc((size_t)count, sizeof(*recorders));
	mkdir(vs_path(path, trace, VS_HOSTS), 0700);
	for (int i = 0; i < count; i++) {
		open_recorder(&recorders[i], trace, i, limit_s);
		beat(&recorders[i], NULL);
	}
	return hosts;
}

static bool is_ending(const struct vs_heartbeat *heartbeat, void *data)
{
	return heartbeat->ending;
}

static void meet(struct recorder *recorder, struct crowd_host *host)
{
	if (!recorder->cluster.heartbeat.ending) {
		recorder->cluster.heartbeat.ending = true;
		beat(recorder, NULL);
		recorder->meeting = (struct vs_meeting){ .peers = &recorder->watchdog.peers,
							 .name = "ending",
							 .has_come = is_ending,
							 .deadline = now + 18 * VS_SECOND };
	}
	if (vs_attend(&recorder->meeting))
		host->conduct = CROWD_HAS_MET;
	host->saw_all = recorder->meeting.saw_all;
	host->leads = recorder->meeting.lead.role == VS_LEADS;
}

static void watch(struct recorder *recorder, struct crowd_host *host)
{
	struct vs_thread_status *thread = recorder->rank.page->threads;
	enum vs_suspicion suspicion;

	thread->waiting = host->conduct == CROWD_WAITS;
	thread->progress += host->conduct == CROWD_GETS_ON;
	if (host->conduct == CROWD_POLLS)
		thread->polled_ns = now;
	suspicion = vs_check_for_hang(&recorder->watchdog, &recorder->ranks,
				      &recorder->cluster.heartbeat);
	host->endings += suspicion == VS_STALLS;
	host->snapshots += suspicion == VS_STALLS_HERE;
	if (suspicion == VS_STALLS_HERE)
		recorder->watchdog.reported = suspicion;
	recorder->watchdog.has_told_stall |= suspicion == VS_KEPT_WAITING;
	host->leads = recorder->watchdog.lead.role == VS_LEADS;
}

void crowd_run(int ticks)
{
	while (ticks--) {
		now += VS_SECOND / CROWD_TICKS_IN_SECOND;
		for (int i = 0; i < count; i++) {
			running = &hosts[i];
			if (running->conduct == CROWD_IS_SILENT)
				continue;
			if (vs_beat_is_due(&recorders[i].cluster))
				beat(&recorders[i], &recorders[i].ranks);
			if (running->conduct == CROWD_MEETS)
				meet(&recorders[i], running);
			else if (running->conduct != CROWD_HAS_MET)
				watch(&recorders[i], running);
		}
	}
}

void crowd_close(void)
{
	for (int i = 0; i < count; i++) {
		vs_leave_lead(&recorders[i].meeting.lead);
		vs_close_watchdog(&recorders[i].watchdog);
		vs_close_cluster(&recorders[i].cluster, NULL);
		free(recorders[i].rank.page);
	}
	free(recorders);
	free(hosts);
	hosts = NULL;
}
