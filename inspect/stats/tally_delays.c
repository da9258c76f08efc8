/*
 * Who keeps whom waiting: the time from entering a call that blocks, or a loop that only polls,
 * until the rank that it needs makes its own call. A rank that is late because it was waiting
 * itself passes that much of the blame on.
 */
#include "inspect/stats/tally.h"

#include <string.h>
#include <sys/param.h>

#define ARRIVALS 4096
#define SCANS 64
/* Quicker sends have not waited for a receive, and are too many to keep until they are matched. */
#define QUICK_NS 20000

/* The member that entered a collective last so far, which would take long to find for each. */
struct vs_arrival {
	uint64_t comm;
	uint32_t seq;
	int member;
};

/* For each of a scan's first members: the last to enter of those up to it, or -1. */
struct vs_scan {
	uint64_t comm;
	uint32_t seq;
	VS_ARRAY(int) last;
};

/* The wait in which a send ended, before the model knew its receive. */
struct early_send {
	struct vs_waiting waiting;
	int64_t ended;
};

static struct vs_arrival *arrival_of(const struct vs_tally *tally, const struct vs_op *op)
{
	return &tally->arrivals[(op->comm->id * 61 + op->collective->seq) % ARRIVALS];
}

static bool is_of(const struct vs_op *op, uint64_t comm, uint32_t seq)
{
	return comm == op->comm->id && seq == op->collective->seq;
}

static struct vs_scan *scan_of(const struct vs_tally *tally, const struct vs_op *op)
{
	return &tally->scans[(op->comm->id * 61 + op->collective->seq) % SCANS];
}

void vs_note_arrival(struct vs_tally *tally, const struct vs_op *op)
{
	struct vs_scan *scan;

	if (!op->collective)
		return;
	*arrival_of(tally, op) = (struct vs_arrival){ op->comm->id, op->collective->seq, op->self };
	scan = scan_of(tally, op);
	if (is_of(op, scan->comm, scan->seq))
		scan->last.len = MIN(scan->last.len, (size_t)op->self);
}

/* `last` may be -1, and so may the result. */
static int later_of(const struct vs_part *parts, int last, int member)
{
	return parts[member].at.process && (last < 0 || parts[member].at.time > parts[last].at.time)
		       ? member
		       : last;
}

static int last_of_first(const struct vs_tally *tally, const struct vs_op *op, int members)
{
	struct vs_scan *scan = scan_of(tally, op);

	if (!is_of(op, scan->comm, scan->seq))
		scan->last.len = 0;
	scan->comm = op->comm->id;
	scan->seq = op->collective->seq;
	for (int member = (int)scan->last.len; member < members; member++) {
		int before = member ? scan->last.at[member - 1] : -1;

		VS_PUSH(scan->last, later_of(op->collective->parts, before, member));
	}
	return members > 0 ? scan->last.at[members - 1] : -1;
}

/* Among the first `members`; or NULL. */
static const struct vs_mark *last_to_enter(const struct vs_tally *tally, const struct vs_op *op,
					   int members)
{
	struct vs_arrival *known = arrival_of(tally, op);
	const struct vs_part *parts = op->collective->parts;
	int last = -1;

	if (is_of(op, known->comm, known->seq) && known->member < members) {
		last = known->member;
	} else if (members < op->comm->size) {
		last = last_of_first(tally, op, members);
	} else {
		for (int member = 0; member < members; member++)
			last = later_of(parts, last, member);
		if (last >= 0)
			*known = (struct vs_arrival){ op->comm->id, op->collective->seq, last };
	}
	return last < 0 ? NULL : &parts[last].at;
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

static void charge(struct vs_tally *tally, const struct vs_process *waiter,
		   struct vs_waiting waiting, const struct vs_mark *arrival)
{
	struct vs_process_tally *own = vs_tally_of(tally, waiter);
	struct vs_process_tally *late = vs_tally_of(tally, arrival->process);
	/* When it was away is not known, so all of that is taken to lie before the arrival. */
	struct vs_delay delay = { MAX(waiting.from + waiting.away_ns, own->delays[0].to),
				  MIN(arrival->time, waiting.to), arrival->process };
	int64_t rest, largest = 0;

	if (arrival->process == waiter)
		return;
	delay.from = MAX(delay.from, tally->selection.from);
	delay.to = MIN(delay.to, tally->selection.to);
	rest = MAX(delay.to - delay.from, 0);
	if (waiting.polled_until)
		vs_add(&tally->unsure_ns, vs_counted_ns(tally, waiting.from,
							MIN(arrival->time, waiting.polled_until)) -
						  rest);
	if (!rest)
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

static void forget_ended(struct vs_tally *tally)
{
	while (tally->ended.len)
		vs_op_put(tally->ended.at[--tally->ended.len]);
}

/* The model lets go of them before the tally sees the exit, which tells of the spinning. */
static void call_returned(void *data, const struct vs_thread *thread, int error)
{
	struct vs_tally *tally = data;

	forget_ended(tally);
	VS_EACH(op, vs_mpi_thread(thread)->call.ops)
		if (!error && (*op)->done)
			VS_PUSH(tally->ended, vs_op_get(*op));
}

void vs_tally_delay(struct vs_tally *tally, struct vs_waiting waiting)
{
	const struct vs_mark *exit = &tally->job->joined.at, *last = NULL;

	VS_EACH(each, tally->ended) {
		const struct vs_op *op = *each;
		const struct vs_mark *arrival =
			op->collective ? awaited_member(tally, op) : &op->partner;

		if (!arrival || op->at.process != exit->process)
			continue;
		if (arrival->process && arrival->time <= exit->time &&
		    (!last || arrival->time > last->time))
			last = arrival;
		if (op->kind == VS_SEND && op->queue && exit->time - waiting.from > QUICK_NS)
			*(struct early_send *)vs_map_ensure(&tally->early_sends, key_of(op),
							    sizeof(struct early_send)) =
				(struct early_send){ waiting, exit->time };
		if (op->kind == VS_PROBE && op->comm && !op->partner.process &&
		    exit->time - waiting.from > QUICK_NS)
			vs_tally_of(tally, exit->process)->probe =
				(struct vs_probe_wait){ waiting, exit->time, op->comm->id, op->peer,
							op->tag };
	}
	if (last)
		charge(tally, exit->process, waiting, last);
}

static bool is_found_by(const struct vs_op *send, const struct vs_probe_wait *probe)
{
	return send->comm && send->comm->id == probe->comm &&
	       (probe->peer == VS_ANY || probe->peer == send->self) &&
	       (probe->tag == VS_ANY || probe->tag == send->tag) && send->at.time <= probe->found;
}

static void matched(void *data, const struct vs_op *send, const struct vs_op *receive)
{
	struct vs_tally *tally = data;
	struct early_send *call = vs_map_take(&tally->early_sends, key_of(send));
	struct vs_probe_wait *probe = &vs_tally_of(tally, receive->at.process)->probe;

	if (call && receive->at.time <= call->ended)
		charge(tally, send->at.process, call->waiting, &receive->at);
	free(call);
	if (probe->comm && is_found_by(send, probe)) {
		charge(tally, receive->at.process, probe->waiting, &send->at);
		probe->comm = 0;
	}
}

struct vs_mpi_observer vs_watch_delays(struct vs_tally *tally)
{
	tally->arrivals = vs_alloc(ARRIVALS, sizeof(*tally->arrivals));
	tally->scans = vs_alloc(SCANS, sizeof(*tally->scans));
	return (struct vs_mpi_observer){ tally, .matched = matched,
					 .call_returned = call_returned };
}

void vs_forget_delays(struct vs_tally *tally)
{
	forget_ended(tally);
	for (size_t i = 0; i < SCANS; i++)
		free(tally->scans[i].last.at);
	free(tally->scans);
	free(tally->arrivals);
	free(tally->ended.at);
}
