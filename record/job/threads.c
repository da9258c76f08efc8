#include "record/job/threads.h"

#include "base/units.h"
#include "record/job/descendants.h"
#include "record/job/side_channels.h"
#include "record/job/tasks.h"
#include "record/support.h"

#include <linux/futex.h>
#include <sys/param.h>
#include <sys/syscall.h>

/* Between two surveys. A library that only waits moves far less. */
#define IO_BYTES (64 * VS_KIB)

enum role { OF_PROGRAM, OF_LIBRARY, OF_OPENMP };

/* What is gathered over the threads of one rank. */
struct tally {
	struct vs_look *look;
	struct vs_rank_look *rank;
	uint64_t sleeps, bytes_moved;
	bool worker_waits;  /* one of OpenMP's does, so its team cannot leave its region */
	pid_t running_lead; /* the first thread, if it runs */
};

static const struct vs_thread_status *status_of(const struct vs_page *page, pid_t id)
{
	static const struct vs_thread_status none;

	for (uint32_t i = 0; i < vs_count_writers(page); i++)
		if (page->threads[i].tid == id)
			return &page->threads[i];
	return &none;
}

static enum role role_of(struct vs_rank_look *rank, pid_t id)
{
	const struct vs_thread_origin *origins = rank->rank->page->origins;

	for (const struct vs_thread_origin *line = origins; line < origins + VS_MAX_ORIGINS;
	     line++) {
		if (line->tid != id)
			continue;
		switch (vs_mapping_at(&rank->mappings, id, line->routine).owner) {
		case VS_OWNER_COMMUNICATION:
		case VS_OWNER_SERVICE:
			return OF_LIBRARY;
		case VS_OWNER_OPENMP:
			return OF_OPENMP;
		case VS_OWNER_PROGRAM:
			return OF_PROGRAM;
		case VS_OWNER_SYSTEM:
		case VS_OWNER_OTHER:
			return line->in_call ? OF_LIBRARY : OF_PROGRAM;
		}
	}
	return OF_PROGRAM;
}

static bool is_outsider(pid_t pid, const void *data)
{
	const struct vs_ranks *ranks = data;
	const struct vs_rank *rank;
	struct vs_task task;

	HASH_FIND_INT(ranks->current, &pid, rank);
	return !rank && vs_read_task(pid, &task);
}

bool vs_is_busy_outsider(pid_t pid, const void *ranks)
{
	struct vs_system_call call;
	struct vs_task task;

	return is_outsider(pid, ranks) && vs_read_task(pid, &task) &&
	       (task.state != 'S' || (vs_read_system_call(pid, &call) && vs_is_sleep(call.number)));
}

/* Locks, joins, barriers and condition variables all come to this. */
static bool needs_another_thread(struct vs_rank_look *rank, pid_t id,
				 const struct vs_system_call *call)
{
	uint64_t address = call->arguments[0], timeout = call->arguments[3];

	return !timeout && (call->arguments[1] & FUTEX_PRIVATE_FLAG ||
			    !vs_mapping_at(&rank->mappings, id, address).shared);
}

static enum vs_activity judge_read(struct tally *tally, int fd)
{
	json_int_t end = vs_far_end(tally->rank->rank, fd);

	if (!end)
		return VS_IN_IO;
	json_array_append_new(tally->look->far_ends,
			      json_pack("[I, i]", end, vs_label_of(tally->rank->rank)));
	tally->rank->waits = true;
	return VS_BLOCKED;
}

static enum vs_activity judge_sleeper(struct tally *tally, pid_t id, const struct vs_task *task)
{
	struct vs_rank_look *rank = tally->rank;
	struct vs_system_call call;
	struct vs_task again;

	if (!vs_read_system_call(id, &call))
		return vs_read_task(id, &again) && again.state == 'S' &&
				       again.sleeps == task->sleeps
			       ? VS_UNKNOWN_ACTIVITY
			       : VS_RUNS;
	/* Its timer cannot be seen, and the handler may post a semaphore or break off the call. */
	if (task->catches_alarm)
		return VS_ASLEEP;
	switch (call.number) {
	case SYS_futex:
		return needs_another_thread(rank, id, &call) ? VS_BLOCKED : VS_ASLEEP;
	case SYS_read:
	case SYS_readv:
	case SYS_recvfrom:
	case SYS_recvmsg:
		return judge_read(tally, (int)call.arguments[0]);
	case SYS_wait4:
	case SYS_waitid:
		if (vs_find_in_family(rank->rank->pid, is_outsider, tally->look->ranks))
			return VS_ASLEEP;
		rank->waits = true;
		return VS_BLOCKED;
	default:
		return vs_is_sleep(call.number) ? VS_ASLEEP : VS_IN_IO;
	}
}

static enum vs_activity put_off(struct tally *tally, pid_t id, bool polls)
{
	const struct vs_thread_status *status = status_of(tally->rank->rank->page, id);
	struct vs_spinner spinner = { .id = id,
				      .rank = tally->rank,
				      .polls = polls,
				      .poll_ns = status->poll_ns,
				      .pace = status->pace };

	utarray_push_back(&tally->look->spinners, &spinner);
	return VS_BLOCKED;
}

static enum vs_activity judge_thread(struct tally *tally, pid_t id, const struct vs_task *task)
{
	const struct vs_thread_status *status = status_of(tally->rank->rank->page, id);
	bool blocks = status->waiting > 0, polls = status->polled_ns > tally->look->polled_since;
	enum role role = role_of(tally->rank, id);

	tally->rank->waits |= blocks || polls;
	tally->worker_waits |= (blocks || polls) && role == OF_OPENMP;
	if (task->state == 'T' || task->state == 't')
		return VS_STOPPED;
	if (role == OF_LIBRARY)
		return status->waiting >= VS_WAITS_FOR_OUTSIDER ? VS_IN_IO : VS_BLOCKED;
	/* Inside MPI too, which reads and writes files for the program. */
	tally->bytes_moved += blocks ? vs_read_bytes_moved(id) : 0;
	if (task->state == 'D' || status->waiting >= VS_WAITS_FOR_OUTSIDER)
		return VS_IN_IO;
	if (blocks)
		return VS_BLOCKED;
	if (polls || (task->state == 'R' && role == OF_OPENMP))
		return put_off(tally, id, polls);
	if (task->state != 'R') {
		tally->sleeps += task->sleeps + (uint64_t)id;
		return status->listening ? VS_BLOCKED : judge_sleeper(tally, id, task);
	}
	if (id != tally->rank->rank->pid)
		return VS_RUNS;
	tally->running_lead = id;
	return VS_BLOCKED;
}

static void conclude(struct tally *tally)
{
	struct vs_rank_look *look = tally->rank;
	struct vs_rank *rank = look->rank;

	if (tally->running_lead && tally->worker_waits)
		put_off(tally, tally->running_lead, false);
	else if (tally->running_lead)
		look->activity = MAX(look->activity, VS_RUNS);
	/* No other rank holds this one up, and a signal or a device may yet wake it. */
	if (!look->waits)
		look->activity = MAX(look->activity, VS_ASLEEP);
	/* Threads that wake each other can each be found asleep. */
	if (look->activity == VS_BLOCKED && rank->sleeps && rank->sleeps != tally->sleeps)
		look->activity = VS_RUNS;
	if (rank->bytes_moved && tally->bytes_moved > rank->bytes_moved + IO_BYTES)
		look->activity = MAX(look->activity, VS_IN_IO);
	rank->sleeps = tally->sleeps;
	rank->bytes_moved = tally->bytes_moved;
}

void vs_look_at_threads(struct vs_look *look, struct vs_rank_look *rank)
{
	struct tally tally = { .look = look, .rank = rank, .sleeps = 1, .bytes_moved = 1 };
	struct vs_task task;
	char path[32];
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%d/task", rank->rank->pid);
	folder = opendir(path);
	for (const char *name; (name = vs_next_name(folder));) {
		pid_t id = vs_pid_named(name);
		enum vs_activity activity;

		if (!id || !vs_read_task(id, &task))
			continue;
		activity = judge_thread(&tally, id, &task);
		rank->activity = MAX(rank->activity, activity);
	}
	vs_close_folder(folder);
	conclude(&tally);
}
