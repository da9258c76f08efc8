/* The job at the end of its trace: how each rank ended, what it waited for, and on whom. */
#ifndef VS_ANALYZERS_CORE_STATE_H
#define VS_ANALYZERS_CORE_STATE_H

#include "replay/model/names.h"
#include "replay/model/waits.h"

/* From the first step of a clean-up to the exit. */
#define VS_LEAVING ((int64_t)VS_SECOND)

enum vs_rank_status {
	VS_ALIVE,    /* when the trace ended, or the recorder ended the job */
	VS_FINISHED, /* in good order */
	VS_DIED,     /* of its own accord, or singled out */
	VS_KILLED,   /* along with the rest of the job */
};

/* One thing that a wait lacks, and the ranks that can supply it. */
struct vs_need {
	const struct vs_wait *wait;
	struct vs_op *op; /* NULL in MPI_Init and MPI_Finalize */
	struct vs_processes from;
	bool any;   /* one of them would do */
	bool loose; /* it may be met without another call of theirs */
};

struct vs_rank {
	struct vs_process *process;
	enum vs_rank_status status;
	int64_t until; /* the moment at which it is judged */
	struct vs_waits waits;
	int64_t idle_since; /* it has waited and completed nothing since; or VS_NEVER */
	bool stuck;	    /* that has lasted long enough to mean something */
	bool gave_up;	    /* it died of waiting: by its own time limit, or on bad news */
	bool unseen;	    /* its last events are missing, so its state is not known */
	bool done;	    /* it has entered MPI_Finalize */
	/* A thread that uses MPI and is not in it, and so might yet do anything; or NULL. */
	const struct vs_thread *free_thread;
	VS_ARRAY(struct vs_need) needs;
	bool blocked; /* nothing that the other ranks can still do would release it */
};

struct vs_state {
	const struct vs_job *job;
	VS_ARRAY(struct vs_rank) ranks; /* by rank */
	struct vs_rank **by_process;
	int64_t patience;    /* after which a wait counts as stuck */
	int64_t first_death; /* or VS_NEVER */
	int64_t first_error; /* of verbs, on any rank; or VS_NEVER */
	/*
	 * The last moment at which all who waited still did: before the
	 * first gave up, or the end.
	 */
	int64_t deadline;
	bool someone_gave_up;
	bool all_finalized;
	struct vs_transfer *transfers; /* one for each of the job's connections */
	/*
	 * Ranks that wait for each other, or one that waits for finalized
	 * ranks, and for no others.
	 */
	VS_ARRAY(struct vs_processes) cycles;
	VS_ARRAY(struct vs_op *) unmatched; /* sends and receives, oldest first */
};

struct vs_state *vs_state_new(const struct vs_job *job);
void vs_state_free(struct vs_state *state);

/* By --hang-timeout or --stall-timeout. */
bool vs_was_ended_for_waiting(const struct vs_job *job);

/* NULL for NULL, and for a process that is no rank. */
struct vs_rank *vs_rank_of(const struct vs_state *state, const struct vs_process *process);
/* Whether it is certain never to start another operation, short of having died. */
bool vs_cannot_go_on(const struct vs_rank *rank);
/* Whether nothing that the other ranks can still do would meet it. */
bool vs_is_hopeless(const struct vs_state *state, const struct vs_need *need);
/* Whether the trace leaves room for a stuck rank to move after all. */
bool vs_might_move(const struct vs_rank *rank);
/* Whether some rank is stuck or has died. */
bool vs_is_troubled(const struct vs_state *state);
/* It is stuck, or gave up waiting. False for NULL. */
bool vs_is_held(const struct vs_rank *rank);
/* Whether what began at `since` went on for too long to be a passing state. */
bool vs_has_lasted(const struct vs_state *state, int64_t since);
/* When the last of the cycle's ranks became stuck. */
int64_t vs_cycle_time(const struct vs_state *state, const struct vs_processes *cycle);
/* The signal that ended it, or 0. */
int vs_fatal_signal(const struct vs_process *process);

/* The steps of vs_state_new(). */
void vs_find_ends(struct vs_state *state);
void vs_list_needs(const struct vs_state *state, struct vs_rank *rank);
void vs_find_cycles(struct vs_state *state);
void vs_find_harms(struct vs_state *state);

#endif
