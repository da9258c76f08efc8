#include "analyzers/mpi/failures.h"

#include "tracepoints/schema.h"

#include <inttypes.h>
#include <string.h>

/* No library gives out at fewer. MPICH stops at about 2,000 communicators. */
#define MANY_COMMS 256
#define MANY_REQUESTS 10000

static void tally(struct vs_map *lines, struct vs_failure *failure, const struct vs_mark *made)
{
	size_t *count = vs_map_ensure(lines, VS_KEY(made->call_site), sizeof(*count));

	failure->held++;
	if (++*count > failure->from_line) {
		failure->from_line = *count;
		failure->made = *made;
	}
}

bool vs_find_leak(struct vs_failure *failure)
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

static void describe_leak(struct vs_node *finding, const struct vs_failure *failure)
{
	const char *noun = failure->of_comms ? "communicator" : "request";
	const struct vs_mark *made = &failure->made;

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

static const char *arguments_of(struct vs_pool *pool, const struct vs_failure *failure)
{
	return vs_arguments_text(pool, &failure->arguments);
}

/* "MPI_Type_vector(count 10, blocklength -1, stride 2, MPI_FLOAT)". */
static const char *call_text(struct vs_pool *pool, const struct vs_failure *failure)
{
	const char *name = vs_mpi_info(failure->call.function)->name;
	const char *arguments = arguments_of(pool, failure);

	return arguments ? vs_text(pool, "%s(%s)", name, arguments) : name;
}

void vs_cite_failure(struct vs_node *finding, const struct vs_failure *failure)
{
	bool returned = failure->returned != VS_NEVER;
	const char *result = returned ? "the library let it pass" : "never returned";
	const struct vs_op *op = failure->op;
	struct vs_pool *pool = finding->pool;

	if (failure->error)
		result = vs_join(pool, returned ? "returned" : "ended the job with", " ",
				 vs_mpi_error_name(failure->error));
	vs_blame(finding, failure->call.process);
	if (op && (op->at.seq != failure->call.seq || !arguments_of(pool, failure)))
		vs_cite_op(finding, op, result);
	vs_cite_call(finding, &failure->call,
		     vs_join(pool, arguments_of(pool, failure), "; ", result));
}

static const char *refusal_advice(const struct vs_failure *failure)
{
	if (failure->error == VS_ERR_TYPE)
		return "pass a datatype that suits the call, has been committed, and is not yet "
		       "freed";
	return failure->returned != VS_NEVER && failure->error
		       ? "correct the argument, and check what MPI calls return"
		       : "find where that argument is computed";
}

static void describe_argument(struct vs_node *finding, const struct vs_failure *failure)
{
	const char *who = failure->call.process->name;
	const struct vs_op *op = failure->op;
	const char *name = vs_mpi_info((op ? &op->at : &failure->call)->function)->name;

	finding->advice = refusal_advice(failure);
	if (op && op->invalid) {
		VS_SAY(finding, "%s called %s with %s", who, name,
		       argument_text(finding->pool, op));
	} else if (failure->bad.what) {
		VS_SAY(finding, "%s called %s with %s", who,
		       failure->bad.op ? name : vs_mpi_info(failure->call.function)->name,
		       vs_bad_argument_text(finding->pool, &failure->bad, &failure->arguments));
		finding->advice = vs_bad_argument_advice(&failure->bad);
		/* Something else may have brought the call down. */
		vs_doubt(finding, failure->has_crashed && !failure->bad.is_certain);
	} else {
		VS_SAY(finding, "%s gave %s an argument that it refused with %s", who,
		       call_text(finding->pool, failure), vs_mpi_error_name(failure->error));
	}
}

static const char *io_advice(enum vs_mpi_error error)
{
	switch (error) {
	case VS_ERR_NO_SUCH_FILE:
	case VS_ERR_BAD_FILE:
		return "check the path, and that every host sees it from the job's working "
		       "directory";
	case VS_ERR_ACCESS:
	case VS_ERR_READ_ONLY:
	case VS_ERR_AMODE:
	case VS_ERR_FILE_EXISTS:
		return "check the mode that the file is opened with, and its permissions";
	case VS_ERR_NO_SPACE:
	case VS_ERR_QUOTA:
		return "make room on the file system, or raise the quota";
	default:
		return "print MPI_Error_string of the error, which has the file system's reason";
	}
}

static void describe(struct vs_node *finding, const struct vs_failure *failure)
{
	const struct vs_process *process = failure->call.process;
	const char *call = call_text(finding->pool, failure);
	const char *error = vs_mpi_error_name(failure->error);

	switch (failure->kind) {
	case VS_BEFORE_INIT:
		VS_SAY(finding, "%s called %s before MPI_Init", process->name, call);
		finding->advice =
			"call MPI_Init first, and no MPI in the constructors of global objects";
		break;
	case VS_AFTER_FINALIZE:
		VS_SAY(finding, "%s called %s after MPI_Finalize", process->name, call);
		if (failure->call.function != VS_MPI_Finalize)
			vs_cite_call(finding, &process->runtime.finalize, "MPI ends here");
		finding->advice = "make the call before MPI_Finalize; in a destructor or an exit "
				  "handler, ask MPI_Finalized first";
		break;
	case VS_WRONG_EPOCH:
		VS_SAY(finding, "%s called %s in the wrong epoch, or outside any: %s",
		       process->name, call, error);
		finding->advice = "access a window only between two fences, a lock and its unlock, "
				  "or a start and its complete, and close each epoch once";
		break;
	case VS_IO_FAILED:
		finding->predicate = vs_text(finding->pool, "got %s from %s", error, call);
		VS_SAY(finding, "%s %s", process->name, finding->predicate);
		finding->advice = io_advice(failure->error);
		break;
	case VS_LIBRARY_EXHAUSTED:
		describe_leak(finding, failure);
		break;
	default:
		describe_argument(finding, failure);
	}
}

struct vs_node *vs_add_failure(struct vs_graph *graph, const struct vs_failure *failure)
{
	const struct vs_op *op = failure->op;
	struct vs_node *finding = vs_add_fault(
		graph, failure->kind, op && op->invalid ? op->at.time : failure->call.time);

	vs_cite_failure(finding, failure);
	describe(finding, failure);
	return finding;
}
