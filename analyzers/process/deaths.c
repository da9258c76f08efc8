/* rank-died. Every death is a node, and one that nothing leads to is a finding. */
#include "analyzers/core/analyzer.h"
#include "tracepoints/schema.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

struct death {
	enum vs_kind kind;
	const char *deed, *advice;
	bool is_crash; /* which no program does on purpose */
};

static struct death signalled(struct vs_pool *pool, const struct vs_process *process, int signal)
{
	const char *name = vs_signal_name(pool, signal);

	if (process->ending.oom_kill)
		return (struct death){ VS_DIED_OF_OOM,
				       "was killed by the kernel for lack of memory",
				       "give the job more memory, or find what this rank allocates "
				       "that the others do not",
				       true };
	if (signal == SIGABRT && !process->ending.signal)
		return (struct death){ VS_DIED_BY_ABORT, "aborted",
				       "read what it printed last: an assertion, an uncaught "
				       "exception or the C library's complaint",
				       false };
	if (signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL)
		return (struct death){ VS_DIED_BY_SIGNAL, vs_text(pool, "crashed with %s", name),
				       "look at the code after its last call, with a core dump or "
				       "AddressSanitizer",
				       true };
	return (struct death){
		VS_DIED_BY_SIGNAL, vs_text(pool, "was killed by %s", name),
		"find who sent the signal: the program, a user, a scheduler's limit, "
		"or the kernel for lack of memory (dmesg tells)",
		false
	};
}

static struct death exited(struct vs_pool *pool, const struct vs_process *process, int status)
{
	const struct vs_runtime *runtime = &process->runtime;
	const char *when = process->is_silent ? " before its first recorded call" : "";

	if (runtime->init.process)
		when = vs_text(pool, " %s %s", runtime->finalized ? "after" : "without",
			       runtime->layer->finalize_call);
	return (struct death){ VS_DIED_BY_EXIT,
			       vs_text(pool, "exited with status %d%s", status, when),
			       status ? "read what it printed last"
				      : "every rank must initialize and finalize its library; look "
					"for an early return",
			       false };
}

static struct death death_of(struct vs_pool *pool, const struct vs_process *process)
{
	const struct vs_end *end = &process->ending;
	const struct vs_mark *said = &end->said;
	const char *title = process->runtime.layer ? process->runtime.layer->title : "system";
	int signal = vs_fatal_signal(process);

	if (end->is_asked_for)
		return (struct death){ VS_DIED_BY_ABORT,
				       vs_text(pool, "called %s with code %d",
					       vs_function_name(said), end->words.code),
				       "read what it printed last, and why the code there gives up",
				       false };
	if (said->process && (end->error || end->words.how == VS_ENDING_ABORT_JOB))
		return (struct death){ VS_DIED_BY_ABORT, vs_join(pool, vs_text(pool, "was ended by the %s library", title), " with ", end->error), "read the library's message in the job's output", false };
	if (said->process && end->words.how != VS_ENDING_EXIT)
		return signalled(pool, process, end->words.code);
	if (signal && !(said->process && end->signal))
		return signalled(pool, process, signal);
	if (said->process || end->status >= 0)
		return exited(pool, process,
			      said->process ? end->words.code & 0xff : WEXITSTATUS(end->status));
	if (end->signal)
		return signalled(pool, process, end->signal);
	return (struct death){ VS_DIED_BY_SIGNAL,
			       "vanished without a word, as a signal makes a process do",
			       "look for a core dump, and at the launcher's and the kernel's log",
			       false };
}

static const struct vs_mark *last_call_of(const struct vs_rank *rank)
{
	const struct vs_thread *thread = vs_main_thread(rank->process);

	if (rank->waits.all.len && rank->waits.all.at[0].at.in_call)
		return &rank->waits.all.at[0].at;
	return thread && thread->last_call.process ? &thread->last_call : NULL;
}

static void describe(struct vs_node *node, const struct vs_rank *rank)
{
	const struct vs_end *end = &rank->process->ending;
	struct vs_pool *pool = node->pool;
	const struct vs_mark *call = last_call_of(rank);
	struct death death = death_of(pool, rank->process);
	bool inside = call && rank->waits.all.len && !rank->waits.all.at[0].polls;
	const char *deed = inside ? death.deed : vs_placed(pool, death.deed, &end->said);

	vs_cite(node, &rank->last,
		end->said.process ? vs_ending_name(end->words.how) : "process end", death.deed);
	/* Ranks that give up at one place, as when all lack one input, make one finding. */
	node->identity = vs_join(pool, deed, " < ", vs_site_of(&end->said).callers);
	if (call && !end->is_asked_for && !rank->process->runtime.finalized) {
		vs_cite_call(node, call, inside ? "the call that it was in" : "its last call");
		deed = vs_text(pool, "%s, %s %s", deed, inside ? "in" : "after",
			       vs_placed(pool, vs_call_name(pool, call), call));
	}
	if (inside || !vs_site_of(&end->said).line)
		node->identity =
			vs_join(pool, node->identity, " ", call ? vs_site_of(call).line : NULL);
	node->kind = death.kind;
	node->summary = vs_join(pool, rank->process->name, " ", deed);
	node->predicate = strncmp(deed, "was ", 4) ? deed : vs_text(pool, "were %s", deed + 4);
	if (end->said.process && !vs_site_of(&end->said).line && !call)
		node->identity = node->summary;
	node->advice = death.advice;
	node->reacts = death.is_crash && !inside ? VS_NO_REACTION : VS_TO_JOB;
}

static void add_death(const struct vs_rank *rank, struct vs_node *node, struct vs_map *alike)
{
	const struct vs_end *end = &rank->process->ending;
	struct vs_node *other;

	node->is_symptom = node->is_failure = true;
	node->listed_as = "rank-died";
	describe(node, rank);
	if (rank->gave_up || (rank->blocked && node->reacts))
		vs_link(rank->node, node, VS_GUESS, "it had been waiting in vain");
	else
		vs_link(node, rank->node, VS_FACT, "it is dead");
	/* One that tired of waiting was let down by something that the trace does not show. */
	vs_doubt(node, rank->gave_up || rank->gone < node->graph->state->first_death ||
			       (!end->said.process && end->status < 0));
	if (!end->said.process || (end->said.in_call && !end->is_asked_for))
		return;
	other = vs_map_put(alike, VS_KEY(vs_digest(node->identity, strlen(node->identity))), node);
	vs_link(node, other, VS_GUESS, "both gave up at one place");
	vs_link(other, node, VS_GUESS, "both gave up at one place");
}

static void add_kill(const struct vs_rank *rank, struct vs_node *node, bool is_clean_up)
{
	node->time = rank->until + 1;
	VS_SAY(node, "%s was killed %s", rank->process->name,
	       is_clean_up ? "in the clean-up" : "with the job");
	node->predicate = "were killed in the clean-up";
	node->listed_as = is_clean_up ? "killed" : NULL;
	node->reacts = VS_TO_JOB;
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_LOCAL_MAP(alike);

	VS_EACH(rank, state->ranks) {
		if (rank->status == VS_KILLED)
			add_kill(rank, rank->end, state->first_death != VS_NEVER);
		if (rank->status == VS_DIED)
			add_death(rank, rank->end, &alike);
	}
}

const struct vs_analyzer vs_deaths_analyzer = { .conclude = conclude };
