/*
 * An MPI call in progress. Every hook leads to vs_mpi_call(), which finds the arguments by their
 * letters in mpi_calls.def and hands the call to the steps of its kind.
 */
#ifndef VS_INTERPOSE_MPI_CALL_H
#define VS_INTERPOSE_MPI_CALL_H

#include "interpose/mpi/pace.h"
#include "interpose/mpi/restating.h"
#include "interpose/mpi/wait_lists.h"
#include "interpose/polling.h"
#include "interpose/process.h"
#include "interpose/resolve.h"
#include "interpose/totals.h"
#include "tracepoints/mpi_calls.h"

/* MPI_Rget_accumulate has the most. Each is an integer or a pointer, and so fills one word. */
#define VS_MPI_WORDS 13
#define VS_CACHED_SITES 64
#define VS_OP_BLOCK 16384U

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

enum vs_buffer_use { VS_STATUSES, VS_HANDLES, VS_HELD, VS_SIZES, VS_BUFFERS };

/* One for each thread, and not on its stack, which an error handler may longjmp out of. */
struct vs_call {
	const struct vs_mpi_hook *hook; /* NULL between calls */
	const struct vs_mpi_info *info;
	const struct vs_steps *steps;
	const uint8_t *positions; /* of each letter, from 1 */
	uintptr_t words[VS_MPI_WORDS];
	const void *caller, *frame;
	uint64_t serial;
	int waiting; /* what it has added to its thread's status */
	bool polls;
	bool has_exited; /* its last step has emitted the exit too */
	/* Of the last call, if that was a test that found nothing. All else here still holds. */
	const struct vs_mpi_hook *empty_test;
	uintptr_t given_statuses; /* the program's, where `words` may have ours */

	uint32_t site;
	struct vs_work work;
	uint32_t coll_seq;
	enum vs_mpi_error raised; /* while its error handler runs */
	const void *handles;	  /* a copy of its requests' */
	size_t handle_count, held_count;
	struct vs_wait_list *list; /* of a wait on many, which holds none; else NULL */
	struct vs_buffer buffers[VS_BUFFERS];
	size_t statuses_used; /* so many bytes of that buffer may not be zero */

	/* For a checkpoint, which may read all of the call while that is open. */
	_Atomic uint32_t open_as; /* the `call` of its events, or 0 */
	bool has_wait;
	struct vs_origin opening; /* of `wait`, or of an `mpi_enter` */
	struct vs_ev_mpi_wait wait;
	uint32_t waited_for[2 * VS_SHORT_WAIT];
	struct vs_ev_mpi_collective collective;

	uint32_t tid;
	_Atomic uint32_t last_op, op_of_former_block;
	struct vs_poll_run run;
	struct vs_pace pace;
	struct vs_seen_polls *seen;
	struct vs_wait_lists *lists;
	struct vs_comm_cache comms;
	struct vs_cached_site {
		const void *caller;
		const struct vs_mpi_hook *hook;
		uint32_t site;
	} sites[VS_CACHED_SITES];
	struct vs_call *prev, *next;
};

struct vs_steps {
	/* Before the real call; it may change the word of the statuses. Optional. */
	void (*prepare)(struct vs_call *call);
	/* Emits the opening event: before the real call, or for a poll once it matters. */
	void (*open)(struct vs_call *call);
	/* After the real call, unless that was an empty poll. Optional. */
	void (*finish)(struct vs_call *call, enum vs_mpi_error error);
};

extern const struct vs_steps vs_plain_steps, vs_init_steps, vs_finalize_steps, vs_abort_steps,
	vs_opaque_steps, vs_message_steps, vs_message_init_steps, vs_probe_steps, vs_start_steps,
	vs_wait_steps, vs_cancel_steps, vs_request_free_steps, vs_collective_steps, vs_window_steps,
	vs_access_steps, vs_epoch_steps, vs_attach_steps, vs_file_steps, vs_file_collective_steps;

/* `frame` is the hook's VS_FRAME, which tells a call within a call from one after a longjmp. */
int vs_mpi_call(struct vs_mpi_hook *hook, uintptr_t *words, const void *caller, const void *frame);

/* Names one call of one thread. */
struct vs_ticket {
	struct vs_call *call;
	uint64_t serial;
};

/* For repeats.h, which begins calls by itself. The last two enter and leave. */
void vs_announce_poll(void);
void vs_call_returned(struct vs_ticket ticket, int result);
void vs_call_unwound(struct vs_ticket ticket);

/* The clean-up of a ticket, whose `call` is set to NULL when the real call has returned. */
static inline void vs_abandon_if_unwound(const struct vs_ticket *ticket)
{
	if (ticket->call)
		vs_call_unwound(*ticket);
}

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

/* The handle that the argument N or F points to. A file's is a pointer in every ABI. */
static inline uintptr_t vs_comm_handle_at(const struct vs_call *call, const void *place)
{
	return vs_mpi_subject(call->info) == VS_FILE ? *(const uintptr_t *)place
						     : vs_handle_at(place, 0);
}

static inline uintptr_t vs_comm_handle(const struct vs_call *call)
{
	const void *to_free = vs_pointer(call, 'F');

	if (VS_UNLIKELY(!vs_has(call, 'm')))
		return to_free ? vs_comm_handle_at(call, to_free) : vs_abi.comm_null;
	return vs_mpi_acts_on(call->info) == VS_FILE ? vs_word(call, 'm')
						     : vs_handle(vs_word(call, 'm'));
}

/* The communicator, window or file that it acts on or frees, which lasts as long as the call. */
static inline struct vs_comm *vs_call_comm(struct vs_call *call)
{
	if (!call->work.comm)
		call->work.comm = vs_comm_borrow(&call->comms, vs_comm_handle(call),
						 call->hook->function, call->site);
	return call->work.comm;
}

void *vs_buffer_grow(struct vs_buffer *buffer, size_t size);

/* At least `size` bytes with nothing of worth in them, or NULL. */
static inline void *vs_call_buffer(struct vs_call *call, enum vs_buffer_use use, size_t size)
{
	struct vs_buffer *buffer = &call->buffers[use];

	return size > buffer->size ? vs_buffer_grow(buffer, size) : buffer->data;
}

/* Gives the library zeroed statuses to fill in where the program ignores them. */
void vs_call_want_statuses(struct vs_call *call, size_t count);

/* NULL if there is none. */
static inline const void *vs_call_status(const struct vs_call *call, size_t index)
{
	const char *statuses = vs_pointer(call, 's');

	if (!statuses || vs_word(call, 's') == vs_abi.status_ignore)
		return NULL;
	return statuses + index * vs_abi.status_size;
}

/* Lists the request that a successful call has returned, if it returns one. */
void vs_call_add_request(struct vs_call *call, bool persistent);
/* Emits `mpi_comm` for the communicator that a successful call has returned, if it returns one. */
void vs_call_add_comm(struct vs_call *call);

/* op_ids.c: the first id of a block that no live operation has any of. */
uint32_t vs_take_op_block(struct vs_call *call);

static inline uint32_t vs_new_op(struct vs_call *call)
{
	uint32_t op = VS_PEEK(call->last_op) + 1;

	if (__builtin_expect(op == 1 || op % VS_OP_BLOCK == 0, 0))
		op = vs_take_op_block(call);
	VS_POKE(call->last_op, op);
	return op;
}

#define VS_ENVELOPE_FIELDS(work, side) \
	.function = (work)->function, .site = (work)->site, .comm = (work)->comm->id, \
	.peer = (work)->side.peer, .tag = (work)->side.tag, .count = (work)->side.count, \
	.type_size = (work)->side.type.size, .type = (work)->side.type.id, \
	.buffer = (work)->side.buffer

static inline struct vs_ev_mpi_send vs_send_event(const struct vs_work *work)
{
	return (struct vs_ev_mpi_send){ VS_ENVELOPE_FIELDS(work, send), .mode = work->variety,
					.channel_seq = work->channel_seq, .op_id = work->op };
}

static inline struct vs_ev_mpi_recv vs_recv_event(const struct vs_work *work)
{
	return (struct vs_ev_mpi_recv){ VS_ENVELOPE_FIELDS(work, recv), .message = work->message,
					.op_id = work->recv_op };
}

/* messages.c: starts a persistent send or receive. */
void vs_work_start(struct vs_call *call, struct vs_work *work);
/* `status` may be NULL. */
void vs_work_received(const struct vs_work *work, const void *status, struct vs_ev_mpi_done *done);

/* epochs.c: for a checkpoint, with the requests locked; and in the child of a fork. */
void vs_restate_locks(void);
void vs_locks_disown(void);

/* waits.c: whether a test that succeeded had any active request. */
bool vs_test_had_work(struct vs_call *call);

/* threads.c. The list changes under vs_mpi_lock, and only once requests are shared. */
extern struct vs_call *vs_threads;
extern VS_THREAD_LOCAL struct vs_call *vs_own_call;
extern atomic_bool vs_any_thread_called;

/* The calling thread's, or NULL. */
static inline struct vs_call *vs_thread_call(void)
{
	return vs_own_call;
}

/* A user-level thread may come back from the real call on another thread, or after its next call.
 */
static inline bool vs_ticket_is_current(const struct vs_ticket *ticket)
{
	return ticket->call == vs_thread_call() && ticket->call->hook &&
	       ticket->call->serial == ticket->serial;
}

/* For a thread that has none. NULL without memory. */
struct vs_call *vs_thread_make_call(void);
/* Lets this thread lock the requests. False in a process that has made no MPI call. */
bool vs_thread_joins(void);
/*
 * Whether this thread's verbs are an MPI library's: it is inside a call, or it never made one in a
 * process that did. Such threads poll and retransmit whether or not the rank is waiting.
 */
static inline bool vs_thread_serves_mpi(void)
{
	return vs_own_call ? vs_own_call->hook != NULL : VS_PEEK(vs_any_thread_called);
}

/* Counts an empty poll. False if the same poll has been recorded in this run. */
bool vs_poll_is_new(struct vs_call *call);
/* How many distinct polls this thread will record again after a checkpoint. */
unsigned vs_polls_seen(void);
void vs_polls_extend(struct vs_call *call);

/* Restates what is still open. With no lock held. */
void vs_mpi_checkpoint(void);

/* For the agent. */
void vs_mpi_capture(void);
void vs_mpi_disown(void);

/* The class of the error over which the library ends the process with `code`, if it does. */
enum vs_mpi_error vs_mpi_fatal_error(enum vs_ending how, int code);

#endif
