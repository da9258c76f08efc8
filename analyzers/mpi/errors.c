/* mpi-error: a call with an argument that MPI forbids, and one that found the library exhausted. */
#include "analyzers/mpi/calls.h"
#include "tracepoints/schema.h"

#include <inttypes.h>
#include <string.h>

/* No library gives out at fewer. MPICH stops at about 2,000 communicators. */
#define MANY_COMMS 256
#define MANY_REQUESTS 10000

/* What a rank held when a call failed, and the line that made most of it. */
struct leak {
	const char *noun; /* NULL if it held little */
	size_t held, from_line;
	struct vs_mark made;
};

struct failure {
	struct vs_mark call;
	struct vs_op *op; /* or NULL */
	enum vs_mpi_error error;
	int64_t returned; /* the latest time at this line; VS_NEVER if it did not */
	struct leak leak;
};

struct notes {
	struct vs_map by_line;
};

static bool is_about_an_argument(enum vs_mpi_error error)
{
	return error >= VS_ERR_BUFFER && error <= VS_ERR_ARG;
}

static void tally(struct vs_map *lines, struct leak *leak, const struct vs_mark *made)
{
	size_t *count = vs_map_ensure(lines, VS_KEY(made->call_site), sizeof(*count));

	if (++*count > leak->from_line) {
		leak->from_line = *count;
		leak->made = *made;
	}
}

static struct leak leak_of(const struct vs_mark *call)
{
	const struct vs_mpi_process *mpi = vs_mpi(call->process);
	struct vs_map lines = { 0 };
	struct leak leak = { 0 };

	if (vs_mpi_takes(vs_mpi_info(call->function), 'N') &&
	    vs_map_count(&mpi->handles) >= MANY_COMMS) {
		leak = (struct leak){ .noun = "communicator", .held = vs_map_count(&mpi->handles) };
		VS_EACH_VALUE(struct vs_handle, handle, mpi->handles)
			tally(&lines, &leak, &handle->made);
	} else if (vs_map_count(&mpi->ops) >= MANY_REQUESTS) {
		leak = (struct leak){ .noun = "request", .held = vs_map_count(&mpi->ops) };
		VS_EACH_VALUE(struct vs_op, op, mpi->ops)
			tally(&lines, &leak, &op->at);
	}
	vs_map_clear(&lines, free);
	return leak;
}

static struct vs_op *invalid_op(const struct vs_call *call)
{
	VS_EACH(op, call->ops)
		if ((*op)->invalid)
			return *op;
	return NULL;
}

static void examine(struct notes *notes, const struct vs_call *call, enum vs_mpi_error error,
		    int64_t returned)
{
	struct vs_op *op = invalid_op(call);
	struct failure failure = {
		.call = op ? op->at : call->at, .op = op, .error = error, .returned = returned
	};
	struct failure *known;
	struct vs_key key;

	if (!error && !op)
		return;
	key = VS_KEY(call->at.process->number, failure.call.site);
	known = vs_map_get(&notes->by_line, key);
	if (known)
		known->returned = returned;
	/* Programs expect errors from calls on files, and handle them. */
	if (known ||
	    (returned != VS_NEVER && vs_mpi_info(call->at.function)->kind == VS_KIND_OPAQUE))
		return;
	if (!op && !is_about_an_argument(error)) {
		failure.leak = error == VS_ERR_TRUNCATE ? failure.leak : leak_of(&call->at);
		if (!failure.leak.noun)
			return;
	}
	if (!op && call->ops.len == 1)
		failure.op = call->ops.at[0];
	if (failure.op)
		vs_op_get(failure.op);
	vs_map_put(&notes->by_line, key, vs_copy(&failure, 1, sizeof(failure)));
}

static void call_returned(void *notes, const struct vs_thread *thread, int error)
{
	examine(notes, &vs_mpi_thread(thread)->call, error, thread->call->process->job->now);
}

static const char *argument_text(struct vs_pool *pool, const struct vs_op *op)
{
	if (!strcmp(op->invalid, "count"))
		return vs_text(pool, "the count %" PRId64 ", which may have overflowed an int",
			       op->invalid_value);
	if (op->invalid_value == VS_ANY)
		return vs_text(pool, "a wildcard as its %s", op->invalid);
	if (!strcmp(op->invalid, "tag"))
		return vs_text(pool, "the tag %" PRId64 ", but tags run from 0 to %d",
			       op->invalid_value, vs_mpi(op->at.process)->tag_ub);
	if (!op->invalid_value)
		return vs_text(pool, "a null or invalid %s", op->invalid);
	return vs_text(pool, "the %s %" PRId64 ", but the communicator has %s", op->invalid,
		       op->invalid_value, vs_counted(pool, op->comm ? op->comm->size : 0, "rank"));
}

static const char *result_text(struct vs_pool *pool, const struct failure *failure)
{
	if (!failure->error)
		return failure->returned != VS_NEVER ? "the library let it pass" : "never returned";
	return vs_text(pool, "%s %s",
		       failure->returned != VS_NEVER ? "returned" : "ended the job with",
		       vs_mpi_error_name(failure->error));
}

static void describe_leak(struct vs_node *finding, const struct failure *failure, const char *who)
{
	struct vs_pool *pool = finding->pool;
	const struct leak *leak = &failure->leak;
	const char *maker = vs_placed(pool, vs_mpi_info(leak->made.function)->name, &leak->made);

	vs_cite_call(finding, &leak->made,
		     vs_text(pool, "the latest of %s made here and never released",
			     vs_counted(pool, (int64_t)leak->from_line, leak->noun)));
	VS_SAY(finding, "%s ran out of %ss: it held %zu, and %zu of them came from %s", who,
	       leak->noun, leak->held, leak->from_line, maker);
	finding->advice =
		strcmp(leak->noun, "request")
			? "call MPI_Comm_free on each communicator, or make one and reuse it"
			: "wait for, test or free every request";
	vs_doubt(finding, true);
}

static bool is_invalid(const struct vs_op *op, const char *argument)
{
	return op->invalid && strstr(argument, op->invalid);
}

/* Those that it would have met, had the argument been right. */
static void link_partners(struct vs_node *finding, const struct vs_op *failed)
{
	struct vs_ops ops = vs_unmatched_ops(finding->graph->state->job);

	VS_EACH(each, ops.all) {
		const struct vs_op *op = *each;

		if ((op->kind == VS_SEND) == (failed->kind == VS_SEND) ||
		    (op->peer != VS_ANY && vs_member(op->comm, op->peer) != failed->at.process) ||
		    (failed->comm && (op->comm != failed->comm || op->turn != failed->turn)) ||
		    !(!failed->comm || failed->peer == op->self || failed->peer == VS_ANY ||
		      is_invalid(failed, "source destination")) ||
		    !(failed->tag == op->tag || op->any_tag || failed->any_tag ||
		      is_invalid(failed, "tag")))
			continue;
		vs_link(finding, vs_op_node(finding->graph, op), VS_FACT,
			"the call that failed would have met it");
		vs_link(finding, vs_finalize_node(finding->graph, failed->at.process), VS_GUESS,
			"it went on as if the call had worked");
	}
	free(ops.all.at);
}

static void report(const struct failure *failure, struct vs_graph *graph)
{
	struct vs_node *finding =
		vs_add_fault(graph, failure->leak.noun ? VS_LIBRARY_EXHAUSTED : VS_BAD_ARGUMENT,
			     failure->call.time);
	struct vs_pool *pool = &graph->pool;
	const char *who = failure->call.process->name;
	const char *name = vs_mpi_info(failure->call.function)->name;
	const struct vs_op *op = failure->op;

	vs_blame(finding, failure->call.process);
	/* A library may also refuse what is right, for another rank's mistake. */
	finding->is_tentative = !op || !op->invalid;
	vs_link_failed_call(finding, failure->call.process, failure->returned);
	if (op && op->collective)
		vs_link_bad_collective(finding, op->collective);
	else if (op && op->kind != VS_COLLECTIVE)
		link_partners(finding, op);
	if (op)
		vs_cite_op(finding, op, result_text(pool, failure));
	else
		vs_cite_call(finding, &failure->call, result_text(pool, failure));
	if (failure->leak.noun) {
		describe_leak(finding, failure, who);
		return;
	}
	finding->summary =
		op && op->invalid
			? vs_text(pool, "%s called %s with %s", who, name, argument_text(pool, op))
			: vs_text(pool, "%s gave %s an argument that it refused with %s", who, name,
				  vs_mpi_error_name(failure->error));
	finding->advice = failure->returned != VS_NEVER && failure->error
				  ? "correct the argument, and check what MPI calls return"
				  : "find where that argument is computed";
}

static void examine_last_calls(struct notes *notes, const struct vs_rank *rank)
{
	const struct vs_end *end = &rank->process->ending;

	VS_EACH_VALUE(struct vs_thread, thread, rank->process->threads) {
		bool fatal = end->said.process && thread->tid == end->words.head.tid;
		enum vs_mpi_error error = fatal ? end->words.mpi_error : VS_MPI_SUCCESS;

		if (!vs_mpi_thread(thread)->call.at.process ||
		    vs_mpi_thread(thread)->call.at.function == VS_MPI_Abort)
			continue;
		/* A library that runs out may fail an assertion instead of raising an error. */
		if (!error && !invalid_op(&vs_mpi_thread(thread)->call) && fatal &&
		    rank->status == VS_DIED)
			error = VS_ERR_INTERN;
		examine(notes, &vs_mpi_thread(thread)->call, error, VS_NEVER);
	}
}

static void conclude(void *data, const struct vs_state *state, struct vs_graph *graph)
{
	struct notes *notes = data;

	VS_EACH(rank, state->ranks)
		if (!rank->unseen)
			examine_last_calls(notes, rank);
	VS_EACH_VALUE(struct failure, failure, notes->by_line)
		report(failure, graph);
}

static void free_failure(void *failure)
{
	vs_op_put(((struct failure *)failure)->op);
	free(failure);
}

static void release(void *notes)
{
	vs_map_clear(&((struct notes *)notes)->by_line, free_failure);
}

VS_MPI_ANALYZER(mpi_errors, .call_returned = call_returned);
