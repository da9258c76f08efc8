#include "replay/layers/verbs/verbs.h"
#include "replay/model/intervals.h"

#include <sys/param.h>

#define MAX_SLOTS 65536
#define LEAST_CACHE_BITS 4
#define MOST_CACHE_BITS 10
#define MAX_NEIGHBOURS 8
#define MAX_CLASHES 64
#define SMALLEST_RING 3
/* A read is compared with so many of the latest sends, on so many QPs. */
#define MAX_SENDS 8
#define MAX_QPS 8

/* An address at which requests have written. It stays, so that its next use needs no search. */
struct slot {
	struct vs_interval bytes; /* the most that any of them wrote */
	bool has_neighbours;
	struct vs_use latest;
	int64_t filled, filled_before; /* when that completed, and the one before it */
};

struct vs_slots {
	struct vs_intervals all;
	unsigned cache_bits;
	struct slot *cache[];
};

static bool is_judged(const struct vs_qp *qp, struct vs_queue *queue, const struct vs_wqe *wqe)
{
	const struct vs_process *process = wqe->at.process;
	struct vs_habits *habits = &queue->habits;

	if (!habits->is_known)
		*habits = (struct vs_habits){
			.is_known = true,
			.is_library = vs_is_library_qp(qp) ||
				      vs_code_is_in_runtime(process->code, wqe->at.site),
			.first_filled = VS_NEVER,
		};
	/* After a gap, a completion may be joined to an earlier post with the same wr_id. */
	return !habits->is_library && !habits->discards && wqe->sges == 1 && !wqe->is_found &&
	       !vs_has_gaps(process);
}

static struct vs_use use_of(const struct vs_qp *qp, const struct vs_queue *queue,
			    const struct vs_wqe *wqe, uint64_t bytes)
{
	bool is_receive = queue != &qp->sends;
	/* Headers may share memory with each other, and with the end of the slot before. */
	uint64_t header = is_receive && qp->type == IBV_QPT_UD ? VS_GRH_BYTES : 0;

	return (struct vs_use){ .posted = wqe->at,
				.queue = queue,
				.qp = qp,
				.from = wqe->local.addr + header,
				.to = wqe->local.addr + MIN(bytes, wqe->local.length),
				.wr_id = wqe->wr_id,
				.number = wqe->number,
				.opcode = wqe->opcode,
				.is_receive = is_receive };
}

static bool overlap(const struct vs_use *a, const struct vs_use *b)
{
	return MAX(a->from, b->from) < MIN(a->to, b->to);
}

static void note_clash(enum vs_clash_kind kind, const struct vs_use *a, const struct vs_use *b)
{
	const struct vs_use *earlier = a->posted.time <= b->posted.time ? a : b;
	const struct vs_use *later = earlier == a ? b : a;
	struct vs_map *clashes = &vs_verbs(a->posted.process)->buffers.clashes;
	struct vs_key key = VS_KEY(kind, earlier->posted.site, later->posted.site);
	struct vs_clash *clash;

	if (vs_map_count(clashes) >= MAX_CLASHES && !vs_map_get(clashes, key))
		return;
	clash = vs_map_ensure(clashes, key, sizeof(*clash));
	if (!clash->count++)
		*clash = (struct vs_clash){ kind, *earlier, *later, 1 };
}

static void note_discarding(struct vs_habits *habits, const struct vs_use *use)
{
	habits->discards = vs_verbs(use->posted.process)->buffers.has_discarding_queue = true;
}

static struct vs_slots *new_slots(struct vs_intervals all, unsigned cache_bits)
{
	struct vs_slots *slots = vs_alloc(1, sizeof(*slots) + (sizeof(void *) << cache_bits));

	slots->all = all;
	slots->cache_bits = cache_bits;
	return slots;
}

static struct vs_slots *slots_of(struct vs_buffers *buffers)
{
	struct vs_slots *old = buffers->slots;

	if (!old)
		return buffers->slots = new_slots((struct vs_intervals){ 0 }, LEAST_CACHE_BITS);
	if (old->all.count >= MAX_SLOTS) {
		vs_intervals_clear(&old->all, free);
		buffers->slots = new_slots((struct vs_intervals){ 0 }, MOST_CACHE_BITS);
		free(old);
	} else if (old->cache_bits < MOST_CACHE_BITS &&
		   4 * old->all.count > 1U << old->cache_bits) {
		buffers->slots = new_slots(old->all, old->cache_bits + 1);
		free(old);
	}
	return buffers->slots;
}

/* A new one has no bytes yet. */
static struct slot *slot_at(struct vs_slots *slots, uint64_t from)
{
	struct slot **cached =
		&slots->cache[from * 0x9e3779b97f4a7c15ULL >> (64 - slots->cache_bits)];
	struct vs_interval *found;

	if (*cached && (*cached)->bytes.from == from)
		return *cached;
	if (vs_intervals_find(&slots->all, from, from + 1, &found, 1) && found->from == from)
		return *cached = (struct slot *)found;
	*cached = VS_NEW(struct slot);
	(*cached)->bytes.from = from;
	return *cached;
}

static void grow(struct vs_slots *slots, struct slot *slot, uint64_t to)
{
	if (slot->bytes.to)
		vs_intervals_remove(&slots->all, &slot->bytes);
	slot->bytes.to = to;
	vs_intervals_add(&slots->all, &slot->bytes);
	slot->has_neighbours = true;
}

static void compare_with_neighbours(struct vs_slots *slots, struct slot *slot,
				    const struct vs_use *use)
{
	struct vs_interval *found[MAX_NEIGHBOURS];
	size_t count = vs_intervals_find(&slots->all, slot->bytes.from, slot->bytes.to, found,
					 MAX_NEIGHBOURS);

	slot->has_neighbours = count > 1;
	for (size_t i = 0; i < count; i++) {
		struct slot *other = (struct slot *)found[i];

		if (other == slot)
			continue;
		other->has_neighbours = true;
		if (other->filled > use->posted.time && overlap(&other->latest, use))
			note_clash(VS_SHIFTED, &other->latest, use);
	}
}

/* The slot's latest request was still pending when this one was posted. */
static void judge_repeat(struct vs_habits *habits, const struct slot *slot,
			 const struct vs_use *use)
{
	bool is_ring = habits->slots >= SMALLEST_RING && slot->latest.queue == use->queue;
	bool is_third = slot->filled_before > use->posted.time;

	if (is_ring ? is_third && use->posted.time < habits->first_filled
		    : is_third || slot->latest.posted.site == use->posted.site)
		note_discarding(habits, use);
	else if (slot->latest.is_receive == use->is_receive)
		note_clash(is_ring ? VS_SAME_SLOT : VS_SAME_BUFFER, &slot->latest, use);
}

static void learn_habits(struct vs_habits *habits, const struct vs_use *use, uint64_t length,
			 bool is_new_slot, int64_t time)
{
	bool is_first = habits->first_filled == VS_NEVER;

	/* Its completions do not tell it where their data is. */
	if (!is_first && use->from != habits->addr && use->wr_id == habits->wr_id)
		note_discarding(habits, use);
	if (is_new_slot)
		habits->slots = length == habits->length ? habits->slots + 1 : 1;
	else if (length != habits->length)
		habits->slots = 0;
	habits->first_filled = is_first ? time : habits->first_filled;
	habits->addr = use->from;
	habits->length = length;
	habits->wr_id = use->wr_id;
}

void vs_note_filled(struct vs_qp *qp, struct vs_queue *queue, const struct vs_wqe *wqe,
		    uint64_t bytes, int64_t time)
{
	struct vs_slots *slots;
	struct slot *slot;
	struct vs_use use;

	if (!is_judged(qp, queue, wqe))
		return;
	use = use_of(qp, queue, wqe, bytes);
	if (use.from >= use.to)
		return;
	slots = slots_of(&vs_verbs(wqe->at.process)->buffers);
	slot = slot_at(slots, use.from);
	learn_habits(&queue->habits, &use, wqe->local.length, !slot->bytes.to, time);
	if (slot->bytes.to && slot->filled > use.posted.time)
		judge_repeat(&queue->habits, slot, &use);
	if (use.to > slot->bytes.to)
		grow(slots, slot, use.to);
	if (slot->has_neighbours)
		compare_with_neighbours(slots, slot, &use);
	slot->latest = use;
	slot->filled_before = slot->filled;
	slot->filled = time;
}

/* The end of an unsignaled send may be known by means that no trace shows. */
static bool needs_its_buffer(const struct vs_qp *qp, const struct vs_wqe *send)
{
	const struct vs_connection *connection = qp->connection;

	return send->signaled && !(send->flags & IBV_SEND_INLINE) && !vs_fetches(send) &&
	       send->sges == 1 && connection &&
	       !(connection->delivered && vs_no_later(send->number, connection->delivered));
}

static void compare_with_sends(const struct vs_qp *qp, const struct vs_use *fetch)
{
	const struct vs_wqe *send = qp->sends.open.list;

	for (size_t i = 0; i < MIN(qp->sends.open.count, MAX_SENDS); i++) {
		struct vs_use use;

		send = send->prev;
		/* A read behind a write is the usual way to flush it, or to check it. */
		if (!needs_its_buffer(qp, send) || (qp == fetch->qp && !vs_takes_a_receive(send)))
			continue;
		use = use_of(qp, &qp->sends, send, send->bytes);
		if (overlap(&use, fetch))
			note_clash(VS_READ_INTO_SEND, &use, fetch);
	}
}

void vs_check_fetch(struct vs_qp *qp, const struct vs_wqe *fetch)
{
	const struct vs_map *qps = &vs_verbs(fetch->at.process)->qps;
	struct vs_use use;

	if (!is_judged(qp, &qp->sends, fetch))
		return;
	use = use_of(qp, &qp->sends, fetch, fetch->bytes);
	if (vs_map_count(qps) > MAX_QPS) {
		compare_with_sends(qp, &use);
		return;
	}
	VS_EACH_VALUE(struct vs_qp, other, *qps)
		compare_with_sends(other, &use);
}

void vs_buffers_clear(struct vs_buffers *buffers)
{
	if (buffers->slots)
		vs_intervals_clear(&buffers->slots->all, free);
	free(buffers->slots);
	vs_map_clear(&buffers->clashes, free);
}
