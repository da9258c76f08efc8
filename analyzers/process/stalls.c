/* rank-stalled: others are stuck on a rank that is outside its runtime, or stopped. */
#include "analyzers/core/analyzer.h"
#include "replay/model/samples.h"

#include <string.h>
#include <sys/param.h>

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

/* A main thread that joins its workers sleeps, or it has exited, while the rank computes. */
static const struct vs_thread *busiest_thread(const struct vs_rank *rank,
					      const struct vs_thread *main_thread)
{
	if (!main_thread || !vs_is_passive(main_thread) || rank->waits.all.len)
		return main_thread;
	VS_EACH_VALUE(struct vs_thread, thread, rank->process->threads)
		if (thread->captured.process && thread->state == 'R' &&
		    vs_site_of(&thread->captured).line)
			return thread;
	return main_thread->tid == rank->process->pid ? vs_first_thread(rank->process)
						      : main_thread;
}

/* A sample seldom shows whom a call waits for. */
static bool names_supplier(const struct vs_rank *waiter)
{
	return !waiter->needs.len || !vs_sampled_call_of(waiter->needs.at->wait) ||
	       !waiter->needs.at->any;
}

static void report(struct vs_graph *graph, const struct vs_rank *rank,
		   const struct vs_thread *thread, const char *away,
		   const struct vs_process *waiter)
{
	const struct vs_thread *busy = busiest_thread(rank, thread);
	char state = state_of(rank, busy);
	enum vs_kind kind = state == 'R' ? VS_STALLED_RUNNING : VS_STALLED_SLEEPING;
	struct vs_node *node = vs_add_fault(graph, is_stopped(state) ? VS_STALLED_STOPPED : kind,
					    graph->state->job->now);
	struct vs_mark seen = { .process = rank->process, .time = rank->until };
	const char *doing;

	if (busy && busy->captured.process)
		seen = busy->captured;
	doing = vs_join(node->pool, vs_kinds[node->kind].reason, " in ",
			state == 'R' ? NULL : vs_site_of(&seen).inside);
	vs_blame(node, rank->process);
	vs_cite(node, &seen, "thread state", doing);
	if (rank->waits.all.len)
		vs_cite_wait(node, rank->waits.all.at, rank->until);
	else if (thread)
		vs_cite_call(node, &thread->last_call, "its last call");
	/* Such a wait may not say whom it is for, and then no fact leads to it. */
	VS_EACH(wait, vs_rank_of(waiter)->waits.all)
		if (vs_sampled_call_of(wait))
			vs_cite_wait(node, wait, vs_rank_of(waiter)->until);
	VS_SAY(node, "%s is %s, and %s waits%s", rank->process->name,
	       vs_join(node->pool, vs_placed(node->pool, doing, &seen), ", ",
		       is_stopped(state) ? NULL : away),
	       waiter->name, names_supplier(vs_rank_of(waiter)) ? " for it" : "");
	node->advice =
		graph->state->job->attached.hosts
			? "look at what it does there; if it may be only slow, attach again later"
			: "look at what it does there; if it is only slow, record with a longer "
			  "limit";
	if (is_stopped(state))
		node->advice = "find who stopped it: a debugger, a terminal or the program itself; "
			       "SIGCONT resumes it";
	node->is_unfelt = true;
	node->confidence = is_stopped(state) ? VS_PROVEN : VS_POSSIBLE;
	vs_link(node, rank->node, VS_ACCOUNT, "that is where it stays");
}

/* Of a process whose calls are not recorded. */
static bool may_be_in_call(const struct vs_process *process)
{
	return vs_passing_call(process) || vs_lacks_stack(process);
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	const struct vs_process *process = rank->process;
	const struct vs_thread *thread = rank->free_thread ?: vs_main_thread(process);
	bool has_called = thread && thread->last_call.process;
	const struct vs_mark *latest =
		thread && thread->latest.process ? &thread->latest : &process->latest;
	int64_t away = rank->until - (has_called ? thread->returned : latest->time);
	int64_t usual = has_called ? vs_longest_absence(&thread->last_call) : 0;
	char state = state_of(rank, thread);
	struct vs_pool *pool = &graph->pool;
	const char *text;

	if (!rank->waiter || rank->unseen || rank->done || rank->gone != VS_NEVER ||
	    rank->status == VS_FINISHED || (!is_stopped(state) && may_be_in_call(process)) ||
	    (!is_stopped(state) && (away < graph->state->patience || !vs_is_free(rank))))
		return;
	text = vs_text(pool, "%s outside %s", vs_duration(pool, away),
		       process->runtime.layer ? process->runtime.layer->title
					      : "all recorded calls");
	if (process->job->attached.hosts)
		text = "outside communication in every sample";
	if (is_stopped(state) ||
	    (state && (away > usual / 2 * 3 || vs_was_ended_for_waiting(process->job)))) {
		report(graph, rank, thread, text, rank->waiter);
		return;
	}
	if (usual)
		text = vs_text(pool, "%s; earlier it took %s there", text,
			       vs_duration(pool, usual));
	VS_PUSH(graph->notes, vs_text(pool, "%s waits for %s, which has spent %s",
				      rank->waiter->name, process->name, text));
}

/* ---- Waits outside the runtime ---- */

/* How sure it is that a rank which is needed does not itself wait, by means that are not traced. */
enum lateness { NOT_LATE, MAY_SPIN, LATE };

static int64_t latest_act(const struct vs_process *process)
{
	int64_t latest = 0;

	VS_EACH_VALUE(struct vs_thread, thread, process->threads)
		latest = MAX(latest, thread->latest.time);
	return latest;
}

/* A need that any peer can meet is a program's own protocol, which may have a socket beside it. */
static enum lateness lateness_of(const struct vs_rank *rank, bool is_any)
{
	const struct vs_thread *thread = busiest_thread(rank, vs_main_thread(rank->process));
	char state = state_of(rank, thread);
	const char *call = thread ? vs_site_of(&thread->captured).inside : NULL;

	if (rank->waiter || rank->unseen || rank->done || rank->gone != VS_NEVER ||
	    rank->status == VS_FINISHED || !state)
		return NOT_LATE;
	if (is_stopped(state))
		return LATE;
	if (rank->waits.all.len ||
	    rank->until - latest_act(rank->process) < rank->process->job->state->patience)
		return NOT_LATE;
	if (!is_any || (call && strstr(call, "sleep")))
		return LATE;
	return state == 'R' ? MAY_SPIN : NOT_LATE;
}

/* Such a wait does not say whom it is for. */
static bool is_for_anyone(const struct vs_need *need)
{
	return need->any && need->from->what;
}

static bool find_late(struct vs_graph *graph, struct vs_map *done, enum lateness lateness)
{
	VS_LOCAL_MAP(sets);

	VS_EACH(need, graph->state->needs.all) {
		const struct vs_process *waiter = need->wait->at.process;

		if (vs_is_followed(need->wait) || !vs_rank_of(waiter)->stuck ||
		    is_for_anyone(need) || vs_map_put(&sets, VS_KEY(need->from->number), need))
			continue;
		VS_EACH(process, need->from->ranks.all) {
			struct vs_rank *rank = vs_rank_of(*process);

			if (*process == waiter || lateness_of(rank, need->any) != lateness ||
			    vs_map_put(done, VS_KEY((*process)->number), rank))
				continue;
			report(graph, rank, vs_main_thread(*process),
			       vs_text(&graph->pool, "%s outside all recorded calls",
				       vs_duration(&graph->pool,
						   MAX(0, rank->until - latest_act(*process)))),
			       waiter);
		}
	}
	return vs_map_count(done);
}

/* One that runs may be spinning on memory that a late one is to write. */
static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_LOCAL_MAP(done);

	if (!find_late(graph, &done, LATE))
		find_late(graph, &done, MAY_SPIN);
}

const struct vs_analyzer vs_stalls_analyzer = { .each_rank = each_rank, .conclude = conclude };
