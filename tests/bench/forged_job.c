/*
 * forged-job METADATA TRACE RANKS HOSTS EVENTS ENDING [gaps|ahead|far-ahead|steered|hurried]
 *
 * Writes the trace of a job that would be too large to run: ranks that pass messages round a ring
 * of RC connections, with a reduction now and then. METADATA is that of any recorded trace. EVENTS
 * counts those of the laps; a rank has some 40 more. With `gaps`, the first half of the laps is
 * missing. The others are faults of the second host's clock: it is 1 ms or 5 s ahead, or leaves its
 * line for a while, either way. With N ranks, the endings are:
 *
 *   well          all finalize and exit
 *   unsafe        so they do, after all have sent before they receive
 *   deadlock      ranks 0 and 1 wait for each other
 *   cycle         ranks N/6, N/2 and 5N/6 each wait for the next
 *   root          rank N/2 gives MPI_Bcast another root
 *   misconnected  rank N/2 connects to rank N/6 with a wrong QP number
 *   killed        rank N/2 is killed, and then the launcher ends the rest
 *   stalled       rank N/2 makes no more calls
 *   ring          each rank waits for its left neighbour
 *   wildcards     each rank waits for any other
 *   tags          each rank sends with one tag, and receives with another
 *   funnel        all send to rank 0, which asks for another tag
 *
 * Ranks that an ending does not name wait in a reduction.
 */
#include "base/memory.h"
#include "format/documents.h"
#include "tests/bench/forged_endings.h"
#include "tests/bench/forged_ranks.h"

#include <err.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#define PACKET_SIZE (256 << 10)
#define FILE_SIZE (16 << 20)

/* Each rank of the host in turn is `self`. */
#define EACH_RANK(rank) for (int(rank) = first; self = &processes[rank], (rank) < end; (rank)++)
/* Time passes, since babeltrace takes two packets with the same times for one. */
#define EACH_WATCHED(rank) for (int(rank) = first; (rank) < end; (rank)++, recorder.now++)

static struct process *processes, recorder;
static const struct ending *ending;
static bool has_gaps;
static enum clock_fault second_clock;

static void begin_recorder(int first, int end)
{
	recorder = (struct process){ .pid = RECORDER_PID, .now = VS_SECOND / 2 };
	self = &recorder;
	EMIT(record_start, .format = VS_FORMAT, .run = RUN, .host = host, .command = "forged",
	     .rank = -1);
	EACH_WATCHED(rank)
		EMIT(process_seen, .pid = pid_of(rank), .rank = rank, .ranks = ranks);
}

static void end_rank(int rank, int status)
{
	EMIT(process_end, .pid = pid_of(rank), .ended_ns = reading_at(self->now), .status = status,
	     .events = processes[rank].seq);
}

static void finish_recorder(int first, int end)
{
	int victim = ending->fate == IS_KILLED ? culprit() : -1;

	self = &recorder;
	self->now = start_of(laps + 2) + 10 * VS_MS;
	if (victim >= first && victim < end)
		end_rank(victim, SIGKILL);
	if (ending->fate == IS_KILLED)
		self->now += 2 * VS_SECOND;
	if (ending->fate == HANGS) {
		self->now += 30 * VS_SECOND;
		EMIT(capture, .trigger = VS_TRIGGER_HANG);
		EACH_WATCHED(rank)
			EMIT(thread_state, .pid = pid_of(rank), .thread = pid_of(rank),
			     .state = 'R', .python = "", .sleeps_in = "");
		EMIT(job_ending, .trigger = VS_TRIGGER_HANG);
	}
	self->now += VS_MS;
	EACH_WATCHED(rank)
		if (rank != victim)
			end_rank(rank, ending->fate == EXITS ? 0 : SIGTERM);
	EMIT(record_end, .status = 0);
}

static void write_events(const char *folder, int first, int end)
{
	forge = forge_open(folder, (unsigned)host_of(first), PACKET_SIZE, FILE_SIZE);
	begin_recorder(first, end);
	EACH_RANK(rank) {
		begin(rank);
		forge_flush(forge);
	}
	EACH_RANK(rank)
		make_comms(rank);
	for (uint32_t lap = 1; lap <= laps; lap++) {
		forge_flush(forge);
		EACH_RANK(rank) {
			self->is_muted = has_gaps && lap <= laps / 2;
			run_lap(lap, rank);
		}
	}
	forge_flush(forge);
	EACH_RANK(rank) {
		step(laps + 1, 0);
		ending->finish(rank);
	}
	finish_recorder(first, end);
	forge_close(forge);
}

/* Returns the next host's first rank. */
static int write_host(const char *trace, int first)
{
	struct vs_heartbeat heartbeat = { .identity.run = RUN,
					  .ranks = json_array(),
					  .size = -1,
					  .finished = true,
					  .ended = true };
	char folder[PATH_MAX];
	int end = first;

	snprintf(host, sizeof(host), "node%d", host_of(first));
	snprintf(heartbeat.host, sizeof(heartbeat.host), "%s", host);
	snprintf(heartbeat.part, sizeof(heartbeat.part), "host-%s", host);
	for (; end < ranks && host_of(end) == host_of(first); end++)
		json_array_append_new(heartbeat.ranks, json_integer(end));
	snprintf(folder, sizeof(folder), "%s/%s/" VS_EVENTS_PREFIX "1", trace, heartbeat.part);
	clock_fault = host_of(first) == 1 ? second_clock : IS_TRUE;
	write_events(folder, first, end);
	heartbeat.clock_ns = (json_int_t)reading_at(self->now);
	if (vs_write_heartbeat(&heartbeat, trace))
		errx(1, "cannot write the heartbeat of %s", host);
	vs_clear_heartbeat(&heartbeat);
	return end;
}

static bool read_option(const char *word)
{
	has_gaps = !strcmp(word, "gaps");
	second_clock = !strcmp(word, "ahead")	    ? IS_AHEAD
		       : !strcmp(word, "far-ahead") ? IS_FAR_AHEAD
		       : !strcmp(word, "steered")   ? IS_STEERED
		       : !strcmp(word, "hurried")   ? IS_HURRIED
						    : IS_TRUE;
	return has_gaps || second_clock;
}

int main(int argc, char **argv)
{
	char path[PATH_MAX];

	if (argc == 7 || (argc == 8 && read_option(argv[7]))) {
		ranks = (int)strtol(argv[3], NULL, 10);
		hosts = (int)strtol(argv[4], NULL, 10);
		ending = ending_named(argv[6]);
	}
	if (!ending || ranks < 2 || ranks > VS_MAX_RANKS || hosts < 1 || hosts > ranks)
		errx(2, "usage: forged-job METADATA TRACE RANKS HOSTS EVENTS ENDING [OPTION]");
	laps = (uint32_t)(strtod(argv[5], NULL) / ranks /
			  (EVENTS_PER_LAP + 2.0 / LAPS_PER_REDUCTION));
	processes = vs_alloc((size_t)ranks, sizeof(*processes));
	forge_learn(argv[1]);
	if (mkdir(argv[2], 0700) || mkdir(vs_path(path, argv[2], VS_HOSTS), 0700))
		err(1, "%s", argv[2]);
	if (vs_create_document(vs_path(path, argv[2], VS_MANIFEST),
			       json_pack("{s:i, s:s}", "format", VS_FORMAT, "run", RUN)))
		errx(1, "cannot write %s", path);
	for (int first = 0; first < ranks;)
		first = write_host(argv[2], first);
	return 0;
}
