/*
 * buffer-reused: two calls of a rank use the same memory at once, and one of them writes it. A pair
 * is judged once both are over, when it is known that both took effect and what each received.
 */
#include "analyzers/mpi/calls.h"
#include "analyzers/mpi/pending.h"
#include "replay/model/per_process.h"

#include <inttypes.h>

#define DISJOINT_BITS 12
#define MAX_PAIRS 4096

/* One call's use of memory. A pair holds all that its two uses point to. */
struct use {
	struct vs_mark at;
	struct vs_data data;
	struct vs_op *op;
	struct vs_rma *access;
	bool is_written;
};

enum judgement { UNDECIDED, HARMLESS, DOUBTFUL, WRONG };

struct pair {
	struct use earlier, later;
	enum judgement judgement;
	int64_t address; /* that both use */
};

struct notes {
	struct vs_per_process pending;
	struct vs_map pairs; /* one for each two places of a process */
	/* Interleaved types are slow to compare, and a loop compares the same ones again. */
	uint64_t disjoint[1 << DISJOINT_BITS];
	enum { UNKNOWN, BLOCKS, LASTS, PARTITIONED } manners[VS_MPI_FUNCTIONS];
};

static struct vs_pending *pending_of(const struct notes *notes, const struct vs_process *process)
{
	return vs_value_of(&notes->pending, process);
}

static bool has_pending(const struct notes *notes, const struct vs_process *process)
{
	return pending_of(notes, process) && pending_of(notes, process)->count;
}

static struct use use_of(const struct vs_busy_buffer *buffer)
{
	struct vs_op *op = buffer->op;
	struct vs_rma *access = buffer->access;

	if (op)
		return (struct use){ op->at, buffer->is_written ? op->received : op->sent, op, NULL,
				     buffer->is_written };
	return (struct use){ access->at, buffer->is_written ? access->received : access->sent, NULL,
			     access, buffer->is_written };
}

static struct use held(const struct use *use)
{
	return (struct use){ use->at, vs_data_get(&use->data), use->op ? vs_op_get(use->op) : NULL,
			     vs_rma_get(use->access), use->is_written };
}

static void let_go(struct pair *pair)
{
	struct use *uses[] = { &pair->earlier, &pair->later };

	for (size_t i = 0; i < VS_COUNT(uses); i++) {
		vs_data_put(&uses[i]->data);
		vs_op_put(uses[i]->op);
		vs_rma_put(uses[i]->access);
	}
}

static void free_pair(void *pair)
{
	let_go(pair);
	free(pair);
}

static int peer_of(const struct use *use)
{
	if (use->op)
		return use->op->any_source ? VS_ANY : use->op->peer;
	return use->access ? use->access->target : VS_NO_MEMBER;
}

static int tag_of(const struct use *use)
{
	return use->op && !use->op->any_tag ? use->op->tag : VS_ANY;
}

static bool fill_one_buffer(const struct use *a, const struct use *b)
{
	return a->is_written && b->is_written && a->data.address == b->data.address;
}

static bool is_atomic(const struct use *use)
{
	return use->access && use->access->effect >= VS_RMA_FETCHES;
}

/* As benchmarks do with a window of messages, and locks with results that they do not need. */
static bool discard_their_data(const struct use *a, const struct use *b, bool is_one_line)
{
	return fill_one_buffer(a, b) &&
	       ((is_one_line && peer_of(a) == peer_of(b) && tag_of(a) == tag_of(b)) ||
		(is_atomic(a) && is_atomic(b)));
}

static bool is_void(const struct use *use)
{
	if (use->op)
		return vs_is_lost_from_view(use->op) || use->op->error || use->op->is_guessed;
	return use->access && use->access->is_refused;
}

static bool is_over(const struct use *use)
{
	return use->op ? use->op->done : !use->access || use->access->is_released;
}

static bool is_receive(const struct use *use)
{
	return use->op && use->op->kind == VS_RECEIVE;
}

static bool has_unknown_length(const struct use *use)
{
	return is_receive(use) && (!use->op->partner.process || use->op->partner_bytes < 0);
}

static struct vs_data touched(const struct use *use)
{
	return is_receive(use) ? vs_filled_part(use->op) : use->data;
}

/* The receive was posted ahead for the answer to that send: ping-pong in one buffer. */
static bool is_reply(const struct use *receive, const struct use *send)
{
	return is_receive(receive) && send->op && send->op->kind == VS_SEND &&
	       receive->op->partner.process == send->op->partner.process &&
	       receive->op->partner.time > send->at.time;
}

/* The peer had taken that message whole before it answered, as in ScaLAPACK's reductions. */
static bool is_certain_reply(const struct use *receive, const struct use *send)
{
	const struct vs_mark *taken = is_reply(receive, send) ? &send->op->partner : NULL;

	return taken && taken->process && taken->function == VS_MPI_Recv &&
	       !taken->process->runtime.threaded && taken->time < receive->op->partner.time;
}

static enum judgement judge(struct pair *pair)
{
	const struct use *a = &pair->earlier, *b = &pair->later;
	struct vs_data first = touched(a), second = touched(b);

	if (is_void(a) || is_void(b))
		return HARMLESS;
	if (!is_over(a) || !is_over(b))
		return UNDECIDED;
	if (!vs_data_overlap(&first, &second, &pair->address) || is_certain_reply(a, b))
		return HARMLESS;
	if (has_unknown_length(a) || has_unknown_length(b) || is_reply(a, b))
		return DOUBTFUL;
	return WRONG;
}

static void note_pair(struct notes *notes, const struct use *earlier, const struct use *later)
{
	struct vs_key key = VS_KEY(later->at.process->number, earlier->at.site, later->at.site);
	struct pair *pair = vs_map_get(&notes->pairs, key);

	if (!pair && vs_map_count(&notes->pairs) >= MAX_PAIRS + notes->pending.by_number.len)
		return;
	if (pair && pair->judgement == UNDECIDED)
		pair->judgement = judge(pair);
	if (pair && pair->judgement != HARMLESS)
		return;
	pair = vs_map_ensure(&notes->pairs, key, sizeof(*pair));
	let_go(pair);
	*pair = (struct pair){ held(earlier), held(later), UNDECIDED, 0 };
}

static uint64_t mixed(uint64_t hash, const struct vs_data *data)
{
	const uint64_t odd = 0x9e3779b97f4a7c15ULL;

	return (((hash ^ (uintptr_t)data->type) * odd ^ data->address) * odd ^ data->count) * odd;
}

static void compare(struct notes *notes, const struct use *earlier, const struct use *later)
{
	uint64_t hash = mixed(mixed(0, &earlier->data), &later->data);
	uint64_t *disjoint = &notes->disjoint[hash >> (64 - DISJOINT_BITS)];
	int64_t address;

	if (*disjoint == hash ||
	    discard_their_data(earlier, later, earlier->at.site == later->at.site))
		return;
	if (!vs_data_overlap(&earlier->data, &later->data, &address))
		*disjoint = hash;
	else if (!is_void(earlier) && !vs_has_called_back_since(&earlier->at))
		note_pair(notes, earlier, later);
}

/* The two halves of an MPI_Isendrecv. Whether its own arguments overlap is another's question. */
static bool are_one_call(const struct use *send, const struct use *receive)
{
	return send->op && receive->op && send->op->kind == VS_SEND && is_receive(receive) &&
	       send->at.function == receive->at.function && send->op->id == receive->op->id - 1;
}

/* Gives `buffer` its bounds, and returns false if it has none. */
static bool check(struct notes *notes, const struct vs_mark *at, const struct vs_data *data,
		  struct vs_busy_buffer *buffer)
{
	const struct vs_busy_buffer *rivals[VS_FEW_BUFFERS];
	struct vs_bounds bounds;
	size_t count;

	if (!data->type || !vs_data_bounds(data, &bounds) || bounds.from <= 0)
		return false;
	buffer->from = (uint64_t)bounds.from;
	buffer->to = (uint64_t)bounds.to;
	count = has_pending(notes, at->process)
			? vs_pending_rivals(pending_of(notes, at->process), buffer, rivals)
			: 0;
	for (size_t i = 0; i < count; i++) {
		struct use earlier = use_of(rivals[i]);
		struct use later = { *at, *data, buffer->op, buffer->access, buffer->is_written };

		if (!are_one_call(&earlier, &later))
			compare(notes, &earlier, &later);
	}
	return true;
}

static void start(struct notes *notes, const struct vs_mark *at, const struct vs_data *sent,
		  const struct vs_data *received, struct vs_busy_buffer read, bool lasts)
{
	struct vs_busy_buffer written = { .op = read.op,
					  .access = read.access,
					  .is_written = true };
	bool reads = check(notes, at, sent, &read), writes = check(notes, at, received, &written);

	if (lasts && reads)
		vs_pending_add(
			vs_ensure_value(&notes->pending, at->process, sizeof(struct vs_pending)),
			&read);
	if (lasts && writes)
		vs_pending_add(
			vs_ensure_value(&notes->pending, at->process, sizeof(struct vs_pending)),
			&written);
}

static int manner_of(struct notes *notes, unsigned function)
{
	if (function >= VS_MPI_FUNCTIONS)
		return UNKNOWN;
	if (!notes->manners[function]) {
		const struct vs_mpi_info *info = vs_mpi_info(function);

		notes->manners[function] = vs_mpi_takes(info, 'p') ? PARTITIONED
					   : vs_mpi_blocks(info)   ? BLOCKS
								   : LASTS;
	}
	return notes->manners[function];
}

/* A partition may be used before it is ready, and after it has arrived. */
static void op_started(void *notes, struct vs_op *op)
{
	int manner = manner_of(notes, op->at.function);

	if ((manner == LASTS || (manner == BLOCKS && has_pending(notes, op->at.process))) &&
	    op->peer != VS_PROC_NULL && !op->invalid && !op->is_restated)
		start(notes, &op->at, &op->sent, &op->received, (struct vs_busy_buffer){ .op = op },
		      manner == LASTS);
}

static void op_done(void *notes, struct vs_op *op, const struct vs_mark *in)
{
	if (has_pending(notes, op->at.process))
		vs_pending_remove(pending_of(notes, op->at.process), op);
}

static void access_started(void *notes, struct vs_rma *access)
{
	static const struct vs_data ignored;

	start(notes, &access->at, access->effect == VS_RMA_FETCHES ? &ignored : &access->sent,
	      &access->received, (struct vs_busy_buffer){ .access = access }, true);
}

static void access_released(void *notes, struct vs_rma *access)
{
	if (has_pending(notes, access->at.process))
		vs_pending_remove(pending_of(notes, access->at.process), access);
}

static void io_started(void *notes, const struct vs_mark *at, const struct vs_data *memory,
		       bool is_read, struct vs_op *request)
{
	if (request)
		start(notes, at, &request->sent, &request->received,
		      (struct vs_busy_buffer){ .op = request }, true);
	else if (has_pending(notes, at->process))
		check(notes, at, memory, &(struct vs_busy_buffer){ .is_written = is_read });
}

static void cite(struct vs_node *finding, const struct use *use, const char *remark)
{
	const char *memory = vs_text(finding->pool, "%s 0x%" PRIx64 "%s",
				     use->is_written ? "into" : "from", use->data.address, remark);

	if (use->op && use->op->kind != VS_LOCAL_OP)
		vs_cite_op(finding, use->op, memory);
	else
		VS_CITE(finding, &use->at, vs_function_name(&use->at), "%s %s",
			vs_data_text(finding->pool, &use->data), memory);
}

static void report(struct vs_graph *graph, const struct pair *pair)
{
	const struct use *earlier = &pair->earlier, *later = &pair->later;
	const struct vs_process *process = later->at.process;
	struct vs_node *finding = vs_add_fault(graph, VS_BUFFER_REUSED, later->at.time);

	vs_blame(finding, process);
	cite(finding, later, "");
	cite(finding, earlier, ", still pending at the next call");
	VS_SAY(finding, "%s called %s to %s memory that a pending %s was still %s", process->name,
	       vs_function_name(&later->at), later->is_written ? "write into" : "read from",
	       vs_function_name(&earlier->at), earlier->is_written ? "writing" : "reading");
	finding->advice = earlier->access ? "complete the first call with a flush, an unlock or a "
					    "fence before the second, or give each its own buffer"
					  : "wait for the first call before the second, or give "
					    "each its own buffer";
	finding->is_warning = pair->judgement == DOUBTFUL;
	vs_doubt(finding, has_unknown_length(earlier) || has_unknown_length(later));
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH_VALUE(struct pair, pair, ((struct notes *)notes)->pairs) {
		const char *line;
		bool is_one_line;

		pair->judgement = judge(pair);
		if (pair->judgement < DOUBTFUL)
			continue;
		/* A loop may have been unrolled. */
		line = vs_site_of(&pair->later.at).line;
		is_one_line = pair->earlier.at.site == pair->later.at.site ||
			      (line && vs_same_text(line, vs_site_of(&pair->earlier.at).line));
		if (!discard_their_data(&pair->earlier, &pair->later, is_one_line))
			report(graph, pair);
	}
}

static void release(void *data)
{
	struct notes *notes = data;

	VS_EACH(pending, notes->pending.values)
		vs_pending_clear(*pending);
	vs_per_process_clear(&notes->pending, free);
	vs_map_clear(&notes->pairs, free_pair);
}

VS_MPI_ANALYZER(mpi_reuse, .op_started = op_started, .op_done = op_done,
		.access_started = access_started, .access_released = access_released,
		.io_started = io_started);
