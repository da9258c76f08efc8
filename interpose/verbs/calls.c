#include "interpose/verbs/calls.h"

#include "interpose/mpi/call.h"

#include <errno.h>
#include <fcntl.h>

VS_THREAD_LOCAL bool vs_wrapping;
VS_THREAD_LOCAL struct vs_context *vs_latest_context;

int vs_object_error(const void *made)
{
	return made ? 0 : vs_self.saved_errno ?: EIO;
}

int vs_code_error(int result)
{
	return result == -1 ? vs_object_error(NULL) : result < 0 ? -result : result;
}

void vs_record_call(enum vs_verb verb, enum vs_kind kind, void *handle, uint64_t value, int result,
		    const void *caller)
{
	if (!vs_enter())
		return;
	VS_EMIT(verb_call, .verb = verb, .object = vs_get_id(kind, handle, caller), .value = value,
		.error = vs_code_error(result), .site = vs_stack(caller));
	vs_leave();
}

void vs_wait_begin(struct vs_wait *wait, enum vs_verb verb, uint32_t object, bool counts,
		   const void *caller)
{
	*wait = (struct vs_wait){ .verb = verb,
				  .object = object,
				  .site = vs_short_stack(caller),
				  .open = true,
				  .counted = counts && !vs_thread_serves_mpi() };
	VS_EMIT(verb_wait, .verb = verb, .object = object, .site = wait->site);
	if (wait->counted)
		vs_note_waiting(1);
	vs_self.status->listening = !wait->counted;
}

void vs_wait_end(struct vs_wait *wait)
{
	if (wait->counted)
		vs_note_waiting(-1);
	vs_self.status->listening = false;
	wait->open = wait->counted = false;
}

void vs_wait_cancelled(struct vs_wait *wait)
{
	if (!wait->open)
		return;
	vs_wait_end(wait);
	if (!vs_enter())
		return;
	VS_EMIT(verb_call, .verb = wait->verb, .object = wait->object, .error = ECANCELED,
		.site = wait->site);
	vs_leave();
}

bool vs_fd_blocks(int fd)
{
	int flags = fcntl(fd, F_GETFL);

	return flags < 0 || !(flags & O_NONBLOCK);
}

void vs_read_failed(enum vs_verb verb, enum vs_kind kind, void *handle, const void *caller)
{
	if (errno != EAGAIN)
		vs_record_call(verb, kind, handle, 0, -1, caller);
	else if (verb == VS_VERB_GET_CQ_EVENT && !vs_thread_serves_mpi())
		vs_note_poll(vs_coarse_now());
}

int vs_destroy(enum vs_verb verb, enum vs_kind kind, void *handle, void *real, const void *caller)
{
	bool returns_nothing = verb == VS_VERB_UNIMPORT_PD || verb == VS_VERB_UNIMPORT_MR;
	int (*destroy)(void *handle) = real;
	VS_WAIT_SCOPE struct vs_wait wait = { 0 };
	struct vs_claim claim;
	int result, error;
	uint32_t id;

	if (!vs_enter())
		return destroy(handle);
	id = vs_known_id(kind, handle);
	claim = vs_change_begin(vs_object_find(kind, handle));
	/* These wait until every event of the object has been acknowledged. */
	if (kind == VS_CQ || kind == VS_QP || kind == VS_SRQ)
		vs_wait_begin(&wait, verb, id, true, caller);
	vs_leave();
	result = destroy(handle);
	vs_wait_end(&wait);
	if (!vs_enter())
		return result;
	error = returns_nothing ? 0 : vs_code_error(result);
	/* A context is freed even if closing it fails. */
	vs_change_end(claim, !error || kind == VS_CONTEXT);
	VS_EMIT(destroy, .verb = verb, .object = id, .error = error, .site = vs_stack(caller));
	vs_leave();
	return result;
}
