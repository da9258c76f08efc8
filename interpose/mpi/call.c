#include "interpose/mpi/call.h"

#include "interpose/chains.h"
#include "interpose/mpi/local.h"
#include "interpose/mpi/meetings.h"
#include "interpose/mpi/persistent.h"
#include "interpose/mpi/stack_buffers.h"
#include "interpose/mpi/turns.h"
#include "interpose/sites.h"

#include <limits.h>

typedef int (*mpi_function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
			    uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
			    uintptr_t);

static struct signature {
	uint8_t positions[SCHAR_MAX + 1];
	const struct vs_mpi_info *info;
	int waiting;
	bool polls;
	bool wants_stack; /* it is rare, and where it was made matters for long */
} signatures[VS_MPI_FUNCTIONS];
static atomic_bool ready;

static const struct vs_steps *const steps_of_kind[] = {
	[VS_KIND_INIT] = &vs_init_steps,
	[VS_KIND_FINALIZE] = &vs_finalize_steps,
	[VS_KIND_ABORT] = &vs_abort_steps,
	[VS_KIND_MESSAGE] = &vs_message_steps,
	[VS_KIND_MESSAGE_INIT] = &vs_message_init_steps,
	[VS_KIND_PROBE] = &vs_probe_steps,
	[VS_KIND_START] = &vs_start_steps,
	[VS_KIND_WAIT] = &vs_wait_steps,
	[VS_KIND_TEST] = &vs_wait_steps,
	[VS_KIND_CANCEL] = &vs_cancel_steps,
	[VS_KIND_REQUEST_FREE] = &vs_request_free_steps,
	[VS_KIND_COLLECTIVE] = &vs_collective_steps,
	[VS_KIND_COLLECTIVE_INIT] = &vs_collective_init_steps,
	[VS_KIND_COMM_FREE] = &vs_opaque_steps,
	[VS_KIND_ACCESS] = &vs_access_steps,
	[VS_KIND_EPOCH] = &vs_epoch_steps,
	[VS_KIND_ATTACH] = &vs_attach_steps,
	[VS_KIND_FILE] = &vs_file_steps,
	[VS_KIND_OPAQUE] = &vs_opaque_steps,
};

static void get_ready(void)
{
	vs_abi_detect();
	pthread_mutex_lock(&vs_mpi_lock);
	for (unsigned function = 0; function < VS_MPI_FUNCTIONS && !ready; function++) {
		const struct vs_mpi_info *info = vs_mpi_info(function);
		struct signature *signature = &signatures[function];

		for (uint8_t i = 0; info->arguments[i]; i++)
			signature->positions[(int)info->arguments[i]] = i + 1;
		signature->info = info;
		signature->wants_stack = info->kind == VS_KIND_INIT ||
					 info->kind == VS_KIND_FINALIZE ||
					 info->kind == VS_KIND_ABORT || vs_mpi_takes(info, 'N');
		signature->polls = vs_mpi_polls(info);
		signature->waiting = vs_mpi_blocks(info);
	}
	ready = true;
	pthread_mutex_unlock(&vs_mpi_lock);
	vs_abi_list_constants(vs_page->constants);
}

void vs_mpi_get_ready(void)
{
	if (!ready)
		get_ready();
}

static const struct vs_steps *choose_steps(const struct vs_mpi_info *info)
{
	enum vs_mpi_kind kind = info->kind;

	if (vs_abi.name == VS_ABI_UNKNOWN && kind != VS_KIND_INIT && kind != VS_KIND_ABORT)
		return &vs_plain_steps;
	if (kind == VS_KIND_COLLECTIVE && vs_mpi_subject(info) != VS_COMMUNICATOR)
		return vs_mpi_subject(info) == VS_WINDOW ? &vs_window_steps
							 : &vs_file_collective_steps;
	if ((info->variety == VS_IS_GROUP || info->variety == VS_IS_SPAWN) &&
	    vs_mpi_takes(info, 'N'))
		return vs_mpi_takes(info, 'R') ? &vs_group_steps : &vs_meeting_steps;
	if (info->variety == VS_IS_PARTITIONED && kind != VS_KIND_TEST)
		return kind == VS_KIND_OPAQUE ? &vs_ready_steps : &vs_partitioned_init_steps;
	return info->variety == VS_IS_BUFFER ? &vs_flush_steps : steps_of_kind[kind];
}

static uint32_t look_up_site(const struct vs_call *call, struct vs_cached_site *cached)
{
	bool is_in_program = vs_is_in_program(call->caller);
	uint32_t site;

	if (call->hook->function == VS_MPI_Abort)
		return vs_last_stack(call->caller);
	if (signatures[call->hook->function].wants_stack)
		return vs_stack(call->caller);
	site = is_in_program ? 0 : vs_site_through(call->caller, call->frame);
	if (site)
		return site;
	if (call->hook->profiling || vs_caller_is_mpi(call->caller))
		return vs_short_stack(call->caller);
	if (!is_in_program)
		return vs_site(call->caller);
	*cached = (struct vs_cached_site){ call->caller, call->hook, vs_site(call->caller) };
	return cached->site;
}

static inline uint32_t find_site(struct vs_call *call)
{
	struct vs_cached_site *cached =
		&call->sites[vs_scatter((uintptr_t)call->caller) % VS_CACHED_SITES];

	if (cached->caller == call->caller && cached->hook == call->hook)
		return cached->site;
	return look_up_site(call, cached);
}

static inline void end_polls(struct vs_call *call)
{
	if (!VS_PEEK(call->run.polls))
		return;
	vs_pace_end(&call->pace, &call->run);
	VS_POKE(call->run.polls, 0);
	vs_await_readers();
}

void vs_end_polls(struct vs_call *call)
{
	call->empty_test = NULL;
	end_polls(call);
}

static inline void open_call(struct vs_call *call)
{
	vs_self.announce = NULL;
	call->site = call->work.site = find_site(call);
	vs_place_buffers(call);
	call->steps->open(call);
	VS_TOTAL(functions[call->hook->function].calls, 1);
}

/* Before the real call, or during it. From here on the call does not change until it returns. */
static inline void open_for_checkpoints(struct vs_call *call)
{
	open_call(call);
	atomic_store_explicit(&call->open_as, vs_self.call, memory_order_release);
}

void vs_announce_poll(void)
{
	open_for_checkpoints(vs_thread_call());
}

static inline void hide_from_checkpoints(struct vs_call *call)
{
	if (!VS_PEEK(call->open_as))
		return;
	VS_POKE(call->open_as, 0);
	/* As in vs_begin_alone(). */
	atomic_signal_fence(memory_order_seq_cst);
	if (VS_PEEK(vs_sharing.is_shared))
		vs_await_readers();
}

static inline void close_call(struct vs_call *call)
{
	vs_note_waiting(-call->waiting);
	if (call->held_count)
		vs_requests_put(call->buffers[VS_HELD].data, call->held_count);
	call->held_count = 0;
	call->hook = NULL;
	vs_own_note()->caller = 0;
	vs_end_turn();
	vs_self.announce = NULL;
	vs_self.call = 0;
}

/* An error handler has left the call by an exception or by longjmp. */
static void abandon(struct vs_call *call)
{
	hide_from_checkpoints(call);
	if (vs_self.call)
		VS_EMIT(mpi_exit, .error = VS_ERR_UNKNOWN);
	/* Or a user-level thread has yielded in it, and the library will yet write its statuses. */
	if (vs_has(call, 's') && vs_pointer(call, 's') == call->buffers[VS_STATUSES].data)
		call->buffers[VS_STATUSES] = (struct vs_buffer){ 0 };
	call->empty_test = NULL;
	close_call(call);
}

/* Most calls within calls are the library's own, or a tool's that passes ours on. */
static void record_nested(const struct vs_call *outer, const struct vs_mpi_hook *hook,
			  const uintptr_t *words, const void *caller)
{
	if (hook->function == VS_MPI_Abort && outer->hook->function != VS_MPI_Abort) {
		vs_emit_arguments(outer->hook->function, outer->hook->large, outer->words);
		VS_EMIT(process_exit, .how = VS_ENDING_ABORT_JOB, .code = (int)words[1],
			.mpi_error = outer->raised, .site = vs_last_stack(caller));
	} else if (!hook->profiling && hook->function != VS_MPI_Comm_free &&
		   !vs_caller_is_mpi(caller)) {
		VS_EMIT(mpi_callback, .function = hook->function, .site = vs_site(caller));
	}
}

static inline void describe(struct vs_call *call)
{
	const struct vs_mpi_hook *hook = call->hook;
	const struct signature *signature = &signatures[hook->function];
	struct vs_work *work = &call->work;

	call->empty_test = NULL;
	call->info = signature->info;
	call->steps = choose_steps(call->info);
	call->positions = signature->positions;
	call->polls = signature->polls;
	call->waiting = signature->waiting;
	call->coll_seq = 0;
	call->has_exited = call->has_wait = false;
	call->raised = VS_MPI_SUCCESS;
	call->handle_count = call->held_count = 0;
	call->list = NULL;
	/* The rest of it is set by whoever starts an operation. */
	work->function = hook->function;
	work->variety = (uint8_t)call->info->variety;
	work->op = work->recv_op = work->message = 0;
	work->comm = NULL;
	work->collective = NULL;
}

/* NULL if the call is not recorded. */
static inline struct vs_call *begin(const struct vs_mpi_hook *hook, const uintptr_t *words,
				    const void *caller, const void *frame)
{
	struct vs_call *call = vs_thread_call() ?: vs_thread_make_call();
	struct vs_call_note *note = vs_own_note();

	if (!call)
		return NULL;
	if (call->hook && (uintptr_t)frame < (uintptr_t)call->frame) {
		record_nested(call, hook, words, caller);
		return NULL;
	}
	if (call->hook)
		abandon(call);
	if (VS_UNLIKELY(note->caller && note->raised))
		vs_local_call_raised(note);
	vs_note_call(note, hook, words, VS_MPI_WORDS, caller, frame);
	call->hook = hook;
	call->caller = caller;
	call->frame = frame;
	call->serial++;
	if (!ready)
		get_ready();
	describe(call);
	vs_pace_enter(&call->pace, &call->run, call->polls);
	for (int i = 0; i < VS_MPI_WORDS; i++)
		call->words[i] = words[i];
	if (call->steps->prepare)
		call->steps->prepare(call);
	if (call->polls) {
		vs_self.announce = vs_announce_poll;
	} else {
		end_polls(call);
		open_for_checkpoints(call);
		if (call->coll_seq && call->info->kind == VS_KIND_COLLECTIVE)
			vs_take_turn(call->work.comm->id);
	}
	vs_note_waiting(call->waiting);
	return call;
}

static bool found_nothing(struct vs_call *call)
{
	const int *answer = vs_pointer(call, vs_has(call, 'f') ? 'f' : 'k');

	return answer && (!*answer || (vs_has(call, 'i') && vs_test_repeats_itself(call)));
}

static void end_empty_poll(struct vs_call *call)
{
	bool is_new = vs_poll_is_new(call);

	if (is_new && vs_self.announce)
		open_call(call);
	if (!vs_self.announce)
		VS_EMIT(mpi_exit, .empty = true);
	if (call->steps == &vs_wait_steps)
		call->empty_test = call->hook;
	vs_polls_extend(call);
	vs_pace_leave(&call->pace, &call->run);
}

static inline void emit_exit(struct vs_pace *pace, enum vs_mpi_error error)
{
	if (VS_LIKELY(!pace->spun_ns)) {
		VS_EMIT_FAST(mpi_exit, .error = error);
		return;
	}
	VS_EMIT_FAST(mpi_exit, .error = error, .spun = pace->spun_ns,
		     .spun_until_ns = pace->until_ns);
	pace->spun_ns = 0;
}

static inline void end(struct vs_call *call, enum vs_mpi_error error)
{
	if (call->polls) {
		if (!error && found_nothing(call)) {
			end_empty_poll(call);
			return;
		}
		call->empty_test = NULL;
		/* A loop that keeps testing finished requests and a stuck one is still one run. */
		if (vs_self.announce && !error && call->steps == &vs_wait_steps &&
		    !vs_test_had_work(call)) {
			call->pace.idle_tests++;
			return;
		}
		end_polls(call);
		if (vs_self.announce)
			open_call(call);
	}
	if (VS_UNLIKELY(error))
		vs_emit_arguments(call->hook->function, call->hook->large, call->words);
	if (call->steps->finish)
		call->steps->finish(call, error);
	if (!call->has_exited)
		emit_exit(&call->pace, error);
	/* A probe can find the same message for ever. */
	if (call->steps == &vs_probe_steps)
		vs_note_poll(vs_coarse_now());
	else if (call->waiting || call->polls)
		vs_note_progress();
}

static inline void end_if_current(struct vs_ticket ticket, int result)
{
	if (!vs_ticket_is_current(&ticket) || !vs_enter())
		return;
	/* Entering the child of a fork disowns the call. */
	if (ticket.call->hook) {
		hide_from_checkpoints(ticket.call);
		end(ticket.call, result ? vs_abi_error(result) : VS_MPI_SUCCESS);
		close_call(ticket.call);
	}
	if (vs_checkpoint_is_due())
		vs_checkpoint();
	vs_leave();
}

void vs_call_returned(struct vs_ticket ticket, int result)
{
	end_if_current(ticket, result);
}

void vs_call_unwound(struct vs_ticket ticket)
{
	if (vs_ticket_is_current(&ticket) && vs_enter()) {
		if (ticket.call->hook)
			abandon(ticket.call);
		vs_leave();
	}
}

static inline int forward(mpi_function real, const uintptr_t *w)
{
	return real(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11],
		    w[12]);
}

static inline int record(mpi_function real, struct vs_call *call, uintptr_t *words)
{
	struct vs_ticket ticket
		__attribute__((cleanup(vs_abandon_if_unwound))) = { call, call->serial };
	int result;

	if (vs_has(call, 's'))
		words[call->positions['s'] - 1] = vs_word(call, 's');
	vs_leave();
	result = forward(real, words);
	end_if_current(ticket, result);
	ticket.call = NULL;
	return result;
}

int vs_mpi_call(struct vs_mpi_hook *hook, uintptr_t *words, const void *caller, const void *frame)
{
	mpi_function real = (mpi_function)vs_resolve(&hook->real);
	struct vs_call *call;

	if (!real)
		return VS_NO_SUCH_CALL;
	if (!vs_enter())
		return forward(real, words);
	call = begin(hook, words, caller, frame);
	if (call)
		return record(real, call, words);
	vs_leave();
	return forward(real, words);
}
