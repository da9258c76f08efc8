/* Operations from their call until they have been compared with those of the other members. */
#include "base/units.h"
#include "replay/layers/nccl/layer.h"

#include <sys/param.h>

/* Only a member that is not in the trace lets so many pile up. */
#define MOST_UNCOMPARED 4096
#define MOST_DISPUTED 256

int64_t vs_nccl_first_time(const struct vs_event *event, uint64_t first_ns)
{
	return MAX(0, MIN((int64_t)(first_ns & VS_TIME_MASK) + event->clock_shift, event->time));
}

#define OP_OF(fields) \
	(struct vs_nccl_op) \
	{ \
		*at, vs_nccl_member(at->process, (fields).comm), (fields).op, (fields).number, \
			(fields).batch, (fields).function, (fields).datatype, (fields).reduction, \
			false, (fields).peer, (fields).count \
	}

struct vs_nccl_op vs_nccl_op_of(const struct vs_event *event, const struct vs_mark *at)
{
	struct vs_nccl_op op;

	if (event->id == VS_EV_nccl_post)
		return OP_OF(event->as.nccl_post);
	op = OP_OF(event->as.nccl_recent_op);
	op.at.time = vs_nccl_first_time(event, event->as.nccl_recent_op.first_ns);
	return op;
}

/* ---- Comparing ---- */

uint64_t vs_nccl_bytes(const struct vs_nccl_op *op)
{
	static const uint8_t sizes[VS_NCCL_OTHER_DATATYPE] = { 1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1 };

	return op->datatype < VS_COUNT(sizes) ? op->count * sizes[op->datatype]
					      : VS_NCCL_NO_OPINION;
}

const struct vs_nccl_op *vs_nccl_part(const struct vs_nccl_member *member, uint32_t number)
{
	return vs_map_get(&member->collectives.ops, VS_KEY(number));
}

uint64_t vs_nccl_opinion(const struct vs_nccl_op *op, enum vs_nccl_dispute over)
{
	if (!op || op->function == VS_NCCL_UNHOOKED)
		return VS_NCCL_NO_OPINION;
	if (over == VS_NCCL_OVER_OPERATION)
		return op->function;
	if (over == VS_NCCL_OVER_ROOT)
		return (uint32_t)op->peer;
	if (over == VS_NCCL_OVER_SIZE)
		return vs_nccl_bytes(op);
	if (op->reduction >= VS_NCCL_OTHER_REDUCTION)
		return VS_NCCL_NO_OPINION;
	return (uint64_t)op->reduction << 8 | op->datatype;
}

static bool is_unanimous(const struct vs_nccl_comm *comm, uint32_t number,
			 enum vs_nccl_dispute over)
{
	uint64_t first = VS_NCCL_NO_OPINION;

	VS_EACH_MEMBER(member, comm) {
		uint64_t own = vs_nccl_opinion(vs_nccl_part(member, number), over);

		if (first == VS_NCCL_NO_OPINION)
			first = own;
		if (own != VS_NCCL_NO_OPINION && own != first)
			return false;
	}
	return true;
}

static enum vs_nccl_dispute compare(const struct vs_nccl_comm *comm, uint32_t number)
{
	for (int over = VS_NCCL_OVER_OPERATION; over <= VS_NCCL_OVER_REDUCTION; over++)
		if (!is_unanimous(comm, number, over))
			return over;
	return VS_NCCL_AGREED;
}

/* Of the calls that are kept of that one's batch from `from` to `to`, whatever their order. */
static uint64_t digest_of_batch(const struct vs_nccl_op *one, uint32_t from, uint32_t to)
{
	uint64_t sum = 0;

	VS_EACH_VALUE(struct vs_nccl_op, op, one->member->collectives.ops) {
		uint64_t opinions[VS_NCCL_OVER_REDUCTION];

		if (op->batch != one->batch || op->number < from || op->number > to)
			continue;
		for (int over = VS_NCCL_OVER_OPERATION; over <= VS_NCCL_OVER_REDUCTION; over++)
			opinions[over - 1] = vs_nccl_opinion(op, over);
		sum += vs_digest(opinions, sizeof(opinions));
	}
	return sum;
}

/* NCCL sorts the collectives of a group, so their order may do no harm. */
static bool is_only_reordered(const struct vs_nccl_comm *comm, uint32_t number, uint32_t from,
			      uint32_t to)
{
	uint64_t first = 0;

	VS_EACH_MEMBER(member, comm) {
		const struct vs_nccl_op *op = vs_nccl_part(member, number);
		uint64_t own = op ? digest_of_batch(op, from, to) : first;

		first = first ?: own;
		if (own != first)
			return false;
	}
	return true;
}

enum vs_nccl_dispute vs_nccl_dispute_in(const struct vs_nccl_comm *comm, uint32_t number)
{
	enum vs_nccl_dispute over = comm->is_unsure ? VS_NCCL_AGREED : compare(comm, number);

	return over && is_only_reordered(comm, number, 0, UINT32_MAX) ? VS_NCCL_AGREED : over;
}

static void forget(struct vs_nccl_comm *comm, uint32_t number)
{
	VS_EACH_MEMBER(member, comm)
		free(vs_map_take(&member->collectives.ops, VS_KEY(number)));
	free(vs_map_take(&comm->collectives, VS_KEY(number)));
}

/* All have called it. A dispute is kept, unless this one shows it to be a matter of order. */
static void settle(struct vs_nccl_comm *comm, uint32_t number)
{
	if (comm->disputed.len == MOST_DISPUTED || !compare(comm, number)) {
		forget(comm, number);
		return;
	}
	VS_PUSH(comm->disputed, number);
	if (!is_only_reordered(comm, comm->disputed.at[0], comm->disputed.at[0], number))
		return;
	VS_EACH(each, comm->disputed)
		forget(comm, *each);
	comm->disputed.len = 0;
}

/* ---- Sequences ---- */

struct vs_nccl_sequence *vs_nccl_flow(const struct vs_nccl_member *member,
				      enum vs_nccl_function function, int peer)
{
	return member ? vs_map_get(&member->flows, VS_KEY(function, peer)) : NULL;
}

/* NULL for one that has no counterpart. */
static struct vs_nccl_sequence *sequence_of(const struct vs_nccl_op *op)
{
	if (!op->member || !op->member->comm || !op->number)
		return NULL;
	if (!vs_nccl_is_message(op))
		return &op->member->collectives;
	return vs_map_ensure(&op->member->flows, VS_KEY(op->function, op->peer),
			     sizeof(struct vs_nccl_sequence));
}

static bool is_disputed(const struct vs_nccl_comm *comm, uint32_t number)
{
	VS_EACH(each, comm->disputed)
		if (*each == number)
			return true;
	return false;
}

static void make_room(struct vs_nccl_sequence *sequence)
{
	VS_EACH_VALUE(struct vs_nccl_op, op, sequence->ops) {
		struct vs_nccl_comm *comm = op->member->comm;

		if (vs_nccl_is_message(op))
			free(vs_map_take(&sequence->ops, VS_KEY(op->number)));
		else if (is_disputed(comm, op->number))
			continue;
		else
			forget(comm, op->number);
		return;
	}
}

static void add(struct vs_nccl_sequence *sequence, const struct vs_nccl_op *op)
{
	struct vs_nccl_comm *comm = op->member->comm;
	struct vs_nccl_tally *collective;

	if (vs_map_count(&sequence->ops) >= MOST_UNCOMPARED)
		make_room(sequence);
	free(vs_map_put(&sequence->ops, VS_KEY(op->number), vs_copy(op, 1, sizeof(*op))));
	sequence->called = MAX(sequence->called, op->number);
	if (vs_nccl_is_message(op))
		return;
	collective = vs_map_ensure(&comm->collectives, VS_KEY(op->number), sizeof(*collective));
	collective->number = op->number;
}

void vs_nccl_launch(const struct vs_nccl_op *op)
{
	struct vs_nccl_sequence *sequence = sequence_of(op);

	if (!sequence)
		return;
	op->member->comm->is_unsure |= op->member->has_lost_count;
	add(sequence, op);
	sequence->first = sequence->first ?: op->number;
	sequence->seen = op->at.process->job->now;
}

static void match(struct vs_nccl_sequence *own, const struct vs_nccl_op *op)
{
	bool sends = op->function == VS_NCCL_SEND;
	struct vs_nccl_comm *comm = op->member->comm;
	struct vs_nccl_sequence *theirs =
		vs_nccl_flow(vs_nccl_peer(op->member, op->peer),
			     sends ? VS_NCCL_RECV : VS_NCCL_SEND, op->member->rank);
	struct vs_key key = VS_KEY(op->number);
	const struct vs_nccl_op *other = theirs ? vs_map_get(&theirs->ops, key) : NULL;

	if (!other || !other->is_accepted)
		return;
	if (!comm->unequal[0].member && vs_nccl_bytes(op) != vs_nccl_bytes(other) &&
	    MAX(vs_nccl_bytes(op), vs_nccl_bytes(other)) != VS_NCCL_NO_OPINION) {
		comm->unequal[!sends] = *op;
		comm->unequal[sends] = *other;
	}
	free(vs_map_take(&theirs->ops, key));
	free(vs_map_take(&own->ops, key));
}

void vs_nccl_accept(const struct vs_nccl_op *op)
{
	struct vs_nccl_sequence *sequence = sequence_of(op);
	struct vs_nccl_op *kept = sequence ? vs_map_get(&sequence->ops, VS_KEY(op->number)) : NULL;
	struct vs_nccl_tally *collective;

	if (!kept || kept->is_accepted)
		return;
	kept->is_accepted = true;
	if (vs_nccl_is_message(op)) {
		match(sequence, op);
		return;
	}
	collective = vs_map_get(&op->member->comm->collectives, VS_KEY(op->number));
	if (collective && ++collective->count == (size_t)op->member->comm->size)
		settle(op->member->comm, op->number);
}

void vs_nccl_withdraw(const struct vs_nccl_op *op)
{
	struct vs_nccl_sequence *sequence = sequence_of(op);

	if (!sequence)
		return;
	free(vs_map_take(&sequence->ops, VS_KEY(op->number)));
	sequence->called = MIN(sequence->called, op->number - 1);
}

void vs_nccl_recover(const struct vs_nccl_op *op, int64_t now)
{
	struct vs_nccl_sequence *sequence = sequence_of(op);

	if (!sequence)
		return;
	sequence->seen = now;
	if (!vs_has_gaps(op->at.process) ||
	    (op->number <= sequence->called &&
	     (op->number >= sequence->first || op->number <= sequence->recovered)))
		return;
	op->member->is_ready = true;
	sequence->recovered = op->number;
	add(sequence, op);
	vs_nccl_accept(op);
	vs_nccl_remember(op);
}
