/*
 * The status page: one small shared file for each rank, named by its pid, through which the rank,
 * its launcher and the recorder speak to each other. It is no part of the trace; the recorder turns
 * what it learns here into events.
 */
#ifndef VS_JOURNAL_PAGE_H
#define VS_JOURNAL_PAGE_H

#include "journal/connection.h"
#include "journal/totals.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

/* A second name of the page, for those who signal the rank's process group. */
#define VS_PAGE_GROUP_PREFIX "g"

/* Beside the folder of pages: a link with the text of the recorder's VS_OWN_PID_NAMESPACE. */
#define VS_PID_NAMESPACE "pids"
#define VS_PID_NAMESPACE_SIZE 32
#define VS_OWN_PID_NAMESPACE "/proc/self/ns/pid"

/* Beside the folder of pages: the pid of a recorder that is no ancestor of the ranks. */
#define VS_DETACHED_RECORDER "detached"

enum vs_tracing { VS_TRACING_NOT_YET, VS_TRACING_ON, VS_TRACING_FAILED };
/* Whether a rank that gets SIGTERM is to wait for a capture before it dies. */
enum vs_hold { VS_HOLD_UNDECIDED, VS_HOLD, VS_LET_GO };

/* So many threads of a process can be recorded at once. */
#define VS_MAX_WRITERS 1024

/* Added to `waiting` in a call that waits for something outside the job, such as a GPU. */
#define VS_WAITS_FOR_OUTSIDER 0x10000

/* Whether a thread does little but poll. Only MPI's polls are timed. */
enum vs_poll_pace { VS_PACE_UNKNOWN, VS_PACE_SPINS, VS_PACE_WORKS };

/* One thread's own cache line. When the thread ends, a later one takes it over as it is. */
struct __attribute__((aligned(64))) vs_thread_status {
	_Atomic int32_t tid;	     /* 0 while it is free */
	volatile uint32_t events;    /* `seq` of its latest event */
	volatile uint32_t progress;  /* changes whenever it completes communication */
	volatile int32_t waiting;    /* above 0 while it is blocked in communication */
	volatile uint64_t polled_ns; /* its latest empty poll */
	volatile uint32_t poll_ns;   /* the time from one poll to the next, of late */
	volatile uint8_t pace;	     /* an enum vs_poll_pace, of its latest run of polls */
	volatile uint8_t listening;  /* it is blocked on events that may rightly never come */
};

#define VS_MAX_ORIGINS 512

/* How a thread began. The line stays when the thread ends. */
struct vs_thread_origin {
	_Atomic int32_t tid;
	uint32_t in_call; /* it, or a thread that it stems from, was created inside MPI or a hook */
	uint64_t routine;
};

/* The first so many of `threads` also note their MPI call. */
#define VS_NOTED_THREADS 64
#define VS_NOTED_WORDS 13
#define VS_NOTED_CONSTANTS 96

/* The MPI call that a thread is in, which the recorder reads if the rank crashes. */
struct __attribute__((aligned(64))) vs_call_note {
	uint16_t function;
	uint8_t is_large; /* the _c form */
	uint8_t raised;	  /* an enum vs_mpi_error, while the error handler runs */
	uint64_t caller;  /* 0 between calls */
	uint64_t frame;
	uint64_t words[VS_NOTED_WORDS];
};

/* Before Linux 5.6, only the rank can look at its sockets. */
struct vs_socket_question {
	_Atomic uint32_t asked; /* raised by the recorder, which then wakes the page's `request` */
	_Atomic uint32_t answered; /* the latest `asked` that the rank served; a futex */
	int32_t fd;
	struct vs_tcp_connection answer;
};

/*
 * Where a site records every job, a launcher is not told the folder of pages. So each rank leaves a
 * link to it: this prefix, the inode of its pid namespace, a dot and its pid.
 */
#define VS_SIGNPOST_FOLDER "/dev/shm"
#define VS_SIGNPOST_PREFIX "verbscope.rank."

struct vs_page {
	/* Written by the rank. */
	int32_t pid, group;
	_Atomic int32_t rank, ranks;
	_Atomic uint32_t tracing;  /* enum vs_tracing */
	_Atomic int32_t error;	   /* the errno for which a ring could not be made, or 0 */
	_Atomic uint32_t unplaced; /* events of threads that found all of `threads` taken */
	_Atomic uint32_t writers;  /* how many of `threads` have been used */
	_Atomic uint32_t answered; /* the latest `request` that it served */
	_Atomic int32_t held;	   /* the thread that waits in the handler of SIGTERM, or 0 */
	int32_t held_by;	   /* the process that sent it */
	/* Over all processes it sums to 0, unless some meet others that are not recorded. */
	_Atomic uint32_t unmet;
	_Atomic uint8_t spawned; /* `rank` and `ranks` are those of a further world */
	uint8_t held_state;	 /* what /proc would have said of it before */

	/* Written by the recorder. */
	_Atomic uint32_t request; /* raised to ask for the rank's state; a futex */
	_Atomic uint32_t hold;	  /* enum vs_hold */

	/* Written by whichever process of the job signals or reaps the rank. */
	_Atomic int32_t signal;
	int32_t signal_from;
	uint64_t signal_ns;
	uint8_t signal_state;
	_Atomic int32_t status; /* its wait status, or -1 */
	_Atomic uint64_t reaped_ns;

	struct vs_socket_question socket;

	uint64_t constants[VS_NOTED_CONSTANTS]; /* what MPI's names stand for in this rank */
	struct vs_call_note calls[VS_NOTED_THREADS];
	struct vs_thread_origin origins[VS_MAX_ORIGINS];
	struct vs_thread_status threads[VS_MAX_WRITERS];
	struct vs_totals totals[VS_TOTALS_SETS];
};

/* The job can write anything here. */
static inline uint32_t vs_count_writers(const struct vs_page *page)
{
	uint32_t writers = page->writers;

	return writers < VS_MAX_WRITERS ? writers : VS_MAX_WRITERS;
}

static inline void vs_clear_threads(struct vs_page *page)
{
	memset(page->threads, 0, vs_count_writers(page) * sizeof(*page->threads));
	memset(page->calls, 0, sizeof(page->calls));
	memset(page->totals, 0, sizeof(page->totals));
	page->writers = page->unplaced = 0;
}

/* All that the process has emitted. */
static inline uint32_t vs_count_events(const struct vs_page *page)
{
	uint32_t events = page->unplaced;

	for (uint32_t i = 0; i < vs_count_writers(page); i++)
		events += page->threads[i].events;
	return events;
}

#endif
