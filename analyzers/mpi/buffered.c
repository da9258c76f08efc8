/*
 * deadlock/buffered. Runs the job a second time, a little behind the trace, on an MPI that buffers
 * nothing: a send waits for its receive, and a collective for all members. The standard allows
 * that, so a program that gets stuck there is unsafe.
 */
#include "analyzers/mpi/calls.h"
#include "base/spares.h"
#include "replay/model/per_process.h"

#include <utlist.h>

#define MIN_BATCH 256
/* A rank this far behind waits for a receive that is not in the trace. */
#define MAX_STEPS 65536
#define LINE_OF(step) VS_KEY((step)->in.process->number, (step)->op->at.site)

/* Shared by the steps of one collective, so that each member is checked once. */
struct gathering {
	size_t steps;
	int next_member; /* those before it are known to have arrived */
};

/* The end of an operation that its rank blocked for. */
struct step {
	struct vs_op *op;
	struct vs_mark in;
	struct gathering *gathering;
	struct step *prev, *next;
};

struct runner {
	struct step *steps; /* it stands at the first, with all before that started */
	size_t count;
	bool depends_on_timing; /* without buffering, it might have matched other messages */
	struct runner *waits_for, *chased_by;
	size_t visit, pass;
};

struct cycle {
	VS_ARRAY(struct step) steps;
};

struct notes {
	struct vs_per_process runners;
	struct vs_map gatherings;
	VS_ARRAY(struct cycle) cycles;
	struct vs_map lines; /* of the cycles' steps */
	size_t fresh, visits, passes;
};

static struct runner *runner_of(struct notes *notes, const struct vs_process *process)
{
	return vs_ensure_value(&notes->runners, process, sizeof(struct runner));
}

static void finish_step(struct notes *notes, struct runner *runner)
{
	struct step *step = runner->steps;

	DL_DELETE(runner->steps, step);
	runner->count--;
	if (step->gathering && !--step->gathering->steps)
		free(vs_map_take(&notes->gatherings, VS_KEY((uintptr_t)step->op->collective)));
	vs_op_put(step->op);
	vs_release_block(step, sizeof(*step));
}

/* The runner that has yet to start the operation at `at`, or NULL. */
static struct runner *short_of(struct notes *notes, const struct vs_mark *at)
{
	struct runner *runner = at->process ? runner_of(notes, at->process) : NULL;

	return runner && runner->steps && (int32_t)(runner->steps->in.seq - at->seq) < 0 ? runner
											 : NULL;
}

/* If not, it waits for `waits_for`, or for something that the trace has yet to show. */
static bool can_finish(struct notes *notes, struct runner *runner)
{
	const struct vs_op *op = runner->steps->op;
	struct gathering *gathering = runner->steps->gathering;

	runner->waits_for = gathering ? NULL : short_of(notes, &op->partner);
	if (!gathering)
		return op->partner.process ? !runner->waits_for : !op->queue;
	for (; gathering->next_member < op->collective->comm->size; gathering->next_member++) {
		const struct vs_mark *at = &op->collective->parts[gathering->next_member].at;

		runner->waits_for = short_of(notes, at);
		if (runner->waits_for ||
		    !(at->process || vs_has_entered(op->collective, gathering->next_member)))
			return false;
	}
	return true;
}

/* Returns the runner whose step ended first. */
static struct runner *keep_cycle(struct notes *notes, struct runner *start)
{
	bool only_sends = true, timing = false, is_new = false;
	struct runner *runner = start, *earliest = start;
	struct cycle cycle = { 0 };

	do {
		only_sends &= runner->steps->op->kind == VS_SEND;
		timing |= runner->depends_on_timing;
		is_new |= !vs_map_get(&notes->lines, LINE_OF(runner->steps));
		earliest = runner->steps->in.time < earliest->steps->in.time ? runner : earliest;
		runner = runner->waits_for;
	} while (runner != start);
	if (!is_new || (timing && !only_sends))
		return earliest;
	for (; !cycle.steps.len || runner != start; runner = runner->waits_for) {
		VS_PUSH(cycle.steps, *runner->steps);
		vs_map_put(&notes->lines, LINE_OF(runner->steps), vs_op_get(runner->steps->op));
	}
	VS_PUSH(notes->cycles, cycle);
	return earliest;
}

/* Notes each cycle, and lets it go on as the real run did: from the step that ended first. */
static bool break_cycles(struct notes *notes)
{
	size_t round = notes->visits;
	bool found = false;

	VS_EACH(start, notes->runners.values) {
		struct runner *runner = *start;
		size_t walk = ++notes->visits;

		for (; runner && runner->visit <= round; runner = runner->waits_for)
			runner->visit = walk;
		if (!runner || runner->visit != walk)
			continue;
		finish_step(notes, keep_cycle(notes, runner));
		found = true;
	}
	return found;
}

/*
 * Takes it as far as it gets. Whom it waits for goes first, so that a long chain of ranks needs
 * only one pass.
 */
static bool advance(struct notes *notes, struct runner *start)
{
	bool moved = false;

	start->pass = notes->passes;
	start->chased_by = NULL;
	for (struct runner *runner = start; runner;) {
		runner->waits_for = NULL;
		if (runner->steps && (can_finish(notes, runner) || runner->count > MAX_STEPS)) {
			finish_step(notes, runner);
			moved = true;
		} else if (runner->waits_for && runner->waits_for->pass != notes->passes) {
			runner->waits_for->chased_by = runner;
			runner = runner->waits_for;
			runner->pass = notes->passes;
		} else {
			runner = runner->chased_by;
		}
	}
	return moved;
}

static void run(struct notes *notes)
{
	for (bool moved = true; moved;) {
		moved = false;
		notes->passes++;
		VS_EACH(runner, notes->runners.values)
			moved |= advance(notes, *runner);
		moved = moved || break_cycles(notes);
	}
	notes->fresh = 0;
}

static void op_done(void *data, struct vs_op *op, const struct vs_mark *in)
{
	const struct vs_mpi_info *info = vs_mpi_info(in->function);
	struct notes *notes = data;
	struct runner *runner = runner_of(notes, in->process);
	struct step *step;

	if (!op->comm || op->peer == VS_PROC_NULL || in->process->job->lost ||
	    in->process->job->wrapped)
		return;
	if (op->any_source || !in->in_call || !vs_mpi_blocks(info) || info->variety == VS_IS_ANY ||
	    info->variety == VS_IS_SOME) {
		runner->depends_on_timing = true;
		return;
	}
	if (op->kind == VS_PROBE || vs_mpi_info(op->at.function)->variety == VS_IS_NEIGHBOR ||
	    (op->kind == VS_SEND && op->mode == VS_SEND_BUFFERED))
		return;
	step = vs_take_block(sizeof(*step));
	*step = (struct step){ .op = vs_op_get(op), .in = *in };
	if (op->collective) {
		step->gathering =
			vs_map_ensure(&notes->gatherings, VS_KEY((uintptr_t)op->collective),
				      sizeof(struct gathering));
		step->gathering->steps++;
	}
	DL_APPEND(runner->steps, step);
	runner->count++;
	if (++notes->fresh > MIN_BATCH + 2 * notes->runners.values.len)
		run(notes);
}

/* The calls of several threads, read as one sequence, would make cycles that do not exist. */
static bool is_sequential(const struct vs_process *process)
{
	size_t callers = 0;

	VS_EACH_VALUE(struct vs_thread, thread, process->threads)
		callers += thread->last_call.process != NULL;
	return (callers == 1 || !process->runtime.threaded) && !vs_mpi(process)->callback.process;
}

static void report(const struct cycle *cycle, struct vs_graph *graph)
{
	const struct step *first = cycle->steps.at;
	struct vs_pool *pool = &graph->pool;
	struct vs_node *finding;

	VS_EACH(step, cycle->steps) {
		if (!is_sequential(step->in.process))
			return;
		if (step->in.time < first->in.time)
			first = step;
	}
	finding = vs_add_fault(graph, VS_NEEDS_BUFFERING, first->in.time);
	finding->is_warning = true;
	vs_cite_op(finding, first->op, "finished only because MPI buffered it");
	VS_EACH(step, cycle->steps) {
		vs_blame(finding, step->in.process);
		vs_cite_op(finding, step->op, NULL);
	}
	VS_EACH(step, cycle->steps)
		if (step->op->kind == VS_SEND)
			vs_cite_call(finding, &step->op->partner,
				     vs_text(pool, "takes the message of %s, but comes too late",
					     step->in.process->name));
	VS_SAY(finding,
	       "%s got past %s only because MPI buffered data; without "
	       "that, %s",
	       vs_ranks_name(pool, &finding->ranks),
	       vs_placed(pool, vs_call_name(pool, &first->op->at), &first->op->at),
	       cycle->steps.len == 1 ? "it waits for itself" : "they wait for each other");
	finding->advice = "this will hang with larger messages or another MPI library; use "
			  "MPI_Sendrecv, or post the receives first";
}

static void conclude(void *data, const struct vs_state *state, struct vs_graph *graph)
{
	struct notes *notes = data;

	/* After a loss, sends may have been joined to the wrong receives. */
	if (state->job->lost || state->job->wrapped)
		return;
	run(notes);
	VS_EACH(cycle, notes->cycles)
		report(cycle, graph);
}

static void release(void *data)
{
	struct notes *notes = data;

	VS_EACH(cycle, notes->cycles) {
		VS_EACH(step, cycle->steps)
			vs_op_put(step->op);
		free(cycle->steps.at);
	}
	free(notes->cycles.at);
	VS_EACH(runner, notes->runners.values)
		while (((struct runner *)*runner)->steps)
			finish_step(notes, *runner);
	vs_per_process_clear(&notes->runners, free);
	vs_map_clear(&notes->lines, NULL);
}

VS_MPI_ANALYZER(buffered, .op_done = op_done);
