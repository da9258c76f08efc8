/* mpi-error: a call with an argument that MPI forbids, and one that found the library exhausted. */
#include "analyzers/mpi/calls.h"
#include "tracepoints/schema.h"

#include <inttypes.h>
#include <string.h>

/* No library gives out at fewer. MPICH stops at about 2,000 communicators. */
#define MANY_COMMS 256
#define MANY_REQUESTS 10000

struct failure {
	struct vs_op *op; /* or NULL */
	struct vs_mark call;
	enum vs_mpi_error error;
	int64_t returned; /* the latest time at this line; VS_NEVER if it did not */

	/* What the rank held too many of, if anything, and the line that made most of them. */
	bool of_comms;
	size_t held, from_line;
	struct vs_mark made;
};

struct notes {
	struct vs_map by_line;
};

static void tally(struct vs_map *lines, struct failure *failure, const struct vs_mark *made)
{
	size_t *count = vs_map_ensure(lines, VS_KEY(made->call_site), sizeof(*count));

	failure->held++;
	if (++*count > failure->from_line) {
		failure->from_line = *count;
		failure->made = *made;
	}
}

static bool find_leak(struct failure *failure)
{
	const struct vs_mpi_process *mpi = vs_mpi(failure->call.process);
	struct vs_map lines = { 0 };

	failure->of_comms = vs_mpi_takes(vs_mpi_info(failure->call.function), 'N') &&
			    vs_map_count(&mpi->handles) >= MANY_COMMS;
	if (failure->of_comms) {
		VS_EACH_VALUE(struct vs_handle, handle, mpi->handles)
			tally(&lines, failure, &handle->made);
	} else if (vs_map_count(&mpi->ops) >= MANY_REQUESTS) {
		VS_EACH_VALUE(struct vs_op, op, mpi->ops)
			tally(&lines, failure, &op->at);
	}
	vs_map_clear(&lines, free);
	return failure->held;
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
	struct failure failure = { op, op ? op->at : call->at, error, .returned = returned };
	struct vs_key key = VS_KEY(call->at.process->number, failure.call.site);
	struct failure *known = vs_map_get(&notes->by_line, key);

	if (known)
		known->returned = returned;
	/* Programs expect errors from calls on files, and handle them. */
	if (known ||
	    (returned != VS_NEVER && vs_mpi_info(call->at.function)->kind == VS_KIND_OPAQUE))
		return;
	if (!op && (error < VS_ERR_BUFFER || error > VS_ERR_ARG) &&
	    (error == VS_ERR_TRUNCATE || !find_leak(&failure)))
		return;
	if (op || call->ops.len == 1)
		failure.op = vs_op_get(op ?: call->ops.at[0]);
	vs_map_put(&notes->by_line, key, vs_copy(&failure, 1, sizeof(failure)));
}

static void call_returned(void *notes, const struct vs_thread *thread, int error)
{
	if (error || invalid_op(&vs_mpi_thread(thread)->call))
		examine(notes, &vs_mpi_thread(thread)->call, error,
			thread->call->process->job->now);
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

static void describe_leak(struct vs_node *finding, const struct failure *failure)
{
	const char *noun = failure->of_comms ? "communicator" : "request";
	const struct vs_mark *made = &failure->made;

	finding->kind = VS_LIBRARY_EXHAUSTED;
	vs_cite_call(finding, made,
		     vs_text(finding->pool, "the latest of %s made here and never released",
			     VS_COUNTED(finding, failure->from_line, noun)));
	VS_SAY(finding, "%s ran out of %ss: it held %zu, and %zu of them came from %s",
	       made->process->name, noun, failure->held, failure->from_line,
	       vs_placed(finding->pool, vs_mpi_info(made->function)->name, made));
	finding->advice =
		failure->of_comms
			? "call MPI_Comm_free on each communicator, or make one and reuse it"
			: "wait for, test or free every request";
	vs_doubt(finding, true);
}

/* Those that it would have met, had the argument been right. */
static void link_partners(struct vs_node *finding, const struct vs_op *failed)
{
	VS_FREED struct vs_ops ops = vs_unmatched_ops(failed->at.process->job);
	bool any_peer = !failed->comm || failed->peer == VS_ANY ||
			(failed->invalid && strstr("source destination", failed->invalid));
	bool any_tag = failed->any_tag || vs_same_text(failed->invalid, "tag");

	VS_EACH(each, ops.all) {
		const struct vs_op *op = *each;

		if ((op->kind == VS_SEND) == (failed->kind == VS_SEND) ||
		    (op->peer != VS_ANY && vs_peer_of(op) != failed->at.process) ||
		    (failed->comm && (op->comm != failed->comm || op->turn != failed->turn)) ||
		    !(any_peer || failed->peer == op->self) ||
		    !(any_tag || op->any_tag || failed->tag == op->tag))
			continue;
		vs_link(finding, vs_op_node(finding->graph, op), VS_FACT,
			"the call that failed would have met it");
		vs_link(finding, vs_finalize_node(failed->at.process), VS_GUESS,
			"it went on as if the call had worked");
	}
}

static void report(struct vs_graph *graph, const struct failure *failure)
{
	struct vs_node *finding = vs_add_fault(graph, VS_BAD_ARGUMENT, failure->call.time);
	const char *who = failure->call.process->name, *error = vs_mpi_error_name(failure->error);
	const char *name = vs_mpi_info(failure->call.function)->name;
	bool returned = failure->returned != VS_NEVER;
	const char *result = returned ? "the library let it pass" : "never returned";
	const struct vs_op *op = failure->op;

	vs_blame(finding, failure->call.process);
	/* A library may also refuse what is right, for another rank's mistake. */
	finding->is_tentative = !op || !op->invalid;
	vs_link_failed_call(finding, failure->call.process, failure->returned);
	if (op && op->collective)
		vs_link_bad_collective(finding, op->collective);
	else if (op && op->kind != VS_COLLECTIVE)
		link_partners(finding, op);
	if (failure->error)
		result = vs_join(finding->pool, returned ? "returned" : "ended the job with", " ",
				 error);
	if (op)
		vs_cite_op(finding, op, result);
	vs_cite_call(finding, op ? &op->at : &failure->call, result);
	finding->advice = returned && failure->error
				  ? "correct the argument, and check what MPI calls return"
				  : "find where that argument is computed";
	if (failure->held)
		describe_leak(finding, failure);
	else if (op && op->invalid)
		VS_SAY(finding, "%s called %s with %s", who, name,
		       argument_text(finding->pool, op));
	else
		VS_SAY(finding, "%s gave %s an argument that it refused with %s", who, name, error);
}

static void examine_last_calls(struct notes *notes, const struct vs_rank *rank)
{
	const struct vs_end *end = &rank->process->ending;

	VS_EACH_VALUE(struct vs_thread, thread, rank->process->threads) {
		const struct vs_call *call = &vs_mpi_thread(thread)->call;
		bool fatal = end->said.process && thread->tid == end->words.head.tid;
		enum vs_mpi_error error = fatal ? end->words.mpi_error : VS_MPI_SUCCESS;

		if (!call->at.process || call->at.function == VS_MPI_Abort || rank->unseen)
			continue;
		/* A library that runs out may fail an assertion instead of raising an error. */
		if (error || invalid_op(call))
			examine(notes, call, error, VS_NEVER);
		else if (fatal && rank->status == VS_DIED)
			examine(notes, call, VS_ERR_INTERN, VS_NEVER);
	}
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH(rank, state->ranks)
		examine_last_calls(notes, rank);
	VS_EACH_VALUE(struct failure, failure, ((struct notes *)notes)->by_line)
		report(graph, failure);
}

static void release(void *notes)
{
	vs_map_clear(&((struct notes *)notes)->by_line, vs_free_op_holder);
}

VS_MPI_ANALYZER(mpi_errors, .call_returned = call_returned);
