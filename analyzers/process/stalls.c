/* rank-stalled: others are stuck on a rank that is outside its runtime, or stopped. */
#include "analyzers/core/analyzer.h"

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

static const char *runtime_of(const struct vs_process *process)
{
	return process->runtime.layer ? process->runtime.layer->title : "all recorded calls";
}

static void report(struct vs_graph *graph, const struct vs_rank *rank,
		   const struct vs_thread *thread, int64_t away)
{
	const struct vs_thread *busy = busiest_thread(rank, thread);
	char state = state_of(rank, busy);
	struct vs_node *node = vs_add_fault(graph,
					    is_stopped(state) ? VS_STALLED_STOPPED
					    : state == 'R'    ? VS_STALLED_RUNNING
							      : VS_STALLED_SLEEPING,
					    graph->state->job->now);
	struct vs_mark seen = { .process = rank->process, .time = rank->until };
	const char *doing = vs_kinds[node->kind].reason;
	struct vs_pool *pool = &graph->pool;

	if (busy && busy->captured.process)
		seen = busy->captured;
	if (vs_site_of(&seen).inside && state != 'R')
		doing = vs_text(pool, "%s in %s", doing, vs_site_of(&seen).inside);
	vs_blame(node, rank->process);
	vs_cite(node, &seen, "thread state", doing);
	if (rank->waits.all.len)
		vs_cite_wait(node, rank->waits.all.at, rank->until);
	else if (thread)
		vs_cite_call(node, &thread->last_call, "its last call");
	VS_SAY(node, "%s is %s%s, and %s waits for it", rank->process->name,
	       vs_placed(pool, doing, &seen),
	       is_stopped(state) ? ""
				 : vs_text(pool, ", %s outside %s", vs_duration(pool, away),
					   runtime_of(rank->process)),
	       rank->waiter->name);
	node->advice =
		is_stopped(state)
			? "find who stopped it: a debugger, a terminal or the program itself; "
			  "SIGCONT resumes it"
			: "look at what it does there; if it is only slow, record with a longer "
			  "limit";
	node->is_unfelt = true;
	node->confidence = is_stopped(state) ? VS_PROVEN : VS_POSSIBLE;
	vs_link(node, rank->node, VS_ACCOUNT, "that is where it stays");
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	const struct vs_thread *thread = rank->free_thread ?: vs_main_thread(rank->process);
	bool has_called = thread && thread->last_call.process;
	int64_t away = rank->until - (has_called ? thread->returned : rank->process->latest.time);
	int64_t usual = has_called ? vs_longest_absence(&thread->last_call) : 0;
	bool stopped = is_stopped(state_of(rank, thread));
	struct vs_pool *pool = &graph->pool;

	if (!rank->waiter || rank->unseen || rank->done || rank->gone != VS_NEVER ||
	    rank->status == VS_FINISHED ||
	    (!stopped &&
	     (away < graph->state->patience || (!rank->free_thread && rank->waits.all.len))))
		return;
	if (stopped || (state_of(rank, thread) &&
			(away > usual / 2 * 3 || vs_was_ended_for_waiting(graph->state->job))))
		report(graph, rank, thread, away);
	else
		VS_PUSH(graph->notes,
			vs_text(pool, "%s waits for %s, which has been outside %s for %s%s",
				rank->waiter->name, rank->process->name, runtime_of(rank->process),
				vs_duration(pool, away),
				usual ? vs_text(pool, "; earlier it took %s there",
						vs_duration(pool, usual))
				      : ""));
}

const struct vs_analyzer vs_stalls_analyzer = { .each_rank = each_rank };
