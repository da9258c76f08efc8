#include "interpose/mpi/call.h"

#include "interpose/sites.h"

#include <limits.h>

/* MPI_ERR_OTHER or MPI_ERR_INTERN, by ABI: for a call that only we define, found by dlsym. */
#define NO_SUCH_CALL 16

typedef int (*mpi_function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
			    uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
			    uintptr_t);

/* Names one call of one thread. */
struct ticket {
	struct vs_call *call;
	uint64_t serial;
};

static struct signature {
	uint8_t positions[SCHAR_MAX + 1];
	bool polls, blocks;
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
	[VS_KIND_COLLECTIVE_INIT] = &vs_collective_steps,
	[VS_KIND_COMM_FREE] = &vs_opaque_steps,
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
		signature->polls = vs_mpi_polls(info);
		signature->blocks = vs_mpi_blocks(info);
	}
	ready = true;
	pthread_mutex_unlock(&vs_mpi_lock);
}

static const struct vs_steps *choose_steps(enum vs_mpi_kind kind)
{
	if (vs_abi.name == VS_ABI_UNKNOWN && kind != VS_KIND_INIT && kind != VS_KIND_ABORT)
		return &vs_plain_steps;
	return steps_of_kind[kind];
}

static uint32_t find_site(const struct vs_call *call)
{
	enum vs_mpi_kind kind = call->info->kind;

	if (kind == VS_KIND_INIT || kind == VS_KIND_FINALIZE || kind == VS_KIND_ABORT ||
	    vs_has(call, 'N'))
		return vs_stack(call->caller);
	if (call->hook->profiling || vs_caller_is_mpi(call->caller))
		return vs_short_stack(call->caller);
	return vs_site(call->caller);
}

static void open_call(void)
{
	struct vs_call *call = vs_thread_call(false);

	vs_self.announce = NULL;
	call->site = find_site(call);
	call->steps->open(call);
}

static void close_call(struct vs_call *call)
{
	if (call->blocks)
		vs_note_waiting(-1);
	if (call->held_count)
		vs_requests_put(call->buffers[VS_HELD].data, call->held_count);
	vs_comm_put(call->work.comm);
	call->hook = NULL;
	vs_self.announce = NULL;
	vs_self.call = 0;
}

/* An error handler has left the call by an exception or by longjmp. */
static void abandon(struct vs_call *call)
{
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
	if (hook->function == VS_MPI_Abort && outer->hook->function != VS_MPI_Abort)
		VS_EMIT(process_exit, .how = VS_ENDING_ABORT_JOB, .code = (int)words[1],
			.mpi_error = outer->raised, .site = vs_stack(caller));
	else if (!hook->profiling && hook->function != VS_MPI_Comm_free &&
		 !vs_caller_is_mpi(caller))
		VS_EMIT(mpi_callback, .function = hook->function, .site = vs_site(caller));
}

static void describe(struct vs_call *call)
{
	const struct vs_mpi_hook *hook = call->hook;
	const struct signature *signature = &signatures[hook->function];

	call->empty_test = NULL;
	call->info = vs_mpi_info(hook->function);
	call->steps = choose_steps(call->info->kind);
	call->positions = signature->positions;
	call->polls = signature->polls;
	call->blocks = signature->blocks;
	call->work = (struct vs_work){ .function = hook->function };
	call->coll_seq = 0;
	call->has_exited = false;
	call->raised = VS_MPI_SUCCESS;
	call->handle_count = 0;
}

static void prepare(struct vs_call *call, uintptr_t *words)
{
	if (!ready)
		get_ready();
	describe(call);
	memcpy(call->words, words, sizeof(call->words));
	if (call->steps->prepare) {
		call->steps->prepare(call);
		memcpy(words, call->words, sizeof(call->words));
	}
}

/* `words` is on the hook's stack, so it also tells how deep the call is. */
static struct ticket begin(const struct vs_mpi_hook *hook, uintptr_t *words, const void *caller)
{
	struct vs_call *call = vs_thread_call(true);

	if (!call)
		return (struct ticket){ 0 };
	if (call->hook && (uintptr_t)words < (uintptr_t)call->frame) {
		record_nested(call, hook, words, caller);
		return (struct ticket){ 0 };
	}
	if (call->hook)
		abandon(call);
	call->hook = hook;
	call->caller = caller;
	call->frame = words;
	call->serial++;
	call->held_count = 0;
	call->is_repeated = call->empty_test == hook && vs_test_repeats(call, words);
	if (!call->is_repeated)
		prepare(call, words);
	if (call->polls) {
		vs_self.announce = open_call;
	} else {
		vs_polls_end(call);
		open_call();
	}
	if (call->blocks)
		vs_note_waiting(1);
	return (struct ticket){ call, call->serial };
}

static bool found_nothing(const struct vs_call *call)
{
	const int *answer = vs_pointer(call, vs_has(call, 'f') ? 'f' : 'k');

	return answer && !*answer;
}

static void end_empty_poll(struct vs_call *call)
{
	if ((!call->is_repeated && vs_poll_is_new(call)) || !vs_self.announce)
		VS_EMIT(mpi_exit, .empty = true);
	if (call->steps == &vs_wait_steps)
		call->empty_test = call->hook;
	vs_polls_extend(call);
}

static void end(struct vs_call *call, enum vs_mpi_error error)
{
	if (call->polls && !error && found_nothing(call)) {
		end_empty_poll(call);
		return;
	}
	call->empty_test = NULL;
	/* A loop that keeps testing finished requests along with a stuck one is still one run. */
	if (vs_self.announce && !error && call->steps == &vs_wait_steps && !vs_test_had_work(call))
		return;
	vs_polls_end(call);
	if (vs_self.announce)
		open_call();
	if (call->steps->finish)
		call->steps->finish(call, error);
	if (!call->has_exited)
		VS_EMIT(mpi_exit, .error = error);
	if (call->blocks || call->polls)
		vs_note_progress();
}

static bool is_current(const struct ticket *ticket)
{
	return ticket->call && ticket->call == vs_thread_call(false) && ticket->call->hook &&
	       ticket->call->serial == ticket->serial;
}

static void abandon_if_unwound(const struct ticket *ticket)
{
	if (is_current(ticket) && vs_enter()) {
		abandon(ticket->call);
		vs_leave();
	}
}

static int forward(mpi_function real, const uintptr_t *w)
{
	return real(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11],
		    w[12]);
}

static int record(mpi_function real, const struct vs_mpi_hook *hook, uintptr_t *words,
		  const void *caller)
{
	struct ticket ticket __attribute__((cleanup(abandon_if_unwound))) =
		begin(hook, words, caller);
	int result;

	vs_leave();
	result = forward(real, words);
	if (is_current(&ticket) && vs_enter()) {
		end(ticket.call, vs_abi_error(result));
		close_call(ticket.call);
		vs_leave();
	}
	ticket.call = NULL;
	return result;
}

int vs_mpi_call(struct vs_mpi_hook *hook, uintptr_t *words, const void *caller)
{
	mpi_function real = (mpi_function)vs_resolve(&hook->real);

	if (!real)
		return NO_SUCH_CALL;
	return vs_enter() ? record(real, hook, words, caller) : forward(real, words);
}
