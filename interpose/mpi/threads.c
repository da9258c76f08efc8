/* What each thread keeps between its MPI calls: buffers, and its run of empty polls. */
#include "interpose/mpi/call.h"

#include <stdlib.h>
#include <utlist.h>

#define SEEN_SLOTS 8192
#define MAX_SEEN (SEEN_SLOTS / 2)

/* The distinct polls of a run. Slots of an earlier epoch are free, so clearing costs nothing. */
struct vs_seen_polls {
	uint64_t epoch;
	unsigned count;
	struct {
		uint64_t hash, epoch;
	} slots[SEEN_SLOTS];
};

static struct vs_call *threads;
static VS_THREAD_LOCAL struct vs_call *own;
static pthread_key_t cleanup_key;
static bool has_cleanup_key;
static atomic_bool any_thread_called;

static void free_thread(void *data)
{
	struct vs_call *call = data;

	if (call != own || !vs_enter_if_attached())
		return;
	own = NULL;
	vs_self.announce = NULL;
	pthread_mutex_lock(&vs_mpi_lock);
	DL_DELETE(threads, call);
	pthread_mutex_unlock(&vs_mpi_lock);
	for (int use = 0; use < VS_BUFFERS; use++)
		free(call->buffers[use].data);
	free(call->seen);
	free(call);
	vs_leave();
}

struct vs_call *vs_thread_call(bool create)
{
	if (own || !create)
		return own;
	own = calloc(1, sizeof(*own));
	if (!own)
		return NULL;
	own->tid = vs_self.tid;
	any_thread_called = true;
	pthread_mutex_lock(&vs_mpi_lock);
	DL_APPEND(threads, own);
	if (!has_cleanup_key)
		has_cleanup_key = !pthread_key_create(&cleanup_key, free_thread);
	if (has_cleanup_key)
		pthread_setspecific(cleanup_key, own);
	pthread_mutex_unlock(&vs_mpi_lock);
	return own;
}

bool vs_thread_serves_mpi(void)
{
	return own ? own->hook != NULL : VS_PEEK(any_thread_called);
}

void *vs_call_buffer(struct vs_call *call, enum vs_buffer_use use, size_t size)
{
	struct vs_buffer *buffer = &call->buffers[use];

	if (size > buffer->size) {
		free(buffer->data);
		buffer->data = malloc(size);
		buffer->size = buffer->data ? size : 0;
	}
	return buffer->data;
}

static uint64_t hash_poll(const struct vs_call *call)
{
	uint64_t hash = vs_mix(0, call->hook->function);

	for (size_t i = 0; i < call->handle_count; i++)
		hash = vs_mix(hash, vs_handle_at(call->buffers[VS_HANDLES].data, i));
	if (call->info->kind == VS_KIND_PROBE) {
		hash = vs_mix(hash, vs_handle(vs_word(call, 'm')));
		hash = vs_mix(vs_mix(hash, (uint32_t)vs_word(call, 'S')),
			      (uint32_t)vs_word(call, 'G'));
	} else if (call->info->kind == VS_KIND_OPAQUE) {
		hash = vs_mix(hash, vs_handle(call->words[0]));
	}
	return hash;
}

bool vs_poll_is_new(struct vs_call *call)
{
	uint64_t hash = hash_poll(call);
	struct vs_seen_polls *seen = call->seen;
	size_t at = hash % SEEN_SLOTS;

	if (!seen)
		call->seen = seen = calloc(1, sizeof(*seen));
	if (!seen)
		return true;
	if (!VS_PEEK(call->run.polls) || !seen->epoch) {
		seen->epoch++;
		seen->count = 0;
	}
	for (; seen->slots[at].epoch == seen->epoch; at = (at + 1) % SEEN_SLOTS)
		if (seen->slots[at].hash == hash)
			return false;
	if (seen->count < MAX_SEEN) {
		seen->slots[at].hash = hash;
		seen->slots[at].epoch = seen->epoch;
		seen->count++;
	}
	return true;
}

static void report_run(struct vs_call *call)
{
	vs_emit_as(call->tid, 0,
		   VS_EVENT(mpi_polling, .empty_polls = vs_poll_run_report(&call->run),
			    .since_ns = VS_PEEK(call->run.since_ns)));
}

void vs_polls_extend(struct vs_call *call)
{
	if (vs_poll_run_extend(&call->run, true))
		report_run(call);
}

void vs_polls_end(struct vs_call *call)
{
	if (!VS_PEEK(call->run.polls))
		return;
	/* Locked, so that the agent cannot report the run after the event that ends it. */
	pthread_mutex_lock(&vs_mpi_lock);
	VS_POKE(call->run.polls, 0);
	pthread_mutex_unlock(&vs_mpi_lock);
}

void vs_mpi_capture(void)
{
	struct vs_call *call;

	pthread_mutex_lock(&vs_mpi_lock);
	DL_FOREACH(threads, call) {
		if (vs_poll_run_is_live(&call->run))
			report_run(call);
	}
	pthread_mutex_unlock(&vs_mpi_lock);
}

void vs_mpi_disown(void)
{
	struct vs_call *call;

	DL_FOREACH(threads, call) {
		call->hook = call->empty_test = NULL;
		call->tid = (uint32_t)vs_page->pid; /* only the thread that forked is left */
		VS_POKE(call->run.polls, 0);
	}
}

void vs_mpi_checkpoint(void)
{
}
