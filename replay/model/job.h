/*
 * The model: what the job's processes had done and were doing, rebuilt event by event.
 * The job owns everything here. Processes live as long as it does; MPI operations and work
 * requests only while they are in flight.
 */
#ifndef VS_REPLAY_MODEL_JOB_H
#define VS_REPLAY_MODEL_JOB_H

#include "base/text.h"
#include "replay/ctf/event.h"
#include "tracepoints/mpi_calls.h"

#define VS_NEVER INT64_MAX

/* Of verbs objects and communicators, in one process. */
#define VS_MAX_OBJECTS (1 << 24)

struct vs_collective;
struct vs_host;

/* Who did something, when and where. `process` is NULL if it has not happened. */
struct vs_mark {
	struct vs_process *process;
	int64_t time;
	uint32_t seq, site;
	/* The MPI call that it happened in, or that it is. */
	bool in_mpi;
	uint16_t function;
	uint32_t call_site;
	uint32_t coll_seq; /* or 0 */
};

struct vs_call {
	struct vs_mark at;
	VS_ARRAY(struct vs_op *) ops; /* that it starts or waits for */
	bool hidden;		      /* it also waits for something that the model does not know */
	uint8_t list;		      /* or 0; see mpi_wait_lists.h */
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
	struct vs_call call;   /* in progress */
	struct vs_call polled; /* all that the present run of empty MPI polls looks for */
	struct vs_polling polling;
	struct vs_waited_lists *lists; /* or NULL */
	struct vs_mark last_call;      /* the latest that returned */
	int64_t returned;

	struct vs_mark blocked; /* in a call of verbs or of the connection manager */
	const char *blocked_in;
	uint32_t blocked_on;   /* the call's object */
	bool fetching;	       /* rdma_get_cm_event has just returned */
	uint64_t work;	       /* posts and set-up calls of verbs that succeeded */
	struct vs_mark latest; /* its latest event */

	/* As of the latest capture, unless the thread has made a call since. */
	struct vs_mark captured; /* its site is the thread's stack */
	char state;
	bool on_futex;
};

/* How a process ended, from three witnesses: itself, whoever signalled it, and the recorder. */
struct vs_end {
	struct vs_mark said;
	struct vs_ev_process_exit words;

	int signal;
	uint32_t signal_from;
	int64_t signal_time;
	char signal_state;

	int64_t time; /* VS_NEVER if it was not seen to end */
	int status;   /* a wait status, or -1 */
	bool oom_kill;
};

struct vs_process {
	struct vs_job *job;
	size_t number;	      /* its place in the job's `processes` */
	struct vs_host *part; /* its recorder's; NULL in a job that no trace was read for */
	bool is_recorder;
	bool is_silent;	 /* only the recorder knows of it */
	bool is_rank;	 /* as against a rank's helper, or an image that exec replaced */
	bool is_missing; /* it emitted events, and none is in the trace */
	bool untraced, forked, uses_mpi;
	int rank; /* -1 if it has none; helpers have their rank's */
	int launch_rank, launch_size;
	char *host, *program, *job_name;
	uint32_t pid, parent, launcher;
	uint64_t started, memlock;

	struct vs_mark latest; /* its latest event */
	int64_t progress;      /* when it last completed communication */
	int64_t heard;	       /* when another process last received a message of its */
	uint64_t lost, wrapped;
	int64_t intact_since; /* the end of its latest gap; VS_NEVER if its last events are lost */
	struct vs_end ending;

	struct vs_map threads;
	struct vs_map links; /* of the bundled MPI */
	struct vs_code *code;
	struct vs_mpi_process *mpi;
	struct vs_verbs_process *verbs;
};

/* What the model tells those who watch it being built. Any of them may be NULL. */
struct vs_observer {
	void *data;
	void (*op_done)(void *data, struct vs_op *op, const struct vs_mark *in);
	void (*matched)(void *data, const struct vs_op *send, const struct vs_op *receive);
	/* All members have entered it; or else the trace has ended. */
	void (*collective)(void *data, struct vs_collective *collective);
	/* `error` is an enum vs_mpi_error. */
	void (*call_returned)(void *data, const struct vs_thread *thread, int error);
};

/* What the latest event turned out to belong to. */
struct vs_joined {
	struct vs_mark at;
	struct vs_op *op;
	uint32_t probe;	     /* the `seq` of the matched probe whose message a receive takes */
	struct vs_mark post; /* of a completion */
	struct vs_mark send; /* that a receive took */
	uint32_t qp;
	bool is_restated;
};

struct vs_job {
	VS_ARRAY(struct vs_process *) processes; /* the trace's sources first, in their order */
	VS_ARRAY(struct vs_host *) hosts;
	struct vs_map hosts_heard_of; /* their names */
	VS_ARRAY(struct vs_observer) observers;
	struct vs_joined joined;

	const char *refusal; /* a limit that the trace goes past, or NULL */
	uint64_t events, lost, wrapped;
	int64_t now;	  /* of the latest event; after vs_job_finish(), the moment to judge */
	int64_t progress; /* when any rank last completed communication */
	int64_t captured; /* when the latest capture began, or -1 */
	int64_t ended_from_outside; /* or VS_NEVER */
	enum vs_trigger trigger;
	int trigger_signal;
	int recorders_running;
	bool live;
	bool ignore_aftermath; /* ranks stay as they were when the job was ended from outside */

	struct vs_map by_pid;
	struct vs_symbols *symbols;
	struct vs_mpi_job *mpi;
	struct vs_verbs_job *verbs;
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

#define VS_NOTIFY(job, what, ...) \
	VS_EACH(observer, (job)->observers) \
	observer->what ? observer->what(observer->data, __VA_ARGS__) : (void)0

/* Whether some of its events are not in the trace, by loss or on purpose. */
static inline bool vs_has_gaps(const struct vs_process *process)
{
	return process->lost || process->wrapped || process->intact_since == VS_NEVER;
}

struct vs_thread *vs_thread_of(struct vs_process *process, uint32_t tid);

/* Notes a report of a run of polls. */
void vs_polling_report(struct vs_polling *polling, const struct vs_job *job, uint64_t count);
/* Whether the run was still going on at `time`. */
bool vs_polling_at(const struct vs_polling *polling, int64_t time);

#endif
