#include "interpose/mpi/local.h"

#include "interpose/sites.h"

typedef int (*local_function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
			      uintptr_t, uintptr_t, uintptr_t, uintptr_t);

static void open_late(const struct vs_call_note *note, uint32_t site)
{
	vs_mpi_get_ready();
	if (vs_thread_call())
		vs_end_polls(vs_thread_call());
	vs_self.call = vs_emit_as(vs_self.tid, VS_OPENS_CALL,
				  VS_EVENT(mpi_enter, .function = note->function, .site = site));
	if (note->function < VS_MPI_FUNCTIONS)
		VS_TOTAL(functions[note->function].calls, 1);
	vs_emit_arguments(note->function, note->is_large, note->words);
}

static void record_failure(const struct vs_call_note *note, enum vs_mpi_error error)
{
	open_late(note, vs_short_stack((const void *)note->caller));
	VS_EMIT(mpi_exit, .error = error);
	vs_self.call = 0;
}

void vs_local_call_raised(struct vs_call_note *note)
{
	record_failure(note, note->raised);
	note->caller = 0;
}

void vs_local_call_never_returns(struct vs_call_note *note)
{
	open_late(note, vs_stack((const void *)note->caller));
	note->caller = 0;
}

/* A callback's own calls may have taken the note, so this makes another. */
static __attribute__((noinline)) void returned_error(const struct vs_mpi_hook *hook,
						     const uintptr_t *words, const void *caller,
						     int result)
{
	struct vs_call_note note;

	if (!vs_enter())
		return;
	vs_mpi_get_ready();
	vs_note_call(&note, hook, words, VS_LOCAL_WORDS, caller, NULL);
	record_failure(&note, vs_abi_error(result));
	vs_leave();
}

/* A process may ask whether MPI has begun, and never become a rank. */
static __attribute__((noinline)) local_function first_call(struct vs_mpi_hook *hook)
{
	if (vs_mpi_info(hook->function)->variety != VS_IS_ANYTIME && !vs_library_is_open() &&
	    vs_enter()) {
		vs_mpi_get_ready();
		vs_leave();
	}
	return (local_function)vs_resolve(&hook->real);
}

/* Libraries use these names too. A noted call that lies no higher was left by longjmp. */
static inline bool is_nested(const struct vs_call_note *note, const void *frame)
{
	const struct vs_call *call = vs_thread_call();

	if (call && call->hook)
		return true;
	return note->caller && (uintptr_t)frame < note->frame;
}

static inline int forward(local_function real, const uintptr_t *w)
{
	return real(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9]);
}

static inline void clear_if_unwound(struct vs_call_note *const *note)
{
	if (VS_LIKELY(!*note))
		return;
	if ((*note)->caller && (*note)->raised && vs_enter()) {
		vs_local_call_raised(*note);
		vs_leave();
	}
	(*note)->caller = 0;
}

static inline int forward_noted(local_function real, const uintptr_t *words,
				struct vs_call_note *note)
{
	struct vs_call_note *open __attribute__((cleanup(clear_if_unwound))) = note;
	int result = forward(real, words);

	open->caller = 0;
	open = NULL;
	return result;
}

int vs_local_call(struct vs_mpi_hook *hook, const uintptr_t *words, const void *caller,
		  const void *frame)
{
	local_function real = (local_function)hook->real.address ?: first_call(hook);
	struct vs_call_note *note;
	int result;

	if (VS_UNLIKELY(!real))
		return VS_NO_SUCH_CALL;
	if (!vs_recording())
		return forward(real, words);
	note = vs_own_note();
	if (VS_UNLIKELY(is_nested(note, frame)))
		return forward(real, words);
	vs_note_call(note, hook, words, VS_LOCAL_WORDS, caller, frame);
	result = forward_noted(real, words, note);
	if (VS_UNLIKELY(result))
		returned_error(hook, words, caller, result);
	return result;
}

int vs_local_steps(struct vs_mpi_hook *hook, const uintptr_t *words, const void *caller,
		   const void *frame)
{
	int result;

	if (hook->function == VS_MPI_Type_free)
		vs_type_freeing((const void *)words[0]);
	result = vs_local_call(hook, words, caller, frame);
	if (!result && hook->function == VS_MPI_Type_commit)
		vs_type_committed((const void *)words[0]);
	if (!result && hook->function == VS_MPI_Type_dup)
		vs_type_committed((const void *)words[1]);
	if (!result && hook->function == VS_MPI_Type_get_contents)
		vs_type_contents_given(vs_handle(words[0]),
				       (const void *)words[hook->large ? 8 : 6]);
	return result;
}
