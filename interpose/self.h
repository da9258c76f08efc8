/* What the preload keeps for the calling thread. */
#ifndef VS_INTERPOSE_SELF_H
#define VS_INTERPOSE_SELF_H

#include "base/linkage.h"
#include "journal/writer.h"

struct vs_thread {
	uint32_t tid;
	uint32_t call; /* as in struct vs_head */
	/* Never NULL. Stand-ins serve until the thread first emits. */
	struct vs_writer *writer;
	struct vs_thread_status *status;
	struct vs_totals *totals;
	uint32_t tick; /* the journal's, when it last looked at the clock in a poll */
	bool busy, shares_totals;
	int saved_errno; /* errno as it was at vs_enter() */
	int *errno_at;	 /* this thread's, which the C library would find by a call each time */
	/* Emits the opening event of an MPI poll, which is held back until something happens. */
	void (*announce)(void);
};

extern VS_THREAD_LOCAL struct vs_thread vs_self;

#endif
