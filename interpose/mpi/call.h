/*
 * An MPI call in progress. Every hook leads to vs_mpi_call(), which finds the arguments by their
 * letters in mpi_calls.def and hands the call to the steps of its kind.
 */
#ifndef VS_INTERPOSE_MPI_CALL_H
#define VS_INTERPOSE_MPI_CALL_H

#include "interpose/mpi/requests.h"
#include "interpose/polling.h"
#include "interpose/process.h"
#include "interpose/resolve.h"
#include "tracepoints/mpi_calls.h"

/* MPI_Rget_accumulate has the most. Each is an integer or a pointer, and so fills one word. */
#define VS_MPI_WORDS 13

struct vs_mpi_hook {
	struct vs_symbol real;
	uint16_t function;
	bool large;	/* the _c form */
	bool profiling; /* the PMPI_ name */
};

/* Memory that a thread keeps from call to call. */
struct vs_buffer {
	void *data;
	size_t size;
};

enum vs_buffer_use { VS_STATUSES, VS_HANDLES, VS_HELD, VS_OPS, VS_SIZES, VS_BUFFERS };

/* One for each thread, and not on its stack, which an error handler may longjmp out of. */
struct vs_call {
	const struct vs_mpi_hook *hook; /* NULL between calls */
	const struct vs_mpi_info *info;
	const struct vs_steps *steps;
	const uint8_t *positions; /* of each letter, from 1 */
	uintptr_t words[VS_MPI_WORDS];
	const void *caller, *frame;
	uint64_t serial;
	bool polls, blocks;
	bool has_exited; /* its last step has emitted the exit too */
	/* Of the last call, if that was a test that found nothing. All else here still holds. */
	const struct vs_mpi_hook *empty_test;
	bool is_repeated;

	uint32_t site;
	struct vs_work work;
	uint32_t coll_seq;
	enum vs_mpi_error raised; /* while its error handler runs */
	size_t handle_count, held_count;
	struct vs_buffer buffers[VS_BUFFERS];

	uint32_t tid;
	struct vs_poll_run run;
	struct vs_seen_polls *seen;
	struct vs_call *prev, *next;
};

struct vs_steps {
	/* Before the real call; it may change `words`. Optional. */
	void (*prepare)(struct vs_call *call);
	/* Emits the opening event: before the real call, or for a poll once it matters. */
	void (*open)(struct vs_call *call);
	/* After the real call, unless that was an empty poll. Optional. */
	void (*finish)(struct vs_call *call, enum vs_mpi_error error);
};

extern const struct vs_steps vs_plain_steps, vs_init_steps, vs_finalize_steps, vs_abort_steps,
	vs_opaque_steps, vs_message_steps, vs_message_init_steps, vs_probe_steps, vs_start_steps,
	vs_wait_steps, vs_cancel_steps, vs_request_free_steps, vs_collective_steps;

int vs_mpi_call(struct vs_mpi_hook *hook, uintptr_t *words, const void *caller);

static inline bool vs_has(const struct vs_call *call, char letter)
{
	return call->positions[(int)letter];
}

/* 0 if the call has no such argument. */
static inline uintptr_t vs_word(const struct vs_call *call, char letter)
{
	return vs_has(call, letter) ? call->words[call->positions[(int)letter] - 1] : 0;
}

static inline void *vs_pointer(const struct vs_call *call, char letter)
{
	return (void *)vs_word(call, letter);
}

static inline int vs_int(const struct vs_call *call, char letter)
{
	return (int)vs_word(call, letter);
}

static inline int64_t vs_count(const struct vs_call *call, char letter)
{
	return call->hook->large ? (int64_t)vs_word(call, letter) : vs_int(call, letter);
}

/* For the steps. */
#define VS_CALL_FIELDS(call) .function = (call)->hook->function, .site = (call)->site
void vs_call_emit_enter(struct vs_call *call);
/* The communicator argument, which the call then holds. */
struct vs_comm *vs_call_comm(struct vs_call *call);
/* At least `size` bytes with nothing of worth in them, or NULL. */
void *vs_call_buffer(struct vs_call *call, enum vs_buffer_use use, size_t size);
/* Gives the library statuses to fill in where the program ignores them. */
void vs_call_want_statuses(struct vs_call *call, size_t count);
/* NULL if there is none. */
const void *vs_call_status(const struct vs_call *call, size_t index);
/* Lists the request that a successful call has returned, if it returns one. */
void vs_call_add_request(struct vs_call *call, bool persistent);
/* Emits `mpi_comm` for the communicator that a successful call has returned, if it returns one. */
void vs_call_add_comm(struct vs_call *call);

/* messages.c. `status` may be NULL. */
void vs_work_start(struct vs_work *work, bool sends, uint32_t site);
void vs_work_received(const struct vs_work *work, const void *status, struct vs_ev_mpi_done *done);

/* waits.c: whether a test that succeeded had any active request. */
bool vs_test_had_work(struct vs_call *call);
/* Whether `words` ask what the call last did. If so, they are made ready for the library. */
bool vs_test_repeats(const struct vs_call *call, uintptr_t *words);

/* threads.c: the calling thread's call, or NULL. */
struct vs_call *vs_thread_call(bool create);
/*
 * Whether this thread's verbs are an MPI library's: it is inside a call, or it never made one in a
 * process that did. Such threads poll and retransmit whether or not the rank is waiting.
 */
bool vs_thread_serves_mpi(void);
/* Counts an empty poll. False if the same poll has been recorded in this run. */
bool vs_poll_is_new(struct vs_call *call);
void vs_polls_extend(struct vs_call *call);
void vs_polls_end(struct vs_call *call);

/* Restates what is still open. With no lock held. */
void vs_mpi_checkpoint(void);

/* For the agent. */
void vs_mpi_capture(void);
void vs_mpi_disown(void);

/* The class of the error over which the library ends the process with `code`, if it does. */
enum vs_mpi_error vs_mpi_fatal_error(enum vs_ending how, int code);

#endif
