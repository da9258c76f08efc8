/*
 * Who keeps whom waiting: the time from entering a call that blocks until the rank that it needs
 * makes its own. A rank that is late because it was waiting itself passes that much of the blame
 * on.
 */
#include "inspect/stats/tally.h"

#include <string.h>
#include <sys/param.h>

#define ARRIVALS 4096
/* Quicker sends have not waited for a receive, and are too many to keep until they are matched. */
#define QUICK_NS 20000

/* The member that entered a collective last so far, which would take long to find for each. */
struct vs_arrival {
	uint64_t comm;
	uint32_t seq;
	int member;
};

/* The call in which a send ended, before the model knew its receive. */
struct early_send {
	int64_t from, to;
};

static struct vs_arrival *arrival_of(const struct vs_tally *tally, const struct vs_op *op)
{
	return &tally->arrivals[(op->comm->id * 61 + op->collective->seq) % ARRIVALS];
}

void vs_note_arrival(struct vs_tally *tally, const struct vs_op *op)
{
	if (op->collective)
		*arrival_of(tally, op) =
			(struct vs_arrival){ op->comm->id, op->collective->seq, op->self };
}

/* Among the first `members`; or NULL. */
static const struct vs_mark *last_to_enter(const struct vs_tally *tally, const struct vs_op *op,
					   int members)
{
	const struct vs_arrival *known = arrival_of(tally, op);
	const struct vs_part *parts = op->collective->parts;
	const struct vs_mark *last = NULL;

	if (known->comm == op->comm->id && known->seq == op->collective->seq &&
	    known->member < members)
		return &parts[known->member].at;
	for (int member = 0; member < members; member++)
		if (parts[member].at.process && (!last || parts[member].at.time > last->time))
			last = &parts[member].at;
	return last;
}

static bool is_scan(unsigned function)
{
	return function == VS_MPI_Scan || function == VS_MPI_Iscan || function == VS_MPI_Exscan ||
	       function == VS_MPI_Iexscan;
}

/* By the way its data flows; whom a library's algorithm also waits for is not known. */
static const struct vs_mark *awaited_member(const struct vs_tally *tally, const struct vs_op *op)
{
	const struct vs_mpi_info *info = vs_mpi_info(op->at.function);
	const struct vs_part *parts = op->collective->parts;
	int root = parts[op->self].root, size = op->comm->size;

	if (info->variety == VS_IS_NEIGHBOR)
		return NULL;
	if (!vs_mpi_takes(info, 'r'))
		return last_to_enter(tally, op, is_scan(op->at.function) ? op->self : size);
	if (op->comm->first_group != size || root < 0 || root >= size)
		return NULL;
	if (info->variety == VS_IS_BCAST || info->variety == VS_IS_SCATTER)
		return &parts[root].at;
	return root == op->self ? last_to_enter(tally, op, size) : NULL;
}

static void charge(struct vs_tally *tally, const struct vs_process *waiter, int64_t from,
		   const struct vs_mark *arrival)
{
	struct vs_process_tally *own = vs_tally_of(tally, waiter);
	struct vs_process_tally *late = vs_tally_of(tally, arrival->process);
	struct vs_delay delay = { MAX(from, own->delays[0].to), arrival->time, arrival->process };
	int64_t rest = delay.to - delay.from, largest = 0;

	if (rest <= 0 || arrival->process == waiter)
		return;
	vs_add(&own->waited_ns, rest);
	for (const struct vs_delay *its = late->delays; its < late->delays + VS_DELAYS_KEPT;
	     its++) {
		int64_t share = MIN(its->to, delay.to) - MAX(its->from, delay.from);

		if (share <= 0 || !its->culprit || its->culprit == waiter)
			continue;
		vs_add(&vs_tally_of(tally, its->culprit)->kept_waiting_ns, share);
		rest -= share;
		if (share > largest) {
			largest = share;
			delay.culprit = its->culprit;
		}
	}
	vs_add(&late->kept_waiting_ns, rest);
	if (rest > largest)
		delay.culprit = arrival->process;
	memmove(own->delays + 1, own->delays, sizeof(own->delays) - sizeof(delay));
	own->delays[0] = delay;
}

static struct vs_key key_of(const struct vs_op *op)
{
	return VS_KEY(op->at.process->number, op->at.seq);
}

static void call_returned(void *data, const struct vs_thread *thread, int error)
{
	struct vs_tally *tally = data;
	const struct vs_mark *call = &vs_mpi_thread(thread)->call.at, *last = NULL;
	int64_t now = tally->job->joined.at.time;

	if (error || !vs_mpi_blocks(vs_mpi_info(call->function)))
		return;
	VS_EACH(each, vs_mpi_thread(thread)->call.ops) {
		const struct vs_op *op = *each;
		const struct vs_mark *arrival =
			op->collective ? awaited_member(tally, op) : &op->partner;

		if (!op->done || !arrival)
			continue;
		if (arrival->process && arrival->time <= now &&
		    (!last || arrival->time > last->time))
			last = arrival;
		if (op->kind == VS_SEND && op->queue && now - call->time > QUICK_NS)
			*(struct early_send *)vs_map_ensure(&tally->early_sends, key_of(op),
							    sizeof(struct early_send)) =
				(struct early_send){ call->time, now };
	}
	if (last)
		charge(tally, call->process, call->time, last);
}

static void matched(void *data, const struct vs_op *send, const struct vs_op *receive)
{
	struct vs_tally *tally = data;
	struct early_send *call = vs_map_take(&tally->early_sends, key_of(send));

	if (call && receive->at.time <= call->to)
		charge(tally, send->at.process, call->from, &receive->at);
	free(call);
}

struct vs_mpi_observer vs_watch_delays(struct vs_tally *tally)
{
	tally->arrivals = vs_alloc(ARRIVALS, sizeof(*tally->arrivals));
	return (struct vs_mpi_observer){ tally, .matched = matched,
					 .call_returned = call_returned };
}
