/* rank-stalled: others are stuck on a rank that is outside MPI, or stopped. */
#include "analyzers/core/analyzer.h"
#include "replay/symbols/sites.h"

/* Shorter absences could never excuse a stall, and are not worth remembering. */
#define NOTABLE_ABSENCE (100 * (int64_t)VS_MS)

struct notes {
	struct vs_map absences; /* the longest so far, by rank and by the call before it */
};

static struct vs_key after_call(const struct vs_mark *call)
{
	return VS_KEY(call->process->number, call->site);
}

static void call_returned(void *data, const struct vs_thread *thread, int error)
{
	int64_t absence = thread->call.at.time - thread->returned, *longest;
	struct notes *notes = data;

	if (!thread->last_call.process || absence < NOTABLE_ABSENCE)
		return;
	longest = vs_map_ensure(&notes->absences, after_call(&thread->last_call), sizeof(*longest));
	if (absence > *longest)
		*longest = absence;
}

/* The letter of /proc/PID/stat, or 0 if nobody looked. */
static char state_of(const struct vs_rank *rank, const struct vs_thread *thread)
{
	if (thread && thread->captured.process)
		return thread->state;
	return rank->status == VS_KILLED ? rank->process->ending.signal_state : 0;
}

static bool is_stopped(char state)
{
	return state == 'T' || state == 't';
}

/* A main thread that joins its workers sleeps, while the rank computes. */
static const struct vs_thread *busiest_thread(const struct vs_rank *rank,
					      const struct vs_thread *main_thread)
{
	if (!main_thread || !main_thread->captured.process || !main_thread->on_futex ||
	    rank->waits.all.len)
		return main_thread;
	VS_EACH_VALUE(struct vs_thread, thread, rank->process->threads)
		if (thread->captured.process && thread->state == 'R' &&
		    vs_site_of(&thread->captured).line)
			return thread;
	return main_thread;
}

static void find_victims(const struct vs_state *state, const struct vs_rank *culprit,
			 struct vs_processes *victims, const struct vs_need **first)
{
	VS_EACH(rank, state->ranks) {
		VS_EACH(need, rank->needs) {
			if (!rank->stuck || rank == culprit ||
			    !vs_processes_has(&need->from, culprit->process))
				continue;
			vs_processes_add(victims, rank->process);
			if (!*first || need->wait->at.time < (*first)->wait->at.time)
				*first = need;
		}
	}
}

static void report(const struct vs_rank *rank, const struct vs_thread *thread, int64_t away,
		   struct vs_processes *victims, struct vs_verdict *verdict)
{
	const struct vs_thread *busy = busiest_thread(rank, thread);
	char state = state_of(rank, busy);
	const char *reason = is_stopped(state) ? "stopped" : state == 'R' ? "running" : "sleeping";
	struct vs_finding *finding =
		vs_find(verdict, "rank-stalled", reason, VS_FALLBACK, rank->until - away);
	struct vs_mark seen = { .process = rank->process, .time = rank->until };
	struct vs_pool *pool = &verdict->pool;
	const char *doing = reason;

	if (busy && busy->captured.process)
		seen = busy->captured;
	if (vs_site_of(&seen).inside && state != 'R')
		doing = vs_text(pool, "%s in %s", reason, vs_site_of(&seen).inside);
	vs_blame(finding, rank->process);
	vs_cite(finding, &seen, "thread state", doing);
	if (rank->waits.all.len)
		vs_cite_wait(finding, rank->waits.all.at, rank->until);
	else if (thread)
		vs_cite_call(finding, &thread->last_call, "its last MPI call");
	finding->summary = vs_text(
		pool, "%s is %s%s, and %s %s for it", vs_process_name(pool, rank->process),
		vs_placed(pool, doing, &seen),
		is_stopped(state) ? "" : vs_text(pool, ", %s outside MPI", vs_duration(pool, away)),
		vs_ranks_name(pool, victims), vs_agree(victims, "waits", "wait"));
	finding->advice =
		is_stopped(state)
			? "find who stopped it: a debugger, a terminal or the program itself; "
			  "SIGCONT resumes it"
			: "look at what it does there; if it is only slow, record with a "
			  "longer limit";
	vs_doubt(finding, !is_stopped(state));
}

static void examine(const struct notes *notes, const struct vs_state *state,
		    const struct vs_rank *rank, struct vs_verdict *verdict)
{
	const struct vs_thread *thread = rank->free_thread ?: vs_main_thread(rank->process);
	bool has_called = thread && thread->last_call.process;
	int64_t away = rank->until - (has_called ? thread->returned : rank->process->latest.time);
	const int64_t *usual =
		has_called ? vs_map_get(&notes->absences, after_call(&thread->last_call)) : NULL;
	bool stopped = is_stopped(state_of(rank, thread));
	struct vs_pool *pool = &verdict->pool;
	struct vs_processes victims = { 0 };
	const struct vs_need *first = NULL;

	if (!stopped && ((rank->waits.all.len && !rank->free_thread) || away < state->patience))
		return;
	find_victims(state, rank, &victims, &first);
	if (first && (stopped || (state_of(rank, thread) && (!usual || away > *usual / 2 * 3))))
		report(rank, thread, away, &victims, verdict);
	else if (first)
		VS_PUSH(verdict->notes,
			vs_text(pool, "%s %s for %s, which has been outside MPI for %s%s",
				vs_ranks_name(pool, &victims), vs_agree(&victims, "waits", "wait"),
				vs_process_name(pool, rank->process), vs_duration(pool, away),
				usual ? vs_text(pool, "; earlier it took %s there",
						vs_duration(pool, *usual))
				      : ""));
	vs_processes_clear(&victims);
}

static void conclude(void *notes, const struct vs_state *state, struct vs_verdict *verdict)
{
	VS_EACH(rank, state->ranks)
		if (!rank->unseen && !rank->done &&
		    (rank->status == VS_ALIVE || rank->status == VS_KILLED))
			examine(notes, state, rank, verdict);
}

static void release(void *notes)
{
	vs_map_clear(&((struct notes *)notes)->absences, free);
}

const struct vs_analyzer vs_stalls_analyzer = {
	.state_size = sizeof(struct notes),
	.observer = { .call_returned = call_returned },
	.conclude = conclude,
	.release = release,
};
