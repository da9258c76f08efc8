/*
 * The model: what the job's processes had done and were doing, rebuilt event by event. This is the
 * part that all layers share; layer.h says how each adds its own. The job owns everything, and its
 * processes and threads live as long as it does.
 */
#ifndef VS_REPLAY_MODEL_JOB_H
#define VS_REPLAY_MODEL_JOB_H

#include "base/text.h"
#include "replay/ctf/event.h"
#include "replay/symbols/sites.h"

#define VS_NEVER INT64_MAX

/* Of all layers together, in one process. */
#define VS_MAX_OBJECTS (1 << 24)
#define VS_MAX_LAYERS 8

struct vs_host;
struct vs_layer;

/* Who did something, when and where. `process` is NULL if it has not happened. */
struct vs_mark {
	struct vs_process *process;
	int64_t time;
	uint32_t seq, site;
	/* The call of the process's runtime that it happened in, or that it is. */
	bool in_call;
	bool is_nested; /* there was such a call, though its opening may be lost */
	uint16_t function;
	uint32_t call_site;
	uint32_t turn; /* its number among the collective calls of its group, or 0 */
};

/* A run of polls that found nothing. */
struct vs_polling {
	struct vs_mark at; /* the first */
	int64_t reported;  /* the latest sign of it that no capture asked for */
	uint64_t count;	   /* by then */
};

struct vs_thread {
	uint32_t tid;
	uint32_t writer;       /* that its calls come through */
	struct vs_mark latest; /* its latest event */
	uint64_t work;	       /* posts and set-up calls that succeeded */

	/* Calls of the runtime. */
	const struct vs_mark *call; /* for vs_present_call() */
	struct vs_mark last_call;   /* the latest that returned */
	int64_t returned;
	bool last_failed;

	/* In another call that blocks. Its next event ends that. */
	struct vs_mark blocked;
	const struct vs_layer *blocked_layer;
	const char *blocked_in;
	uint32_t blocked_on; /* the call's object */

	void *layers[VS_MAX_LAYERS];

	/* As of the latest capture, unless the thread has made a call since. */
	struct vs_mark captured; /* its site is the thread's stack */
	char state;
	bool on_futex;
	enum vs_thread_lock lock; /* that it waits for */
	uint32_t holder;	  /* the thread that has it, or 0 */
	char *sleeps_in;	  /* the kernel's function, where it has no stack; or NULL */
};

/* How a process ended, from three witnesses: itself, whoever signalled it, and the recorder. */
struct vs_end {
	struct vs_mark said;
	struct vs_ev_process_exit words;
	const char *error;     /* over which its runtime ended it, or NULL */
	bool is_asked_for;     /* the program told its runtime to end the job */
	struct vs_mark raised; /* its latest uncaught exception */
	char *exception;

	int signal;
	uint32_t signal_from;
	int64_t signal_time;
	char signal_state;

	int64_t time; /* VS_NEVER if it was not seen to end */
	int status;   /* a wait status, or -1 */
	bool oom_kill;
};

/*
 * The library that makes a process a rank, if it has one. It is initialized and finalized, its
 * calls say whom they wait for, and what other layers do inside them is its own business.
 */
struct vs_runtime {
	const struct vs_layer *layer; /* or NULL */
	struct vs_mark init, finalize;
	bool finalized;
	bool can_restart; /* it may be initialized again */
	bool may_exit;	  /* though it is not finalized, what is left open is a mere leak */
	bool threaded;	  /* several threads may be in it at once */
};

struct vs_process {
	struct vs_job *job;
	size_t number;	      /* its place in the job's `processes` */
	struct vs_host *part; /* its recorder's; NULL in a job that no trace was read for */
	bool is_recorder;
	bool is_silent;	 /* only the recorder knows of it */
	bool is_rank;	 /* as against a rank's helper, or an image that exec replaced */
	bool is_missing; /* it emitted events, and none is in the trace */
	bool untraced, forked;
	int rank;		      /* -1 if it has none; helpers have their rank's */
	char name[24];		      /* "rank 3", "pid 77" or "recorder" */
	struct vs_process *same_rank; /* for VS_EACH_NUMBERED_RANK() */
	int launch_rank, launch_size;
	bool is_spawned; /* by another process of the job */
	int first_rank;	 /* the `rank` of its launch's rank 0 */
	char *host, *program, *job_name;
	uint32_t pid, parent, launcher;
	uint64_t started, memlock;

	struct vs_mark latest; /* its latest event */
	int64_t progress;      /* when it last completed communication */
	int64_t heard;	       /* when another process last received a message of its */
	uint64_t lost, wrapped;
	int64_t intact_since; /* the end of its latest gap; VS_NEVER if its last events are lost */
	struct vs_end ending;

	struct vs_mark first_error; /* that a device reported to it */
	int64_t leaving; /* when it began to take its connections down, if nothing else followed; or
			    0 */

	struct vs_runtime runtime;
	struct vs_map threads;
	struct vs_map absences; /* for vs_longest_absence() */
	struct vs_code *code;
	struct vs_samples *samples; /* or NULL */
	void *layers[VS_MAX_LAYERS];
};

/* What the latest event turned out to belong to. */
struct vs_joined {
	struct vs_mark at;
	const void *item;    /* its layer's own, or NULL */
	uint32_t object;     /* the trace's number of what it is about, or 0 */
	struct vs_mark post; /* of a completion */
	struct vs_mark send; /* that a receive took */
	bool is_restated;
};

struct vs_job {
	VS_ARRAY(struct vs_process *) processes; /* the trace's sources first, in their order */
	VS_ARRAY(struct vs_host *) hosts;
	struct vs_map hosts_heard_of; /* their names */
	struct vs_order *order;	      /* is told of causes and effects across hosts; or NULL */
	struct vs_joined joined;

	int next_rank; /* above all numbers that are taken */
	VS_ARRAY(struct vs_spawn *) spawns;

	const char *refusal; /* a limit that the trace goes past, or NULL */
	uint64_t events, lost, wrapped;
	uint64_t changes;     /* what is worked out about the model holds until this rises */
	int64_t now;	      /* of the latest event; after vs_job_finish(), the moment to judge */
	int64_t progress;     /* when any rank last completed communication */
	int64_t longest_call; /* of a runtime that returned, but for those that initialize it */
	int64_t captured;     /* when the latest capture began, or -1 */
	int64_t ended_from_outside; /* or VS_NEVER */
	enum vs_trigger trigger;
	int trigger_signal;
	int recorders_running;
	bool live;
	/* All zero unless the trace is of `attach`. It has all ranks with `hosts_needed`, if not 0.
	 */
	struct {
		uint32_t hosts, hosts_needed;
		int ranks, found;
	} attached;
	bool ignore_aftermath; /* ranks stay as they were when the job was ended from outside */

	struct vs_map by_pid, by_rank, hosts_by_name;
	struct vs_symbols *symbols;
	struct vs_state *state; /* what the analyzers make of its end; or NULL */
	void *layers[VS_MAX_LAYERS];
	struct {
		const struct vs_layer *layer; /* NULL for the events of a process's life */
		bool is_report;
	} events_of[VS_EVENT_IDS + 1];
};

struct vs_job *vs_job_new(void);
void vs_job_free(struct vs_job *job);

/* Show each source's first event, in the order of their numbers; then call vs_job_begin(). */
void vs_job_add_source(struct vs_job *job, const struct vs_event *first);
void vs_job_begin(struct vs_job *job);
/* Whether the event only restates what the model has. Applying it then only keeps the count. */
bool vs_is_repeat(const struct vs_job *job, const struct vs_event *event);
void vs_job_apply(struct vs_job *job, const struct vs_event *event);
/* Settles what was still open. `live_until` is as vs_live_until() gives it. */
void vs_job_finish(struct vs_job *job, int64_t live_until);

/* Whether it has happened, and before that time. */
static inline bool vs_is_before(const struct vs_mark *mark, int64_t time)
{
	return mark->process && mark->time < time;
}

static inline bool vs_is_same_call(const struct vs_mark *mark, const struct vs_mark *call)
{
	return mark->process && mark->seq == call->seq;
}

/* Whether some of its events are not in the trace, by loss or on purpose. */
static inline bool vs_has_gaps(const struct vs_process *process)
{
	return process->lost || process->wrapped || process->intact_since == VS_NEVER;
}

static inline bool vs_attach_missed_ranks(const struct vs_job *job)
{
	return job->attached.found < job->attached.ranks &&
	       (!job->attached.hosts_needed || job->attached.hosts < job->attached.hosts_needed);
}

/* A field in `_ns`, as a time of the trace. */
static inline int64_t vs_field_time(const struct vs_event *event, uint64_t ns)
{
	return (int64_t)(ns & VS_TIME_MASK) + event->clock_shift;
}

struct vs_thread *vs_thread_of(struct vs_process *process, uint32_t tid);

/* The call of the runtime that it is in, or NULL. */
static inline const struct vs_mark *vs_present_call(const struct vs_thread *thread)
{
	return thread->call && thread->call->process ? thread->call : NULL;
}

/* The present call returns. */
void vs_end_call(struct vs_thread *thread, int64_t time, bool failed);
/* How long it has stayed out of its runtime after a call at that place; 0 if never for long. */
int64_t vs_longest_absence(const struct vs_mark *call);
void vs_block(struct vs_thread *thread, const char *call, uint32_t object,
	      const struct vs_event *event);

/* The user's own line behind a mark: that of its own stack, or else of the call that it is in. */
struct vs_site vs_site_of(const struct vs_mark *mark);

/* Notes a report of a run of polls. */
void vs_polling_report(struct vs_polling *polling, const struct vs_job *job, uint64_t count);
/* The same for a report that says since when the run has lasted. The first begins it. */
void vs_continue_polling(struct vs_polling *polling, const struct vs_mark *at,
			 const struct vs_event *event, uint64_t since_ns, uint64_t count);
/* Whether the run was still going on at `time`. */
bool vs_polling_at(const struct vs_polling *polling, int64_t time);

#endif
