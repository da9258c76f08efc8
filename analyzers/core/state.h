/* The job at the end of its trace: how each rank ended, what it waited for, and on whom. */
#ifndef VS_ANALYZERS_CORE_STATE_H
#define VS_ANALYZERS_CORE_STATE_H

#include "replay/model/layer.h"

/* An act may be recorded this much later, so events that are closer have no order. */
#define VS_JITTER (50 * (int64_t)VS_MS)

enum vs_rank_status {
	VS_ALIVE,    /* when the trace ended, or the recorder ended the job */
	VS_FINISHED, /* in good order */
	VS_DIED,     /* of its own accord, or singled out */
	VS_KILLED,   /* along with the rest of the job */
};

struct vs_rank {
	struct vs_process *process;
	enum vs_rank_status status;
	int64_t until; /* the moment at which it is judged */
	int64_t gone;  /* it died or its host was lost, perhaps as early as this; or VS_NEVER */
	struct vs_mark last; /* its last words, or else `until` */
	struct vs_waits waits;
	struct {
		const struct vs_need *at;
		size_t len;
	} needs;
	int64_t idle_since; /* it has waited and completed nothing since; or VS_NEVER */
	bool stuck;	    /* that has lasted long enough to mean something */
	bool gave_up;	    /* it died of waiting: by its own time limit, or on bad news */
	bool unseen;	    /* its last events are missing, so its state is not known */
	bool done;	    /* it has begun to finalize its runtime */
	/* One that uses the runtime and is not in it, and so might yet do anything; or NULL. */
	const struct vs_thread *free_thread;
	const struct vs_process *waiter; /* another, stuck in a call that needs it; or NULL */
	bool blocked; /* nothing that the other ranks can still do would release it */
	const struct vs_processes *cycle; /* that it is in, or NULL */
	struct vs_processes peers;	  /* that the program itself connected it to */

	/* That it goes no further; that it died, was killed or lost; and that it is `done`. */
	struct vs_node *node, *end, *finalize;
};

/* Processes that are connected to each other, directly or not. */
struct vs_group {
	/* The last moment at which all who waited still did: before one gave up, or the end. */
	int64_t deadline;
	bool gave_up;
	bool has_losses; /* of some rank's events */
};

struct vs_state {
	struct vs_job *job;
	int users;
	VS_ARRAY(struct vs_rank) ranks; /* in their order */
	struct vs_rank **by_process;
	int64_t patience;    /* after which a wait counts as stuck, and a failure as survived */
	int64_t first_death; /* or VS_NEVER */
	bool is_troubled;    /* some rank is stuck or has died */
	bool has_errors;     /* a device has reported one */
	bool has_losses;     /* of some rank's events */
	bool all_finalized;

	struct vs_needs needs;
	struct vs_map needs_by_object;
	size_t *held_suppliers; /* how many of each set cannot go on */
	size_t *done_suppliers; /* how many of each set are `done` */
	size_t *component_of;	/* each rank, and then each set */
	/* Ranks that wait for each other, and would whatever the rest did. */
	VS_ARRAY(struct vs_processes *) cycles;
	struct vs_group *groups;
	size_t *group_of;    /* by process */
	struct vs_map memos; /* by object, what a layer's analyzers work out about it */
};

/* The job's `state`, which is made for its first user and freed with its last. */
struct vs_state *vs_state_new(struct vs_job *job);
void vs_state_free(struct vs_state *state);

/* By --hang-timeout or --stall-timeout. */
bool vs_was_ended_for_waiting(const struct vs_job *job);

/* NULL for NULL, and for a process that is no rank. */
struct vs_rank *vs_rank_of(const struct vs_process *process);
const struct vs_group *vs_group_of(const struct vs_process *process);
/* NULL if nobody waits for this operation. */
#define vs_need_for(state, object) \
	((const struct vs_need *)vs_map_get(&(state)->needs_by_object, VS_KEY((uintptr_t)(object))))

/* Whether it is certain never to start another operation, short of having died. */
bool vs_cannot_go_on(const struct vs_process *process);
bool vs_has_died(const struct vs_process *process);
/* Whether it has a thread that waits for nothing. */
#define vs_is_free(rank) ((rank)->free_thread || !(rank)->waits.all.len)
/* Its first wait in a call of its runtime, or NULL. */
const struct vs_wait *vs_runtime_wait(const struct vs_rank *rank);
/* Whether nothing that the other ranks can still do would meet it. */
bool vs_is_hopeless(const struct vs_need *need);
/* Whether it is hopeless for want of a rank of its own cycle. */
bool vs_is_in_cycle(const struct vs_need *need);
/* It is stuck, or gave up waiting. False for NULL. */
bool vs_is_held(const struct vs_process *process);
/* Whether what began there went on for too long to be a passing state. */
bool vs_has_lasted_on(const struct vs_process *process, int64_t since);
#define vs_has_lasted(mark) vs_has_lasted_on((mark)->process, (mark)->time)
/* Whether the process was still completing communication long after `time`. */
bool vs_has_survived(const struct vs_process *process, int64_t time);
/* The signal that ended it, or 0. */
int vs_fatal_signal(const struct vs_process *process);

/* The steps of vs_state_new(). */
void vs_find_ends(struct vs_state *state);
void vs_find_cycles(struct vs_state *state);

#endif
