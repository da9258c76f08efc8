/* The tally's counts of MPI calls, by function and by place, and of the time between them. */
#include "inspect/stats/tally.h"

#include <sys/param.h>

/* Time between the recorded polls of a run. How much of it was spinning shows only at its end. */
struct pause {
	struct vs_between_tally *between;
	int64_t ns;
};

void vs_thread_tally_free(void *thread)
{
	vs_map_clear(&((struct vs_thread_tally *)thread)->pauses, free);
	free(thread);
}

struct vs_thread_tally *vs_thread_tally(struct vs_tally *tally, const struct vs_process *process,
					uint32_t tid)
{
	return vs_map_ensure(&vs_tally_of(tally, process)->threads, VS_KEY(tid),
			     sizeof(struct vs_thread_tally));
}

static uint64_t place_of(const struct vs_mark *call)
{
	return (uint64_t)call->function << 32 | call->site;
}

struct vs_line_tally *vs_line_of(struct vs_tally *tally, const struct vs_mark *call)
{
	struct vs_process_tally *own = vs_tally_of(tally, call->process);
	struct vs_line_tally *line = own->last_line;

	vs_touch(line, sizeof(*line));
	if (line && place_of(&line->at) == place_of(call))
		return line;
	line = vs_map_ensure(&tally->lines, VS_KEY(call->process->number, place_of(call)),
			     sizeof(*line));
	own->last_line = line;
	if (!line->at.process)
		line->at = *call;
	return line;
}

/* Returns its function's tally, or NULL if its rank is not chosen. */
static struct vs_call_tally *add_calls(struct vs_tally *tally, const struct vs_mark *call,
				       int64_t calls, int64_t ns)
{
	struct vs_call_tally *function = &tally->calls[MIN(call->function, VS_MPI_FUNCTIONS)];
	struct vs_process_tally *own = vs_tally_of(tally, call->process);
	struct vs_line_tally *line;

	if (!calls && !ns)
		return NULL;
	line = vs_line_of(tally, call);
	line->calls += calls;
	vs_add(&line->ns, ns);
	own->mpi_calls += calls;
	vs_add(&own->mpi_ns, ns);
	if (!vs_is_chosen(tally, call->process))
		return NULL;
	function->longest = MAX(function->longest, ns);
	vs_add(&function->ns, ns);
	return function;
}

void vs_tally_call(struct vs_tally *tally, const struct vs_mark *call, int64_t end, bool returned)
{
	int64_t ns = vs_counted_ns(tally, call->time, end);
	struct vs_call_tally *function =
		add_calls(tally, call, vs_counts_at(tally, call->time), ns);

	if (function)
		function->unfinished += !returned;
	if (vs_map_count(&tally->timed))
		vs_tally_timed_call(tally, call, ns);
}

static bool lies_between(const struct vs_between_tally *between, const struct vs_mark *after,
			 const struct vs_mark *before)
{
	return between && before && between->before.process &&
	       place_of(&between->after) == place_of(after) &&
	       place_of(&between->before) == place_of(before);
}

/* NULL if none of that time counts. */
static struct vs_between_tally *between_of(struct vs_tally *tally,
					   const struct vs_thread_tally *thread,
					   const struct vs_mark *before, int64_t ns)
{
	const struct vs_mark *after = &thread->last_call;
	struct vs_between_tally *between;
	struct vs_process_tally *own;

	if (!after->process || !ns)
		return NULL;
	own = vs_tally_of(tally, after->process);
	if (!lies_between(own->last_between, after, before))
		own->last_between = vs_map_ensure(&tally->betweens,
						  VS_KEY(after->process->number, place_of(after),
							 before ? place_of(before) : 0, !before),
						  sizeof(*between));
	between = own->last_between;
	VS_TOUCH(*between);
	if (!between->times++) {
		between->after = *after;
		between->before = before ? *before : (struct vs_mark){ 0 };
	}
	return between;
}

void vs_tally_between(struct vs_tally *tally, struct vs_thread_tally *thread,
		      const struct vs_mark *before, int64_t until)
{
	int64_t ns = vs_counted_ns(tally, thread->returned, until);
	struct vs_between_tally *between = between_of(tally, thread, before, ns);
	struct pause *pause;

	if (between && !thread->polls_since)
		vs_add(&between->ns, ns);
	if (!between || !thread->polls_since)
		return;
	pause = vs_map_ensure(&thread->pauses, VS_KEY((uintptr_t)between), sizeof(*pause));
	pause->between = between;
	vs_add(&pause->ns, ns);
}

void vs_tally_spin(struct vs_tally *tally, struct vs_thread_tally *thread, int64_t spun)
{
	int64_t total = 0;

	VS_EACH_VALUE(struct pause, pause, thread->pauses)
		vs_add(&total, pause->ns);
	spun = MIN(spun, total);
	VS_EACH_VALUE(struct pause, pause, thread->pauses)
		vs_add(&pause->between->ns,
		       (int64_t)((__int128)pause->ns * (total - spun) / MAX(total, 1)));
	vs_map_clear(&thread->pauses, free);
	add_calls(tally, &thread->last_call, 0, spun);
}

/* The run of polls that the call has ended. Without one, it is empty and lies at the call. */
static struct vs_waiting spin_before(const struct vs_thread_tally *thread,
				     const struct vs_mark *call, const struct vs_event *exit)
{
	int64_t until = vs_field_time(exit, exit->as.mpi_exit.spun_until_ns);
	struct vs_waiting spin = { .from = call->time, .to = call->time };

	if (!thread->polls_since)
		return spin;
	spin.polled_until = call->time;
	spin.from = MIN(thread->polls_since, call->time);
	if (exit->as.mpi_exit.spun)
		spin.to = MAX(MIN(until, call->time), spin.from);
	spin.away_ns = spin.to - spin.from;
	spin.away_ns -= (int64_t)MIN(exit->as.mpi_exit.spun, (uint64_t)spin.away_ns);
	return spin;
}

static void count_exit(struct vs_tally *tally, const struct vs_event *event)
{
	struct vs_process *process = tally->job->joined.at.process;
	const struct vs_mark *call = &vs_thread_of(process, event->as.head.tid)->last_call;
	const struct vs_mpi_info *info = vs_mpi_info(call->function);
	struct vs_thread_tally *thread = vs_thread_tally(tally, process, event->as.head.tid);
	bool is_empty = event->as.mpi_exit.empty;
	struct vs_waiting spin = spin_before(thread, call, event);

	vs_tally_call(tally, call, event->time, true);
	vs_tally_between(tally, thread, call, call->time);
	if (!is_empty && thread->polls_since)
		vs_tally_spin(tally, thread,
			      vs_counted_ns(tally, spin.from + spin.away_ns, spin.to));
	/* A wait that follows a loop of tests goes on with it. Other calls want something else. */
	if (!is_empty && thread->polls_since && (vs_mpi_polls(info) || info->kind == VS_KIND_WAIT))
		vs_tally_delay(tally, spin);
	if (!is_empty && vs_mpi_blocks(info))
		vs_tally_delay(tally, (struct vs_waiting){ .from = call->time, .to = event->time });
	thread->last_call = *call;
	thread->returned = event->time;
	thread->polls_since = is_empty ? thread->polls_since ?: event->time : 0;
	thread->away_ns = is_empty ? thread->away_ns : 0;
}

void vs_tally_calls(struct vs_tally *tally, const struct vs_event *event)
{
	const struct vs_mark *at = &tally->job->joined.at;

	if (event->id == VS_EV_mpi_exit && at->in_call)
		count_exit(tally, event);
	else if (event->id == VS_EV_mpi_polling)
		vs_thread_tally(tally, at->process, event->as.head.tid)->away_ns =
			(int64_t)(event->as.mpi_polling.away & VS_TIME_MASK);
}
