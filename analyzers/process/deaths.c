/* rank-died. Every death is a node, and one that nothing leads to is a finding. */
#include "analyzers/core/analyzer.h"
#include "tracepoints/schema.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

/* Gives the node its kind and advice, and as its summary what the rank did. */
#define DIED(how, hint, ...) \
	(node->kind = VS_DIED_##how, node->advice = (hint), VS_SAY(node, __VA_ARGS__))

/* Returns whether it is a crash, which no program does on purpose. */
static bool word_signal(struct vs_node *node, const struct vs_end *end, int signal)
{
	bool is_crash =
		signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL;
	const char *name = vs_signal_name(node->pool, signal);

	if (end->oom_kill)
		DIED(OF_OOM,
		     "give the job more memory, or find what this rank allocates that the others "
		     "do not",
		     "was killed by the kernel for lack of memory");
	else if (signal == SIGABRT && !end->signal)
		DIED(BY_ABORT,
		     "read what it printed last: an assertion, an uncaught exception or the C "
		     "library's complaint",
		     "aborted");
	else if (is_crash)
		DIED(BY_SIGNAL,
		     "look at the code after its last call, with a core dump or AddressSanitizer",
		     "crashed with %s", name);
	else
		DIED(BY_SIGNAL,
		     "find who sent the signal: the program, a user, a scheduler's limit, or the "
		     "kernel for lack of memory (dmesg tells)",
		     "was killed by %s", name);
	return end->oom_kill || is_crash;
}

static void word_exit(struct vs_node *node, const struct vs_process *process, int status)
{
	const struct vs_runtime *runtime = &process->runtime;

	DIED(BY_EXIT,
	     status ? "read what it printed last"
		    : "every rank must initialize and finalize its library; look for an early "
		      "return",
	     "exited with status %d", status);
	if (runtime->init.process)
		VS_SAY_MORE(node, " %s %s", runtime->finalized ? "after" : "without",
			    runtime->layer->finalize_call);
	else if (process->is_silent)
		VS_SAY_MORE(node, " before its first recorded call");
}

/* Returns as word_signal() does. */
static bool word_death(struct vs_node *node, const struct vs_process *process)
{
	const struct vs_end *end = &process->ending;
	const struct vs_layer *layer = process->runtime.layer;
	bool has_said = end->said.process;
	int signal = vs_fatal_signal(process);

	if (end->is_asked_for)
		DIED(BY_ABORT, "read what it printed last, and why the code there gives up",
		     "called %s with code %d", vs_function_name(&end->said), end->words.code);
	else if (has_said && (end->error || end->words.how == VS_ENDING_ABORT_JOB))
		DIED(BY_ABORT, "read the library's message in the job's output",
		     "was ended by the %s %s", layer ? layer->title : "system",
		     vs_join(node->pool, "library", " with ", end->error));
	else if (has_said && end->words.how != VS_ENDING_EXIT)
		return word_signal(node, end, end->words.code);
	else if (has_said ? signal && !end->signal : signal || (end->status < 0 && end->signal))
		return word_signal(node, end, signal ?: end->signal);
	else if (has_said || end->status >= 0)
		word_exit(node, process,
			  has_said ? end->words.code & 0xff : WEXITSTATUS(end->status));
	else
		DIED(BY_SIGNAL, "look for a core dump, and at the launcher's and the kernel's log",
		     "vanished without a word, as a signal makes a process do");
	return false;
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
	bool is_crash = word_death(node, rank->process);
	bool inside = call && rank->waits.all.len && !rank->waits.all.at[0].polls;
	const char *deed = inside ? node->summary : vs_placed(pool, node->summary, &end->said);

	vs_cite(node, &rank->last,
		end->said.process ? vs_ending_name(end->words.how) : "process end", node->summary);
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
	node->summary = vs_join(pool, rank->process->name, " ", deed);
	node->predicate = strncmp(deed, "was ", 4) ? deed : vs_text(pool, "were %s", deed + 4);
	if (end->said.process && !vs_site_of(&end->said).line && !call)
		node->identity = node->summary;
	node->reacts = is_crash && !inside ? VS_NO_REACTION : VS_TO_JOB;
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
