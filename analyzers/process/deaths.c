/* rank-died. Every death is a finding here, and the ranker lets the first explain the others. */
#include "analyzers/core/analyzer.h"
#include "replay/layers/verbs/verbs.h"
#include "replay/symbols/sites.h"
#include "tracepoints/schema.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

/* A death that nobody announced is seen only once the kernel has torn the process down. */
#define NOTICED_LATE ((int64_t)VS_SECOND)
/* Exits that lie this close together may have been decided in either order. */
#define TOGETHER ((int64_t)VS_SECOND / 100)

struct death {
	const char *reason, *deed, *advice;
};

static struct death signalled(struct vs_pool *pool, const struct vs_process *process, int signal)
{
	const char *name = vs_signal_name(pool, signal);

	if (process->ending.oom_kill)
		return (struct death){ "oom", "was killed by the kernel for lack of memory",
				       "give the job more memory, or find what this rank allocates "
				       "that the others do not" };
	if (signal == SIGABRT && !process->ending.signal)
		return (struct death){ "abort", "aborted",
				       "read what it printed last: an assertion, an uncaught "
				       "exception or the C library's complaint" };
	if (signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL)
		return (struct death){ "signal", vs_text(pool, "crashed with %s", name),
				       "look at the code after its last call, with a core dump or "
				       "AddressSanitizer" };
	return (struct death){
		"signal", vs_text(pool, "was killed by %s", name),
		"find who sent the signal: the program, a user, a scheduler's limit, "
		"or the kernel for lack of memory (dmesg tells)"
	};
}

static struct death exited(struct vs_pool *pool, const struct vs_process *process, int status)
{
	const char *when = process->mpi->init.process ? " without MPI_Finalize"
			   : process->is_silent	      ? " before its first MPI or verbs call"
						      : "";

	return (struct death){
		"exit", vs_text(pool, "exited with status %d%s", status, when),
		status ? "read what it printed last"
		       : "every rank must call MPI_Init and MPI_Finalize; look for an "
			 "early return"
	};
}

static struct death death_of(struct vs_pool *pool, const struct vs_process *process)
{
	const struct vs_end *end = &process->ending;
	const struct vs_mark *said = &end->said;
	int signal = vs_fatal_signal(process);

	if (said->process && said->in_mpi && said->function == VS_MPI_Abort)
		return (struct death){
			"abort", vs_text(pool, "called MPI_Abort with code %d", end->words.code),
			"read what it printed last, and why the code there gives up"
		};
	if (said->process && (end->words.mpi_error || end->words.how == VS_ENDING_ABORT_JOB))
		return (struct death){ "abort",
				       vs_join(pool, "was ended by its MPI library", " with ",
					       end->words.mpi_error
						       ? vs_mpi_error_name(end->words.mpi_error)
						       : NULL),
				       "read the library's message in the job's output" };
	if (said->process && end->words.how != VS_ENDING_EXIT)
		return signalled(pool, process, end->words.code);
	if (signal && !(said->process && end->signal))
		return signalled(pool, process, signal);
	if (said->process || end->status >= 0)
		return exited(pool, process,
			      said->process ? end->words.code & 0xff : WEXITSTATUS(end->status));
	if (end->signal)
		return signalled(pool, process, end->signal);
	return (struct death){ "signal", "vanished without a word, as a signal makes a process do",
			       "look for a core dump, and at the launcher's and the kernel's log" };
}

static const struct vs_mark *last_call_of(const struct vs_rank *rank)
{
	const struct vs_thread *thread = vs_main_thread(rank->process);

	if (rank->waits.all.len && rank->waits.all.at[0].call)
		return &rank->waits.all.at[0].at;
	return thread && thread->last_call.process ? &thread->last_call : NULL;
}

/* Both gave up at one place in the code, as when all ranks lack one input. */
static bool died_alike(const struct vs_rank *a, const struct vs_rank *b)
{
	const struct vs_end *p = &a->process->ending, *q = &b->process->ending;
	const struct vs_mark *p_call = last_call_of(a), *q_call = last_call_of(b);
	struct vs_site p_site, q_site;

	if (a->status != b->status || !p->said.process || !q->said.process || !p_call || !q_call ||
	    p->words.how != q->words.how || p->words.code != q->words.code ||
	    (q->said.in_mpi && q->said.function != VS_MPI_Abort))
		return false;
	p_site = vs_site_of(&p->said);
	q_site = vs_site_of(&q->said);
	if (p_site.line || q_site.line)
		return vs_same_text(p_site.line, q_site.line) &&
		       vs_same_text(p_site.callers, q_site.callers);
	return vs_same_text(vs_site_of(p_call).line, vs_site_of(q_call).line);
}

static void cite_death(struct vs_finding *finding, const struct vs_rank *rank, const char *deed)
{
	const struct vs_end *end = &rank->process->ending;
	struct vs_mark seen = { .process = rank->process, .time = rank->until };

	vs_blame(finding, rank->process);
	vs_cite(finding, end->said.process ? &end->said : &seen,
		end->said.process ? vs_ending_name(end->words.how) : "process end", deed);
}

/*
 * Others may have noticed a silent death before the recorder did, and said so first. It came after
 * the rank's own last event, though.
 */
static int64_t time_of(const struct vs_state *state, const struct vs_rank *rank)
{
	const struct vs_process *process = rank->process;
	int64_t earliest = process->latest.time > rank->until - NOTICED_LATE
				   ? process->latest.time
				   : rank->until - NOTICED_LATE;
	int64_t time = rank->until;

	if (process->ending.said.process)
		return time;
	VS_EACH(other, state->ranks) {
		const struct vs_mark *witnesses[] = { &other->process->ending.said,
						      &other->process->verbs->first_error.at };

		for (size_t i = 0; other != rank && i < VS_COUNT(witnesses); i++)
			if (witnesses[i]->process && witnesses[i]->time > earliest &&
			    witnesses[i]->time <= time)
				time = witnesses[i]->time - 1;
	}
	return time;
}

/* A rank that tires of waiting may tell the others, by ways that we cannot see, before it exits. */
static bool may_have_followed(const struct vs_state *state, const struct vs_rank *rank)
{
	const struct vs_end *end = &rank->process->ending;

	VS_EACH(other, state->ranks)
		if (other->gave_up && other->until - rank->until < TOGETHER &&
		    !other->process->verbs->first_error.at.process)
			return end->said.process && end->words.how == VS_ENDING_EXIT;
	return false;
}

static void report(const struct vs_state *state, const struct vs_rank *rank, bool *reported,
		   struct vs_verdict *verdict)
{
	struct vs_pool *pool = &verdict->pool;
	const struct vs_mark *call = last_call_of(rank);
	struct death death = death_of(pool, rank->process);
	struct vs_finding *finding =
		vs_find(verdict, "rank-died", death.reason, VS_CASUALTY, time_of(state, rank));
	bool inside = call && rank->waits.all.len && !rank->waits.all.at[0].polls;
	const char *where = NULL, *predicate;

	cite_death(finding, rank, death.deed);
	if (call && call->function != VS_MPI_Abort) {
		vs_cite_call(finding, call, inside ? "the call that it was in" : "its last call");
		where = vs_text(pool, "%s %s", inside ? "in" : "after",
				vs_placed(pool, vs_call_name(pool, call), call));
	}
	for (const struct vs_rank *other = rank + 1; other < state->ranks.at + state->ranks.len;
	     other++) {
		if (reported[other - state->ranks.at] || !died_alike(rank, other))
			continue;
		reported[other - state->ranks.at] = true;
		cite_death(finding, other, death.deed);
		finding->time = other->until < finding->time ? other->until : finding->time;
	}
	predicate = vs_join(pool,
			    inside ? death.deed
				   : vs_placed(pool, death.deed, &rank->process->ending.said),
			    ", ", where);
	finding->summary = vs_join(pool, vs_ranks_name(pool, &finding->ranks), " ", predicate);
	/* "was killed" does not go with several ranks. */
	finding->predicate = strncmp(predicate, "was ", 4) ? predicate : NULL;
	finding->advice = death.advice;
	/* One that tired of waiting was let down by something that the trace does not show. */
	vs_doubt(finding, rank->gave_up || may_have_followed(state, rank));
	vs_doubt(finding,
		 rank->unseen || finding->time < state->first_death ||
			 (!rank->process->ending.said.process && rank->process->ending.status < 0));
}

static void conclude(void *notes, const struct vs_state *state, struct vs_verdict *verdict)
{
	bool *reported = vs_alloc(state->ranks.len, sizeof(*reported));

	VS_EACH(rank, state->ranks)
		if (rank->status == VS_DIED && !reported[rank - state->ranks.at])
			report(state, rank, reported, verdict);
	free(reported);
}

const struct vs_analyzer vs_deaths_analyzer = { .conclude = conclude };
