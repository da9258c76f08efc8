/*
 * A test that repeats one that has just found nothing. Programs make these without pause, so the
 * hook only compares the arguments, marks the call as running, and counts it. All that the last
 * call left in struct vs_call still holds, in case this one has to be recorded after all.
 */
#ifndef VS_INTERPOSE_MPI_REPEATS_H
#define VS_INTERPOSE_MPI_REPEATS_H

#include "interpose/mpi/call.h"

/* MPI_Testany and MPI_Testsome have the most. */
#define VS_TEST_WORDS 5

/* From 0, or -1. The compiler works it out, as `letters` is the hook's row of mpi_calls.def. */
VS_INLINE int vs_position(const char *letters, char letter)
{
	return __builtin_strchr(letters, letter)
		       ? (int)(__builtin_strchr(letters, letter) - letters)
		       : -1;
}

VS_INLINE bool vs_same_word(const struct vs_call *call, const char *letters, const uintptr_t *words,
			    char letter)
{
	int at = vs_position(letters, letter);

	return at < 0 || VS_LIKELY(words[at] == call->words[at]);
}

/* A handle has four bytes or eight. A call to memcmp would make every test save its registers. */
VS_INLINE bool vs_same_handles(const struct vs_call *call, const char *handles)
{
	/* It is 0 for null pointers and absurd counts, which are the library's to refuse. */
	size_t size = call->handle_count * vs_abi.handle_size, at = size % sizeof(uint64_t);
	const char *kept = call->handles;

	if (at && VS_UNLIKELY(memcmp(handles, kept, sizeof(uint32_t))))
		return false;
	for (; at < size; at += sizeof(uint64_t))
		if (VS_UNLIKELY(memcmp(handles + at, kept + at, sizeof(uint64_t))))
			return false;
	return true;
}

VS_INLINE bool vs_asks_the_same(const struct vs_call *call, const char *letters,
				const uintptr_t *words)
{
	int requests = vs_position(letters, 'Q'), statuses = vs_position(letters, 's');

	return vs_same_word(call, letters, words, 'n') && vs_same_word(call, letters, words, 'Q') &&
	       vs_same_word(call, letters, words, 'h') && vs_same_word(call, letters, words, 'i') &&
	       vs_same_word(call, letters, words, 'f') && vs_same_word(call, letters, words, 'k') &&
	       vs_same_word(call, letters, words, 'p') &&
	       (statuses < 0 || VS_LIKELY(words[statuses] == call->given_statuses)) &&
	       (requests < 0 || vs_same_handles(call, (const void *)words[requests]));
}

/* Begins the call if it is a repeat, and then gives `words` our statuses. */
VS_INLINE struct vs_call *vs_begin_repeat(const struct vs_mpi_hook *hook, const char *letters,
					  uintptr_t *words, const void *caller, const void *frame)
{
	int statuses = vs_position(letters, 's');
	struct vs_call *call = vs_thread_call();

	if (VS_UNLIKELY(!call) || !vs_recording())
		return NULL;
	vs_set_busy(true);
	if (VS_UNLIKELY(call->empty_test != hook) || VS_UNLIKELY(call->hook) ||
	    VS_UNLIKELY(VS_PEEK(call->run.polls) >= call->pace.due) ||
	    !vs_asks_the_same(call, letters, words)) {
		vs_set_busy(false);
		return NULL;
	}
	call->hook = hook;
	call->caller = caller;
	call->frame = frame;
	call->serial++;
	if (statuses >= 0)
		words[statuses] = call->words[statuses];
	vs_self.announce = vs_announce_poll;
	return call;
}

/* Ends the call, if counting it is all that there is to do. */
VS_INLINE bool vs_end_repeat(const struct vs_ticket *ticket, const char *letters)
{
	int flag = vs_position(letters, 'f'), answer = flag < 0 ? vs_position(letters, 'k') : flag;
	struct vs_call *call = ticket->call;
	bool is_counted;

	vs_set_busy(true);
	is_counted = VS_LIKELY(vs_self.announce) && VS_LIKELY(call == vs_thread_call()) &&
		     VS_LIKELY(call->serial == ticket->serial) &&
		     VS_LIKELY(!*(const int *)call->words[answer]) &&
		     vs_poll_run_repeats(&call->run);
	if (VS_LIKELY(is_counted)) {
		call->hook = NULL;
		vs_self.announce = NULL;
	}
	vs_set_busy(false);
	return is_counted;
}

/* Makes the call that vs_begin_repeat() has begun. */
VS_INLINE int vs_repeat(struct vs_call *call, const struct vs_mpi_hook *hook, const char *letters,
			const uintptr_t *w)
{
	int (*real)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t) = hook->real.address;
	struct vs_ticket ticket
		__attribute__((cleanup(vs_abandon_if_unwound))) = { call, call->serial };
	int result;

	vs_set_busy(false);
	result = real(w[0], w[1], w[2], w[3], w[4]);
	if (__builtin_expect(result || !vs_end_repeat(&ticket, letters), 0))
		vs_call_returned(ticket, result);
	ticket.call = NULL;
	return result;
}

#endif
