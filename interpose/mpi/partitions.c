/* Partitioned sends and receives. A start is one message of all the partitions together. */
#include "interpose/mpi/persistent.h"

#include <stdlib.h>

#define MAX_PARTITIONS (1 << 24)
#define MAX_ENVELOPES 65536
#define WORD_BITS 64

/* Changes with the requests locked. */
struct vs_partitions {
	uint32_t ordinal, count;
	uint32_t unmarked, first_unmarked;
	uint64_t marks[]; /* those that are ready; of a receive, that were seen to arrive */
};

struct envelope {
	uintptr_t key;
	uint32_t requests;
	UT_hash_handle hh;
};

static struct envelope *envelopes;

static bool is_send(const struct vs_work *work)
{
	return work->function == VS_MPI_Psend_init;
}

/* With the requests locked. 0 if it cannot be counted. */
static uint32_t next_ordinal(const struct vs_work *work)
{
	const struct vs_envelope *side = is_send(work) ? &work->send : &work->recv;
	uintptr_t key = vs_mix(vs_mix(0, (uint64_t)work->comm->id << 1 | is_send(work)),
			       (uint64_t)(uint32_t)side->peer << 32 | (uint32_t)side->tag);
	struct envelope *found;

	VS_HASH_FIND(envelopes, &key, found);
	if (found)
		return ++found->requests;
	found = HASH_COUNT(envelopes) < MAX_ENVELOPES ? malloc(sizeof(*found)) : NULL;
	if (!found)
		return 0;
	*found = (struct envelope){ .key = key };
	VS_HASH_ADD(envelopes, found);
	if (found->hh.tbl)
		return ++found->requests;
	free(found);
	return 0;
}

static size_t size_of_marks(uint32_t count)
{
	return (count / WORD_BITS + 1) * sizeof(uint64_t);
}

/* The count is an MPI_Count, though these calls have no large-count form. */
static void read_envelope(struct vs_call *call)
{
	bool sends = is_send(&call->work);
	struct vs_envelope *side = sends ? &call->work.send : &call->work.recv;

	vs_call_comm(call);
	*side = (struct vs_envelope){
		.peer = vs_abi_rank(vs_int(call, sends ? 'd' : 'S')),
		.tag = vs_abi_tag(vs_int(call, sends ? 'g' : 'G')),
		.type = vs_use_type(vs_handle(vs_word(call, sends ? 't' : 'T'))),
		.buffer = vs_word(call, sends ? 'b' : 'B'),
	};
	if (__builtin_mul_overflow((int64_t)vs_word(call, sends ? 'c' : 'C'), vs_int(call, 'p'),
				   &side->count))
		side->count = INT64_MAX;
}

static void open_init(struct vs_call *call)
{
	uint32_t count = (uint32_t)vs_int(call, 'p');

	vs_call_emit_enter(call);
	if (count <= MAX_PARTITIONS)
		VS_EMIT(mpi_partitions, .partitions = count);
}

static void finish_init(struct vs_call *call, enum vs_mpi_error error)
{
	uint32_t count = (uint32_t)vs_int(call, 'p'), ordinal;
	const void *place = vs_pointer(call, 'q');
	struct vs_request *request;
	bool alone;

	if (error || !place)
		return;
	read_envelope(call);
	vs_call_add_request(call, true);
	vs_requests_get(VS_REQUESTS, place, place, 1, &request);
	alone = vs_lock_requests();
	ordinal = next_ordinal(&call->work);
	if (request && !request->partitions && count <= MAX_PARTITIONS) {
		request->partitions =
			calloc(1, sizeof(struct vs_partitions) + size_of_marks(count));
		if (request->partitions)
			*request->partitions = (struct vs_partitions){ ordinal, count, 0, 0 };
	}
	vs_unlock_requests(alone);
	vs_requests_put(&request, 1);
}

void vs_emit_partitions(const struct vs_request *request)
{
	const struct vs_partitions *partitions = request->partitions;
	const struct vs_work *work = &request->work;

	vs_emit_as(vs_self.tid, vs_self.call,
		   VS_EVENT(mpi_partitions, .op = work->op ?: work->recv_op,
			    .ordinal = partitions->ordinal, .round = request->history.starts,
			    .partitions = partitions->count,
			    .unready = is_send(work) ? partitions->unmarked : 0,
			    .first_unready = is_send(work) ? partitions->first_unmarked : 0));
}

/* These messages are matched apart from all others, and so have no `channel_seq`. */
void vs_start_partitioned(struct vs_call *call, struct vs_request *request)
{
	struct vs_partitions *partitions = request->partitions;
	struct vs_work *work = &request->work;

	memset(partitions->marks, 0, size_of_marks(partitions->count));
	partitions->unmarked = partitions->count;
	partitions->first_unmarked = 0;
	work->tid = vs_self.tid;
	if (is_send(work)) {
		struct vs_ev_mpi_send event;

		work->op = vs_new_op(call);
		work->channel_seq = 0;
		work->variety = VS_IS_STANDARD;
		event = vs_send_event(work);
		work->origin = vs_origin_of(vs_emit_mpi_send(vs_self.tid, vs_self.call, &event));
		vs_total_send(work->function, event.peer, event.count, event.type_size);
	} else {
		struct vs_ev_mpi_recv event;

		work->recv_op = vs_new_op(call);
		event = vs_recv_event(work);
		work->recv_origin =
			vs_origin_of(vs_emit_mpi_recv(vs_self.tid, vs_self.call, &event));
	}
	vs_emit_partitions(request);
}

static bool is_marked(const struct vs_partitions *partitions, uint32_t index)
{
	return partitions->marks[index / WORD_BITS] >> index % WORD_BITS & 1;
}

/* Returns whether that changed anything. */
static bool mark(struct vs_partitions *partitions, int partition)
{
	uint32_t index = (uint32_t)partition;

	if (index >= partitions->count || is_marked(partitions, index))
		return false;
	partitions->marks[index / WORD_BITS] |= (uint64_t)1 << index % WORD_BITS;
	partitions->unmarked--;
	while (is_marked(partitions, partitions->first_unmarked))
		partitions->first_unmarked++;
	return true;
}

bool vs_note_arrived(const struct vs_call *call, struct vs_request *request)
{
	bool alone = vs_lock_requests();
	bool is_news = request->active &&
		       (!request->partitions || mark(request->partitions, vs_int(call, 'p')));

	vs_unlock_requests(alone);
	return is_news;
}

static void mark_ready(const struct vs_call *call, struct vs_partitions *partitions)
{
	const int *list = vs_pointer(call, 'i');
	int first = vs_int(call, 'p'), last = vs_has(call, 'K') ? vs_int(call, 'K') : first;

	if (vs_has(call, 'i')) {
		for (int i = 0; list && i < MIN(first, (int)partitions->count); i++)
			mark(partitions, list[i]);
	} else if (first >= 0 && last < (int)partitions->count) {
		for (int partition = first; partition <= last; partition++)
			mark(partitions, partition);
	}
}

/* Before the real call, after which another thread may end the request and start it again. */
static void open_ready(struct vs_call *call)
{
	uintptr_t handle = vs_word(call, 'h');
	struct vs_request *request;
	bool alone;

	vs_call_emit_enter(call);
	vs_requests_get(VS_REQUESTS, &handle, NULL, 1, &request);
	alone = vs_lock_requests();
	if (request && request->partitions && request->active && is_send(&request->work)) {
		mark_ready(call, request->partitions);
		vs_emit_partitions(request);
	}
	vs_unlock_requests(alone);
	vs_requests_put(&request, 1);
}

const struct vs_steps vs_partitioned_init_steps = { NULL, open_init, finish_init };
const struct vs_steps vs_ready_steps = { .open = open_ready };
