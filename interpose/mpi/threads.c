/* What each thread keeps between its MPI calls: buffers, and its run of empty polls. */
#include "interpose/mpi/turns.h"

#include <stdlib.h>
#include <utlist.h>

#define SEEN_SLOTS 8192
#define MAX_SEEN (SEEN_SLOTS / 2)

/* The distinct polls of a run. Slots of an earlier epoch are free, so clearing costs nothing. */
struct vs_seen_polls {
	uint64_t epoch;
	uint32_t checkpoint; /* the latest before this epoch */
	unsigned count;
	struct {
		uint64_t hash, epoch;
	} slots[SEEN_SLOTS];
};

struct vs_call *vs_threads;
VS_THREAD_LOCAL struct vs_call *vs_own_call;
struct vs_turn vs_turns[VS_TURNS];
VS_THREAD_LOCAL struct vs_turn *vs_own_turn;

static pthread_key_t cleanup_key;
static bool has_cleanup_key;
atomic_bool vs_any_thread_called;

static void free_thread(void *data)
{
	struct vs_call *call = data;

	if (call != vs_own_call || !vs_enter_if_attached())
		return;
	vs_own_call = NULL;
	vs_self.announce = NULL;
	pthread_mutex_lock(&vs_mpi_lock);
	DL_DELETE(vs_threads, call);
	pthread_mutex_unlock(&vs_mpi_lock);
	vs_wait_lists_free(call->lists);
	vs_comm_cache_clear(&call->comms);
	for (int use = 0; use < VS_BUFFERS; use++)
		free(call->buffers[use].data);
	free(call->seen);
	free(call);
	vs_leave();
}

struct vs_call *vs_thread_make_call(void)
{
	struct vs_call *call = calloc(1, sizeof(*call));

	if (!call)
		return NULL;
	call->tid = vs_self.tid;
	pthread_mutex_lock(&vs_mpi_lock);
	vs_sharing_join();
	vs_any_thread_called = true;
	DL_APPEND(vs_threads, call);
	if (!has_cleanup_key)
		has_cleanup_key = !pthread_key_create(&cleanup_key, free_thread);
	if (has_cleanup_key)
		pthread_setspecific(cleanup_key, call);
	pthread_mutex_unlock(&vs_mpi_lock);
	return vs_own_call = call;
}

bool vs_thread_joins(void)
{
	if (vs_own_call)
		return true;
	if (!vs_any_thread_called)
		return false;
	pthread_mutex_lock(&vs_mpi_lock);
	vs_sharing_join();
	pthread_mutex_unlock(&vs_mpi_lock);
	return true;
}

void *vs_buffer_grow(struct vs_buffer *buffer, size_t size)
{
	free(buffer->data);
	buffer->data = malloc(size);
	buffer->size = buffer->data ? size : 0;
	return buffer->data;
}

static uint64_t hash_poll(const struct vs_call *call)
{
	uint64_t hash = vs_mix(0, call->hook->function);

	if (call->list)
		return vs_mix(hash, call->list->digest);
	for (size_t i = 0; i < call->handle_count; i++)
		hash = vs_mix(hash, vs_handle_at(call->handles, i));
	if (call->info->kind == VS_KIND_PROBE) {
		hash = vs_mix(hash, vs_handle(vs_word(call, 'm')));
		hash = vs_mix(vs_mix(hash, (uint32_t)vs_word(call, 'S')),
			      (uint32_t)vs_word(call, 'G'));
	} else if (call->info->kind == VS_KIND_OPAQUE || call->info->kind == VS_KIND_EPOCH) {
		hash = vs_mix(hash, vs_handle(call->words[0]));
	}
	return hash;
}

bool vs_poll_is_new(struct vs_call *call)
{
	uint32_t checkpoint = VS_PEEK(vs_checkpoints);
	struct vs_seen_polls *seen = call->seen;
	uint64_t hash;
	size_t at;

	if (!seen)
		call->seen = seen = calloc(1, sizeof(*seen));
	if (!seen)
		return !call->empty_test;
	if (!VS_PEEK(call->run.polls) || !seen->epoch || seen->checkpoint != checkpoint) {
		seen->epoch++;
		seen->count = 0;
		seen->checkpoint = checkpoint;
	} else if (call->empty_test) {
		return false;
	}
	hash = hash_poll(call);
	at = hash % SEEN_SLOTS;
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

unsigned vs_polls_seen(void)
{
	const struct vs_call *call = vs_own_call;

	return call && call->seen && VS_PEEK(call->run.polls) ? call->seen->count : 0;
}

static void report_run(struct vs_call *call)
{
	vs_emit_as(call->tid, 0,
		   VS_EVENT(mpi_polling, .empty_polls = vs_poll_run_report(&call->run),
			    .since_ns = VS_PEEK(call->run.since_ns),
			    .away = VS_PEEK(call->pace.away_ns)));
}

void vs_polls_extend(struct vs_call *call)
{
	if (vs_poll_run_extend(&call->run, true))
		report_run(call);
}

void vs_mpi_capture(void)
{
	struct vs_call *call;

	pthread_mutex_lock(&vs_mpi_lock);
	vs_sharing.is_read = true;
	atomic_thread_fence(memory_order_seq_cst);
	DL_FOREACH(vs_threads, call) {
		if (vs_poll_run_is_live(&call->run))
			report_run(call);
	}
	vs_sharing.is_read = false;
	pthread_mutex_unlock(&vs_mpi_lock);
}

void vs_mpi_disown(void)
{
	struct vs_call *call;

	memset(vs_turns, 0, sizeof(vs_turns));
	vs_sharing_disown();
	vs_requests_disown();
	vs_comms_disown();
	vs_types_disown();
	vs_locks_disown();
	DL_FOREACH(vs_threads, call) {
		call->hook = call->empty_test = NULL;
		call->tid = (uint32_t)vs_page->pid; /* only the thread that forked is left */
		call->lists = NULL;
		call->open_as = 0;
		VS_POKE(call->run.polls, 0);
		memset(&call->comms, 0, sizeof(call->comms));
		memset(call->sites, 0, sizeof(call->sites));
	}
}
