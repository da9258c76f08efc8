#include "record/job/ranks.h"

#include "base/clock.h"
#include "base/kernel.h"
#include "base/procfs.h"
#include "record/job/last_calls.h"
#include "record/job/totals.h"
#include "record/lttng/tracing.h"
#include "record/support.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

/* How long a rank's parent gets to reap it and leave its status on the page. */
#define STATUS_WAIT_NS (250 * VS_MS)
/* How long after the kernel counted an OOM kill its victim may still be freeing memory. */
#define OOM_WINDOW_NS (10 * VS_SECOND)

static uint64_t count_oom_kills(void)
{
	char text[16384] = "";
	const char *line;

	vs_read_small_file("/proc/vmstat", text, sizeof(text));
	line = strstr(text, "\noom_kill ");
	return line ? strtoull(strchr(line, ' '), NULL, 10) : 0;
}

static void follow_oom_kills(struct vs_ranks *ranks)
{
	uint64_t kills = count_oom_kills();

	ranks->oom_read_ns = vs_now();
	if (ranks->oom_read_ns - ranks->oom_ns > OOM_WINDOW_NS)
		ranks->oom_unclaimed = 0;
	if (kills > ranks->oom_kills) {
		ranks->oom_unclaimed += kills - ranks->oom_kills;
		ranks->oom_kills = kills;
		ranks->oom_ns = ranks->oom_read_ns;
	}
}

/* The counter is the whole host's, so it explains only a SIGKILL that nothing else does. */
static bool claim_oom_kill(struct vs_ranks *ranks, const struct vs_rank *rank, int status)
{
	if (status < 0 || !WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL ||
	    rank->page->signal || ranks->killing)
		return false;
	follow_oom_kills(ranks);
	if (!ranks->oom_unclaimed)
		return false;
	ranks->oom_unclaimed--;
	return true;
}

void vs_open_ranks(struct vs_ranks *ranks, const char *pages, const char *run)
{
	*ranks = (struct vs_ranks){ .epoll = epoll_create1(EPOLL_CLOEXEC),
				    .run = run,
				    .pages = pages ? opendir(pages) : NULL,
				    .oom_kills = count_oom_kills() };
	snprintf(ranks->folder, sizeof(ranks->folder), "%s", pages ?: "");
	/* Not inotify: a user has few instances of that, and the job may need them. */
	if (ranks->pages)
		fcntl(dirfd(ranks->pages), F_NOTIFY, DN_CREATE | DN_RENAME | DN_MULTISHOT);
}

/* The numbers of a spawned process would be taken for those of the first world. */
static void read_page(struct vs_rank *rank)
{
	rank->rank = rank->page->spawned ? -1 : rank->page->rank;
	rank->ranks = rank->page->spawned ? -1 : rank->page->ranks;
	rank->unmet = rank->page->unmet;
	rank->untraced = rank->page->tracing == VS_TRACING_FAILED;
	rank->error = rank->page->error;
}

static void note_end(struct vs_rank *rank)
{
	struct vs_proc_stat stat;

	if (rank->ended_ns)
		return;
	rank->ended_ns = vs_now();
	if (!vs_read_proc_stat(rank->pid, &stat) && stat.state == 'Z' &&
	    stat.started == rank->started)
		rank->zombie_status = stat.exit_status;
	if (rank->pidfd >= 0)
		close(rank->pidfd);
	rank->pidfd = -1;
}

/* So that no later process with the same number is taken for this one. */
static void remove_name(const struct vs_ranks *ranks, const struct vs_rank *rank,
			const char *prefix, pid_t number)
{
	char name[32];
	struct stat file;

	snprintf(name, sizeof(name), "%s%d", prefix, number);
	if (!fstatat(dirfd(ranks->pages), name, &file, 0) && file.st_ino == rank->inode)
		unlinkat(dirfd(ranks->pages), name, 0);
}

static int known_status(const struct vs_rank *rank)
{
	return rank->status >= 0 ? rank->status : rank->page->status;
}

/* We may be late: without pidfds by a tick, and on a crowded host by any time. */
static uint64_t time_of_end(const struct vs_rank *rank)
{
	uint64_t reaped = rank->page->reaped_ns;

	return reaped >= rank->seen_ns && reaped < rank->ended_ns ? reaped : rank->ended_ns;
}

static void report_end(struct vs_ranks *ranks, struct vs_rank *rank)
{
	struct vs_page *page = rank->page;
	int status = known_status(rank) >= 0 ? known_status(rank) : rank->zombie_status;

	read_page(rank);
	ranks->has_failure |= status > 0;
	vs_report_totals(page, rank->pid);
	VS_EMIT(process_end, .pid = (uint32_t)rank->pid, .ended_ns = time_of_end(rank),
		.status = status, .signal = page->signal,
		.signal_from = (uint32_t)page->signal_from, .signal_ns = page->signal_ns,
		.signal_state = page->signal_state, .oom_kill = claim_oom_kill(ranks, rank, status),
		.untraced = rank->untraced, .events = vs_count_events(page));
	vs_report_last_calls(page, rank->pid, status);
	remove_name(ranks, rank, "", rank->pid);
	remove_name(ranks, rank, VS_PAGE_GROUP_PREFIX, page->group);
	munmap(page, sizeof(*page));
	rank->page = NULL;
	HASH_DEL(ranks->current, rank);
}

static struct vs_page *map_page(const struct vs_ranks *ranks, const char *name, ino_t *inode)
{
	int fd = openat(dirfd(ranks->pages), name, O_RDWR | O_CLOEXEC);
	void *page = MAP_FAILED;
	struct stat file;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &file) && file.st_size >= (off_t)sizeof(struct vs_page)) {
		page = mmap(NULL, sizeof(struct vs_page), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			    0);
		*inode = file.st_ino;
	}
	close(fd);
	return page == MAP_FAILED ? NULL : page;
}

static void watch_process(const struct vs_ranks *ranks, struct vs_rank *rank)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = rank };
	struct vs_proc_stat stat;

	rank->pidfd = (int)syscall(SYS_pidfd_open, rank->pid, 0);
	if (rank->pidfd >= 0 && epoll_ctl(ranks->epoll, EPOLL_CTL_ADD, rank->pidfd, &event)) {
		close(rank->pidfd);
		rank->pidfd = -1;
	}
	if (vs_read_proc_stat(rank->pid, &stat))
		note_end(rank);
	else
		rank->started = stat.started;
}

/* What was taken for that rank was only the script that started it. */
static void replace_unrecorded(struct vs_ranks *ranks, const struct vs_rank *rank)
{
	for (struct vs_rank *other = ranks->current; other; other = other->hh.next)
		if (other->is_unrecorded && other->rank == rank->rank)
			note_end(other);
}

static void add_rank(struct vs_ranks *ranks, pid_t pid, struct vs_page *page, ino_t inode,
		     uint64_t since_ns)
{
	struct vs_rank *rank = malloc(sizeof(*rank));

	if (!rank) {
		munmap(page, sizeof(*page));
		return;
	}
	*rank = (struct vs_rank){ .pid = pid,
				  .seen_ns = vs_now(),
				  .page = page,
				  .is_unrecorded = since_ns,
				  .inode = inode,
				  .status = -1,
				  .zombie_status = -1 };
	read_page(rank);
	watch_process(ranks, rank);
	replace_unrecorded(ranks, rank);
	DL_APPEND(ranks->all, rank);
	HASH_ADD_INT(ranks->current, pid, rank);
	VS_EMIT(process_seen, .pid = (uint32_t)pid, .rank = page->rank, .ranks = page->ranks,
		.spawned = page->spawned, .since_ns = since_ns);
}

bool vs_add_unrecorded(struct vs_ranks *ranks, pid_t pid, const struct vs_launch *launch,
		       uint64_t since_ns, bool is_confined)
{
	struct vs_page *page = MAP_FAILED;
	const struct vs_rank *known;

	HASH_FIND_INT(ranks->current, &pid, known);
	if (!known)
		page = mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page == MAP_FAILED)
		return false;
	page->rank = launch->rank;
	page->ranks = launch->ranks;
	page->status = -1;
	page->tracing = is_confined ? VS_TRACING_FAILED : VS_TRACING_NOT_YET;
	page->writers = 1;
	page->threads[0].tid = pid;
	add_rank(ranks, pid, page, 0, since_ns);
	return true;
}

static void look_at_page(struct vs_ranks *ranks, const char *name, pid_t pid)
{
	struct vs_rank *rank;
	struct vs_page *page;
	struct stat file;
	ino_t inode;

	HASH_FIND_INT(ranks->current, &pid, rank);
	if (rank && (fstatat(dirfd(ranks->pages), name, &file, 0) || file.st_ino == rank->inode))
		return;
	page = map_page(ranks, name, &inode);
	if (!page)
		return;
	if (rank && !rank->ended_ns) {
		/* The same process, after an exec or at its first call. */
		munmap(rank->page, sizeof(*page));
		rank->page = page;
		rank->inode = inode;
		rank->is_unrecorded = false;
		return;
	}
	if (rank)
		report_end(ranks, rank);
	add_rank(ranks, pid, page, inode, 0);
}

void vs_find_ranks(struct vs_ranks *ranks)
{
	if (!ranks->pages)
		return;
	rewinddir(ranks->pages);
	for (const char *name; (name = vs_next_name(ranks->pages));)
		if (vs_pid_named(name))
			look_at_page(ranks, name, vs_pid_named(name));
}

/* For kernels older than pidfds. The state is only the main thread's. */
static bool is_gone(const struct vs_rank *rank)
{
	struct vs_proc_stat stat;
	int error = vs_read_proc_stat(rank->pid, &stat);

	if (error)
		return error == -ENOENT || error == -ESRCH;
	return (stat.state == 'Z' && stat.threads <= 1) || stat.started != rank->started;
}

void vs_check_ranks(struct vs_ranks *ranks, bool hurry)
{
	struct vs_rank *rank, *next;
	struct epoll_event event;

	/* They come in the order in which they ended. */
	while (epoll_wait(ranks->epoll, &event, 1, 0) == 1)
		note_end(event.data.ptr);
	if (vs_now() - ranks->oom_read_ns >= VS_SECOND)
		follow_oom_kills(ranks);
	HASH_ITER(hh, ranks->current, rank, next) {
		read_page(rank);
		if (!rank->ended_ns && rank->pidfd < 0 && is_gone(rank))
			note_end(rank);
		if (rank->ended_ns && (hurry || known_status(rank) >= 0 ||
				       vs_now() - rank->ended_ns >= STATUS_WAIT_NS))
			report_end(ranks, rank);
	}
}

bool vs_slurm_ends_ranks(const struct vs_ranks *ranks)
{
	for (const struct vs_rank *rank = ranks->current; rank; rank = rank->hh.next) {
		char path[32], name[32] = "";

		if (!rank->page->held)
			continue;
		snprintf(path, sizeof(path), "/proc/%d/comm", rank->page->held_by);
		vs_read_small_file(path, name, sizeof(name));
		if (!strcmp(name, "slurmstepd\n"))
			return true;
	}
	return false;
}

void vs_note_status(struct vs_ranks *ranks, pid_t pid, int status)
{
	struct vs_rank *rank;

	HASH_FIND_INT(ranks->current, &pid, rank);
	if (!rank) {
		vs_find_ranks(ranks);
		HASH_FIND_INT(ranks->current, &pid, rank);
	}
	if (rank) {
		rank->status = status;
		note_end(rank);
	}
}

void vs_close_ranks(struct vs_ranks *ranks)
{
	struct vs_rank *rank, *next;

	HASH_CLEAR(hh, ranks->current);
	DL_FOREACH_SAFE(ranks->all, rank, next) {
		if (rank->page)
			munmap(rank->page, sizeof(*rank->page));
		if (rank->pidfd >= 0)
			close(rank->pidfd);
		free(rank);
	}
	vs_close_folder(ranks->pages);
	close(ranks->epoll);
}
