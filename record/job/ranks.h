/*
 * The ranks, as the recorder knows them from their status pages. Emits `process_seen` when a page
 * appears, and `process_end` when its process has gone.
 */
#ifndef VS_RECORD_JOB_RANKS_H
#define VS_RECORD_JOB_RANKS_H

#include "base/environment.h"
#include "journal/page.h"

#include <dirent.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>
#include <uthash.h>

struct vs_rank {
	pid_t pid;
	int rank, ranks;	    /* the page's, or -1; kept when the page has gone */
	bool untraced;		    /* likewise */
	int error;		    /* likewise */
	uint32_t unmet;		    /* likewise */
	uint64_t seen_ns, ended_ns; /* `ended_ns` is 0 while it lives */
	struct vs_page *page;	    /* NULL once its end is in the trace */
	bool is_unrecorded;	    /* its page is the recorder's own; see unrecorded.h */
	int pidfd;		    /* or -1 */
	struct vs_rank *prev, *next;

	/* The hang watchdog's. */
	uint32_t progress;
	uint64_t waiting_since, waiting_until;
	uint64_t sleeps, bytes_moved; /* sums over its blocked threads at the last survey, or 0 */

	uint64_t still_since; /* for unrecorded.c */

	/* Private. */
	ino_t inode;
	uint64_t started;
	int status, zombie_status; /* or -1 */
	UT_hash_handle hh;
};

struct vs_ranks {
	struct vs_rank *all;	 /* a list, in the order of their appearance */
	struct vs_rank *current; /* those that have a `page`, by pid */
	int epoll;		 /* readable when a rank has ended */
	bool killing;		 /* SIGKILL may now come from the recorder */
	bool has_failure;	 /* one has ended with a status other than 0 */
	const char *run;
	char folder[PATH_MAX]; /* of the pages */

	/* Private. */
	DIR *pages;
	uint64_t oom_kills, oom_unclaimed, oom_ns, oom_read_ns;
};

/* Its rank, or minus its pid if it has none. */
static inline int vs_label_of(const struct vs_rank *rank)
{
	return rank->rank >= 0 ? rank->rank : -rank->pid;
}

/* `pages` may be NULL, for a job that runs untraced. New pages raise SIGIO. */
void vs_open_ranks(struct vs_ranks *ranks, const char *pages, const char *run);
/* One of them is held by a SIGTERM from Slurm, which sends that to all of a step at once. */
bool vs_slurm_ends_ranks(const struct vs_ranks *ranks);

void vs_close_ranks(struct vs_ranks *ranks);

/* Looks for new ranks. */
void vs_find_ranks(struct vs_ranks *ranks);

/*
 * A process without a page, which has run since then. False if it is a rank already. One that
 * `is_confined` by a container cannot make a page, whatever it calls, and so counts as untraced.
 */
bool vs_add_unrecorded(struct vs_ranks *ranks, pid_t pid, const struct vs_launch *launch,
		       uint64_t since_ns, bool is_confined);

/* Looks for ranks that ended. Each is reported once its status is known, or now if `hurry`. */
void vs_check_ranks(struct vs_ranks *ranks, bool hurry);

/* The recorder itself has reaped this process, which need not be a rank. */
void vs_note_status(struct vs_ranks *ranks, pid_t pid, int status);

#endif
