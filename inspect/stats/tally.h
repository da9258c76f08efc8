/*
 * A job's figures, counted while its model is built. Memory follows the job's queues and pairs of
 * ranks, not the length of its run. The tally points into the job, and must not outlive it.
 */
#ifndef VS_INSPECT_STATS_TALLY_H
#define VS_INSPECT_STATS_TALLY_H

#include "inspect/stats/histogram.h"
#include "inspect/timeline/locks.h"
#include "inspect/timeline/selection.h"
#include "replay/layers/messaging/messaging.h"
#include "replay/layers/mpi/mpi.h"
#include "replay/layers/verbs/verbs.h"

#define VS_OPCODES 256

/* Sums stop at INT64_MAX, whatever a trace holds. */
struct vs_volume {
	int64_t count, bytes;
};

/* `calls` and `bytes` are summed for the figures, from the lines or the totals. */
struct vs_call_tally {
	int64_t calls, unfinished, bytes, ns, longest;
};

/* One process's calls of one function from one place. */
struct vs_line_tally {
	struct vs_mark at;
	int64_t calls, bytes, ns;
};

/* The time that one process spent outside MPI, after a call at one place and before another. */
struct vs_between_tally {
	struct vs_mark after, before; /* `before` has no process if no call followed */
	int64_t times, ns;
};

struct vs_thread_tally {
	struct vs_mark last_call; /* that returned, with no gap since */
	int64_t returned;
	int64_t polls_since; /* when its run of empty polls began, or 0 */
	int64_t away_ns;     /* of that run, as it last reported */
	struct vs_map pauses;
};

struct vs_function_total {
	unsigned function;
	int64_t calls, bytes;
};

/* What a process has counted itself, over its whole run. */
struct vs_process_totals {
	struct vs_volume sent, received, sends;
	int64_t collectives, receives;
	VS_ARRAY(struct vs_function_total) functions;
};

/* The communicators that one process made at one place, or a predefined one. */
struct vs_comm_tally {
	const char *builtin;
	struct vs_mark made;
	struct vs_volume messages;
	int64_t collectives;
};

struct vs_io_tally {
	int64_t calls;
	struct vs_volume reads, writes;
	int64_t read_ns, write_ns, other_ns;
};

/* Likewise for windows, or for files. Times are added up over their members. */
struct vs_site_tally {
	enum vs_comm_type type;
	struct vs_mark at;
	int64_t made;
	struct vs_volume puts, gets, atomics;
	int64_t fences, fence_ns, locks, lock_ns, held_ns, flush_ns, group_ns;
	struct vs_io_tally collective, independent;
};

enum vs_queue_kind { VS_SEND_QUEUE, VS_RECEIVE_QUEUE, VS_SHARED_QUEUE, VS_COMPLETION_QUEUE };

struct vs_queue_tally {
	const struct vs_process *process;
	enum vs_queue_kind kind;
	uint32_t object, qpn; /* the trace's number of its QP, SRQ or CQ; and a QP's own */
	int64_t capacity, high_water, posts, refused;
	uint64_t missing;	    /* the process's missing events when the depth was last sure */
	struct vs_carried *carried; /* by the connection that it last sent on; or NULL */
	void *history;		    /* for whoever has set the tally's `on_depth` */
};

struct vs_pair_tally {
	const struct vs_process *from, *to;
	struct vs_volume mpi, one_sided, verbs;
	struct vs_volume library; /* operations of UCP and libfabric */
};

/* One process's operations of UCP or of libfabric. */
struct vs_library_tally {
	const struct vs_messaging_library *library;
	const struct vs_process *process;
	struct vs_volume sends, received, one_sided;
	int64_t refused, errors, empty_polls;
	bool counts_polls; /* it has an endpoint that is not an MPI library's */
};

struct vs_traffic {
	struct vs_volume sent, fetched;
	int64_t eager, rendezvous, refused, errors;
	int64_t addressed, arrivals; /* messages that were sent here, and that came */
};

/* What one process put through a UCT transport or a provider of libfabric, or to one peer. */
struct vs_transport_tally {
	const struct vs_messaging_library *library;
	const struct vs_process *process, *peer;
	const char *transport, *device; /* like `peer`, NULL where they are not known */
	struct vs_traffic traffic;
};

/* For a `call`: from a send's post to its arrival. */
#define VS_DELIVERY "delivery"

struct vs_operation_tally {
	const struct vs_messaging_library *library;
	const char *call;
	struct vs_volume posts;
	struct vs_histogram times;
};

/* It takes the place of an earlier one with the same `slot`. */
struct vs_recent_range {
	uint64_t addr, length;
	unsigned slot;
};

struct vs_registration_tally {
	struct vs_volume made;
	int64_t released, failed, most_pinned;
	int64_t repeated; /* the same range had been registered shortly before */
	struct vs_mark repeat;
	VS_ARRAY(struct vs_recent_range) recent;
};

/* A process waited from `from` to `to`, and in the end for `culprit`. */
struct vs_delay {
	int64_t from, to;
	const struct vs_process *culprit;
};
#define VS_DELAYS_KEPT 8

/* A thread was blocked in a call, or spun in a loop of polls. */
struct vs_waiting {
	int64_t from, to;
	int64_t away_ns;      /* for so long in between it did something else */
	int64_t polled_until; /* the end of that loop, or 0 for a call */
};

/* A probe has found a message, whose send is known only once that is received. */
struct vs_probe_wait {
	struct vs_waiting waiting;
	int64_t found;
	uint64_t comm; /* 0 if there is none */
	int peer, tag;
};

struct vs_process_tally {
	int64_t events, mpi_calls, mpi_ns, collectives;
	struct vs_volume sent, received; /* MPI's messages */
	struct vs_volume sends;		 /* work requests */
	int64_t receives, completions, errors, flushes, refused;
	struct vs_registration_tally registrations;
	bool uses_library; /* UCX, libfabric or NCCL */

	int64_t waited_ns, kept_waiting_ns;
	struct vs_delay delays[VS_DELAYS_KEPT]; /* the latest first */
	struct vs_probe_wait probe;
	struct vs_map threads;
	struct vs_process_totals *totals; /* or NULL */
	struct vs_map posting;		  /* by thread: posts that may yet be refused */

	/* What it counted in last. Finding that again in a large job's maps would miss the cache.
	 */
	struct vs_queue_tally *last_queues[VS_COMPLETION_QUEUE + 1];
	struct vs_pair_tally *last_pair;
	struct vs_line_tally *last_line;
	struct vs_between_tally *last_between;
};

struct vs_tally {
	struct vs_job *job;
	struct vs_selection selection; /* everything, unless the caller sets it at once */
	/* The first event that follows dropped ones, and the last that follows any gap; or 0. */
	int64_t kept_from, whole_from;
	int64_t unsure_ns; /* of loops of polls, before what they looked for, that was no spinning
			    */
	struct vs_map lines, betweens;
	VS_ARRAY(struct vs_process_tally *) processes;
	struct vs_call_tally calls[VS_MPI_FUNCTIONS + 1];
	struct vs_volume requests[VS_OPCODES];	    /* by enum ibv_wr_opcode */
	struct vs_histogram *latencies[VS_OPCODES]; /* by enum ibv_wc_opcode; NULL if none */
	struct vs_histogram delivery;		    /* from a send's post to its peer's poll */
	struct vs_map comms, queues, pairs;
	int64_t unplaced;    /* work requests of connections whose other end is not known */
	int64_t unaddressed; /* messages to ranks that were never seen to join their world */

	struct vs_map sites;
	struct vs_map timed; /* by process and call: the sum in `sites` that its time goes to */
	struct vs_holds holds;
	uint64_t latest_made; /* the id of a window or file */
	int64_t unplaced_accesses;

	struct vs_map libraries, operations;
	struct vs_map transports, routes; /* once it is finished; the second has them by peer */
	struct vs_operation_tally others_operations; /* of ranks that are not chosen; not shown */
	int64_t unplaced_operations;

	/* If the caller sets them, it is told of each change of a work queue's depth, and refusal.
	 */
	void (*on_depth)(void *data, struct vs_queue_tally *queue, int64_t time, int64_t depth);
	void (*on_refusal)(void *data, struct vs_queue_tally *queue, int64_t time);
	void *data;

	struct vs_map connections, early_sends, early_messages, channels, poll_runs, nccl_calls;
	struct vs_arrival *arrivals;
	struct vs_scan *scans;
	VS_ARRAY(struct vs_op *) ended; /* by the call that returned last; it holds them */
};

/* Before the job's first event. Like a diagnosis, it ignores what follows an end from outside. */
struct vs_tally *vs_tally_new(struct vs_job *job);
void vs_tally_free(struct vs_tally *tally);
/* For the event that the job has just applied. False for one that the model has left out. */
bool vs_tally_event(struct vs_tally *tally, const struct vs_event *event);
/* After vs_job_finish(). */
void vs_tally_finish(struct vs_tally *tally);

struct vs_process_tally *vs_tally_of(struct vs_tally *tally, const struct vs_process *process);
/* A call that began at `call` and took until `end`. */
void vs_tally_call(struct vs_tally *tally, const struct vs_mark *call, int64_t end, bool returned);
void vs_add(int64_t *sum, int64_t amount);

/* Whether the selection has that moment; and how much it has of a span. */
bool vs_counts_at(const struct vs_tally *tally, int64_t time);
int64_t vs_counted_ns(const struct vs_tally *tally, int64_t from, int64_t to);
/* Tables with a row for each rank count all ranks, and sums over ranks only those chosen. */
bool vs_is_chosen(const struct vs_tally *tally, const struct vs_process *process);

/* For the rest of this folder. */
struct vs_thread_tally *vs_thread_tally(struct vs_tally *tally, const struct vs_process *process,
					uint32_t tid);
struct vs_line_tally *vs_line_of(struct vs_tally *tally, const struct vs_mark *call);
void vs_thread_tally_free(void *thread);
/* From the thread's last call `until` the next, if there is one. */
void vs_tally_between(struct vs_tally *tally, struct vs_thread_tally *thread,
		      const struct vs_mark *before, int64_t until);
/* Its run of polls is over. So much of the time between them was time in MPI after all. */
void vs_tally_spin(struct vs_tally *tally, struct vs_thread_tally *thread, int64_t spun);
void vs_tally_calls(struct vs_tally *tally, const struct vs_event *event);
void vs_keep_totals(struct vs_tally *tally, const struct vs_ev_process_totals *totals);
void vs_totals_free(struct vs_process_totals *totals);
void vs_add_volume(struct vs_volume *volume, int64_t count, int64_t bytes);
struct vs_pair_tally *vs_pair_of(struct vs_tally *tally, const struct vs_process *from,
				 const struct vs_process *to);

/* The same for all that one process made at one place. */
struct vs_key vs_origin_key(const struct vs_comm *comm);
void vs_tally_windows(struct vs_tally *tally, const struct vs_event *event);
void vs_tally_timed_call(struct vs_tally *tally, const struct vs_mark *call, int64_t ns);
void vs_tally_hold(void *tally, const struct vs_hold *hold, int64_t time, bool is_released);

void vs_tally_verbs(struct vs_tally *tally, const struct vs_event *event);
void vs_finish_verbs_tally(struct vs_tally *tally);
void vs_posting_free(void *posting);

void vs_tally_messaging(struct vs_tally *tally, const struct vs_event *event);
void vs_finish_messaging_tally(struct vs_tally *tally);
/* For a post or an error. */
void vs_tally_nccl(struct vs_tally *tally, const struct vs_event *event);

struct vs_mpi_observer vs_watch_delays(struct vs_tally *tally);
void vs_forget_delays(struct vs_tally *tally);
/* Blames those for whom the call that has just returned was `waiting`. */
void vs_tally_delay(struct vs_tally *tally, struct vs_waiting waiting);
void vs_note_arrival(struct vs_tally *tally, const struct vs_op *op);

#endif
