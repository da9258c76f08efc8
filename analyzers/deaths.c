/* rank-died. Every death is a finding here, and the ranker lets the first explain the others. */
#include "analyzers/analyzer.h"
#include "replay/sites.h"
#include "replay/verbs.h"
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

static const struct vs_mark *last_call_of(const struct vs_actor *actor)
{
	const struct vs_thread *thread = vs_main_thread(actor->process);

	if (actor->waits.all.len && actor->waits.all.at[0].call)
		return &actor->waits.all.at[0].at;
	return thread && thread->last_call.process ? &thread->last_call : NULL;
}

/* Both gave up at one place in the code, as when all ranks lack one input. */
static bool died_alike(const struct vs_actor *a, const struct vs_actor *b)
{
	const struct vs_end *p = &a->process->ending, *q = &b->process->ending;
	const struct vs_mark *p_call = last_call_of(a), *q_call = last_call_of(b);
	struct vs_site p_site, q_site;

	if (a->fate != b->fate || !p->said.process || !q->said.process || !p_call || !q_call ||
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

static void cite_death(struct vs_finding *finding, const struct vs_actor *actor, const char *deed)
{
	const struct vs_end *end = &actor->process->ending;
	struct vs_mark seen = { .process = actor->process, .time = actor->until };

	vs_blame(finding, actor->process);
	vs_cite(finding, end->said.process ? &end->said : &seen,
		end->said.process ? vs_ending_name(end->words.how) : "process end", deed);
}

/*
 * Others may have noticed a silent death before the recorder did, and said so first. It came after
 * the rank's own last event, though.
 */
static int64_t time_of(const struct vs_scene *scene, const struct vs_actor *actor)
{
	const struct vs_process *process = actor->process;
	int64_t earliest = process->latest.time > actor->until - NOTICED_LATE
				   ? process->latest.time
				   : actor->until - NOTICED_LATE;
	int64_t time = actor->until;

	if (process->ending.said.process)
		return time;
	VS_EACH(other, scene->actors) {
		const struct vs_mark *witnesses[] = { &other->process->ending.said,
						      &other->process->verbs->first_error.at };

		for (size_t i = 0; other != actor && i < VS_COUNT(witnesses); i++)
			if (witnesses[i]->process && witnesses[i]->time > earliest &&
			    witnesses[i]->time <= time)
				time = witnesses[i]->time - 1;
	}
	return time;
}

/* A rank that tires of waiting may tell the others, by ways that we cannot see, before it exits. */
static bool may_have_followed(const struct vs_scene *scene, const struct vs_actor *actor)
{
	const struct vs_end *end = &actor->process->ending;

	VS_EACH(other, scene->actors)
		if (other->gave_up && other->until - actor->until < TOGETHER &&
		    !other->process->verbs->first_error.at.process)
			return end->said.process && end->words.how == VS_ENDING_EXIT;
	return false;
}

static void report(const struct vs_scene *scene, const struct vs_actor *actor, bool *reported,
		   struct vs_verdict *verdict)
{
	struct vs_pool *pool = &verdict->pool;
	const struct vs_mark *call = last_call_of(actor);
	struct death death = death_of(pool, actor->process);
	struct vs_finding *finding =
		vs_find(verdict, "rank-died", death.reason, VS_CASUALTY, time_of(scene, actor));
	bool inside = call && actor->waits.all.len && !actor->waits.all.at[0].polls;
	const char *where = NULL, *predicate;

	cite_death(finding, actor, death.deed);
	if (call && call->function != VS_MPI_Abort) {
		vs_cite_call(finding, call, inside ? "the call that it was in" : "its last call");
		where = vs_text(pool, "%s %s", inside ? "in" : "after",
				vs_placed(pool, vs_call_name(pool, call), call));
	}
	for (const struct vs_actor *other = actor + 1; other < scene->actors.at + scene->actors.len;
	     other++) {
		if (reported[other - scene->actors.at] || !died_alike(actor, other))
			continue;
		reported[other - scene->actors.at] = true;
		cite_death(finding, other, death.deed);
		finding->time = other->until < finding->time ? other->until : finding->time;
	}
	predicate = vs_join(pool,
			    inside ? death.deed
				   : vs_placed(pool, death.deed, &actor->process->ending.said),
			    ", ", where);
	finding->summary = vs_join(pool, vs_ranks_name(pool, &finding->ranks), " ", predicate);
	/* "was killed" does not go with several ranks. */
	finding->predicate = strncmp(predicate, "was ", 4) ? predicate : NULL;
	finding->advice = death.advice;
	/* One that tired of waiting was let down by something that the trace does not show. */
	vs_doubt(finding, actor->gave_up || may_have_followed(scene, actor));
	vs_doubt(finding, actor->unseen || finding->time < scene->first_death ||
				  (!actor->process->ending.said.process &&
				   actor->process->ending.status < 0));
}

static void conclude(void *state, const struct vs_scene *scene, struct vs_verdict *verdict)
{
	bool *reported = vs_alloc(scene->actors.len, sizeof(*reported));

	VS_EACH(actor, scene->actors)
		if (actor->fate == VS_DIED && !reported[actor - scene->actors.at])
			report(scene, actor, reported, verdict);
	free(reported);
}

const struct vs_analyzer vs_deaths_analyzer = { .conclude = conclude };
