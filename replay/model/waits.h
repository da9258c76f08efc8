/* What a process was waiting for at one moment, as far as the model has been built. */
#ifndef VS_REPLAY_MODEL_WAITS_H
#define VS_REPLAY_MODEL_WAITS_H

#include "replay/model/job.h"

struct vs_wait {
	struct vs_mark at;
	const struct vs_thread *thread; /* NULL for the polling of a CQ */
	const struct vs_call *call;	/* NULL outside MPI */
	const struct vs_cq *cq;		/* that it polls, or NULL */
	bool for_cq_event;
	uint32_t channel; /* of that event; 0 if it may be any */
	const char *name;
	bool polls;
	bool any; /* one of the call's operations would be enough */
};

struct vs_waits {
	VS_ARRAY(struct vs_wait) all;
};

/* Oldest first. Under MPI, waits in verbs are the library's business and are left out. */
void vs_find_waits(struct vs_waits *waits, const struct vs_process *process, int64_t time);

/* The thread that returned from MPI last, or else the first thread; NULL if none is known. */
const struct vs_thread *vs_main_thread(const struct vs_process *process);

/* "in MPI_Recv for a message from rank 1 with tag 7", "polling MPI_Test for ...". */
const char *vs_wait_text(struct vs_pool *pool, const struct vs_wait *wait);
/* The wait's mark, with the whole stack where a capture saw the thread inside that call. */
struct vs_mark vs_wait_mark(const struct vs_wait *wait);

#endif
