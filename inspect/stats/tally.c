/* The tally as a whole, and its counts of MPI. */
#include "inspect/stats/tally.h"

#include <sys/param.h>

/* Those to a rank that was still in MPI_Init, and so not yet known as a member of its world. */
struct early_messages {
	const struct vs_process *from;
	const struct vs_world *world;
	int to;
	struct vs_comm *comm; /* if not even the world is known yet; `to` is then its member */
	struct vs_volume volume;
};

void vs_add(int64_t *sum, int64_t amount)
{
	if (amount > 0 && __builtin_add_overflow(*sum, amount, sum))
		*sum = INT64_MAX;
}

void vs_add_volume(struct vs_volume *volume, int64_t count, int64_t bytes)
{
	vs_add(&volume->count, count);
	vs_add(&volume->bytes, bytes);
}

struct vs_tally *vs_tally_new(struct vs_job *job)
{
	struct vs_tally *tally = VS_NEW(struct vs_tally);

	tally->job = job;
	tally->selection.to = VS_NEVER;
	tally->holds = (struct vs_holds){ .data = tally, .ended = vs_tally_hold };
	job->ignore_aftermath = true;
	vs_observe_mpi(job, vs_watch_delays(tally));
	return tally;
}

void vs_tally_free(struct vs_tally *tally)
{
	struct vs_map *const maps[] = {
		&tally->comms,	     &tally->queues,	     &tally->pairs,    &tally->libraries,
		&tally->operations,  &tally->transports,     &tally->routes,   &tally->connections,
		&tally->early_sends, &tally->early_messages, &tally->channels, &tally->poll_runs,
		&tally->nccl_calls,  &tally->sites,	     &tally->lines,    &tally->betweens
	};

	VS_EACH(each, tally->processes) {
		vs_map_clear(&(*each)->posting, vs_posting_free);
		vs_map_clear(&(*each)->threads, vs_thread_tally_free);
		vs_totals_free((*each)->totals);
		free((*each)->registrations.recent.at);
		free(*each);
	}
	for (size_t i = 0; i < VS_OPCODES; i++)
		free(tally->latencies[i]);
	for (size_t i = 0; i < VS_COUNT(maps); i++)
		vs_map_clear(maps[i], free);
	vs_map_forget(&tally->timed);
	vs_holds_clear(&tally->holds);
	free(tally->processes.at);
	vs_forget_delays(tally);
	free(tally);
}

struct vs_process_tally *vs_tally_of(struct vs_tally *tally, const struct vs_process *process)
{
	while (tally->processes.len <= process->number)
		VS_PUSH(tally->processes, VS_NEW(struct vs_process_tally));
	VS_TOUCH(tally->processes.at[process->number]);
	VS_TOUCH(*tally->processes.at[process->number]);
	return tally->processes.at[process->number];
}

bool vs_counts_at(const struct vs_tally *tally, int64_t time)
{
	return time >= tally->selection.from && time <= tally->selection.to;
}

int64_t vs_counted_ns(const struct vs_tally *tally, int64_t from, int64_t to)
{
	return MAX(MIN(to, tally->selection.to) - MAX(from, tally->selection.from), 0);
}

bool vs_is_chosen(const struct vs_tally *tally, const struct vs_process *process)
{
	return !tally->selection.ranks.len || vs_is_among(&tally->selection.ranks, process);
}

struct vs_pair_tally *vs_pair_of(struct vs_tally *tally, const struct vs_process *from,
				 const struct vs_process *to)
{
	struct vs_process_tally *own = vs_tally_of(tally, from);
	struct vs_pair_tally *pair = own->last_pair;

	vs_touch(pair, sizeof(*pair));
	if (pair && pair->to == to)
		return pair;
	pair = vs_map_ensure(&tally->pairs, VS_KEY(from->number, to->number), sizeof(*pair));
	own->last_pair = pair;
	pair->from = from;
	pair->to = to;
	return pair;
}

/* By place and not one by one, as a program may make and free communicators without end. */
struct vs_key vs_origin_key(const struct vs_comm *comm)
{
	const struct vs_mark *made = &comm->made;

	return comm->builtin || !made->process ? VS_KEY(0, (uintptr_t)comm->builtin)
					       : VS_KEY(made->process->number + 1, made->function,
							made->site, made->call_site);
}

static struct vs_comm_tally *comm_of(struct vs_tally *tally, const struct vs_comm *comm)
{
	struct vs_comm_tally *place =
		vs_map_ensure(&tally->comms, vs_origin_key(comm), sizeof(*place));

	place->builtin = comm->builtin;
	place->made = comm->made;
	return place;
}

static void hold_message(struct vs_tally *tally, const struct vs_op *op)
{
	const struct vs_world *world = vs_world_of(op->comm, op->peer);
	int to = world ? op->comm->members[op->peer] : op->peer;
	struct early_messages *held = vs_map_ensure(
		&tally->early_messages,
		VS_KEY(op->at.process->number, (uintptr_t)world, to, world ? 0 : op->comm->id),
		sizeof(*held));

	*held = (struct early_messages){ op->at.process, world, to, held->comm, held->volume };
	if (!world && !held->comm)
		held->comm = vs_comm_get(op->comm);
	vs_add_volume(&held->volume, 1, op->bytes);
}

static void count_send(struct vs_tally *tally, struct vs_process_tally *own, const struct vs_op *op)
{
	const struct vs_process *to;

	if (op->invalid || op->peer == VS_PROC_NULL)
		return;
	vs_add_volume(&own->sent, 1, op->bytes);
	vs_add(&vs_line_of(tally, &op->at)->bytes, op->bytes);
	if (!op->comm)
		return;
	if (vs_is_chosen(tally, op->at.process))
		vs_add_volume(&comm_of(tally, op->comm)->messages, 1, op->bytes);
	to = vs_member(op->comm, op->peer);
	if (to)
		vs_add_volume(&vs_pair_of(tally, op->at.process, to)->mpi, 1, op->bytes);
	else if (op->peer >= 0 && op->peer < op->comm->size)
		hold_message(tally, op);
}

static void count_receive(struct vs_tally *tally, struct vs_process_tally *own,
			  const struct vs_op *op, const struct vs_ev_mpi_done *done)
{
	if (op->kind != VS_RECEIVE || done->cancelled || op->peer == VS_PROC_NULL)
		return;
	vs_add_volume(&own->received, 1, done->bytes);
	vs_add(&vs_line_of(tally, &op->at)->bytes, done->bytes);
}

static void count_collective(struct vs_tally *tally, struct vs_process_tally *own,
			     const struct vs_op *op)
{
	if (vs_mpi_acts_on(vs_mpi_info(op->at.function)) != VS_COMMUNICATOR)
		return;
	own->collectives++;
	if (op->comm && vs_is_chosen(tally, op->at.process))
		comm_of(tally, op->comm)->collectives++;
}

static void note_gap(struct vs_tally *tally, struct vs_process_tally *own,
		     const struct vs_event *event)
{
	if (event->wrapped && !tally->kept_from)
		tally->kept_from = event->time;
	tally->whole_from = MAX(tally->whole_from, event->time);
	vs_map_clear(&own->threads, vs_thread_tally_free);
	own->probe.comm = 0;
}

static void count_traffic(struct vs_tally *tally, struct vs_process_tally *own,
			  const struct vs_event *event)
{
	const struct vs_op *op = vs_joined_op(tally->job);

	if (op && event->id == VS_EV_mpi_send)
		count_send(tally, own, op);
	else if (op && event->id == VS_EV_mpi_done)
		count_receive(tally, own, op, &event->as.mpi_done);
	else if (op && event->id == VS_EV_mpi_collective)
		count_collective(tally, own, op);
	else if (event->id == VS_EV_nccl_post || event->id == VS_EV_nccl_error)
		vs_tally_nccl(tally, event);
}

bool vs_tally_event(struct vs_tally *tally, const struct vs_event *event)
{
	const struct vs_job *job = tally->job;
	const struct vs_op *op = vs_joined_op(job);
	struct vs_process *process = job->joined.at.process;
	struct vs_process_tally *own = vs_tally_of(tally, process);

	own->events += vs_counts_at(tally, event->time);
	if (process->is_recorder && event->id == VS_EV_process_totals)
		vs_keep_totals(tally, &event->as.process_totals);
	if (process->is_recorder || event->time > job->ended_from_outside)
		return false;
	if (event->lost || event->wrapped)
		note_gap(tally, own, event);
	vs_tally_verbs(tally, event);
	vs_tally_windows(tally, event);
	if (event->first_seq)
		return true;
	if (op && event->id == VS_EV_mpi_collective)
		vs_note_arrival(tally, op);
	vs_tally_calls(tally, event);
	vs_tally_messaging(tally, event);
	if (vs_counts_at(tally, event->time))
		count_traffic(tally, own, event);
	return true;
}

void vs_tally_finish(struct vs_tally *tally)
{
	VS_EACH_VALUE(struct early_messages, held, tally->early_messages) {
		const struct vs_process *to = held->world ? held->world->ranks[held->to]
							  : vs_member(held->comm, held->to);

		vs_comm_put(held->comm);
		if (to)
			vs_add_volume(&vs_pair_of(tally, held->from, to)->mpi, held->volume.count,
				      held->volume.bytes);
		else
			vs_add(&tally->unaddressed, held->volume.count);
	}
	vs_end_holds(&tally->holds, tally->job->now);
	vs_finish_verbs_tally(tally);
	vs_finish_messaging_tally(tally);
}
