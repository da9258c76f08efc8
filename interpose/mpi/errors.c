/*
 * The class of an error that ends the job, which the failing call never returns. No error handler
 * of ours is installed, since the program could see it; we listen as the library invokes its own.
 */
#include "interpose/mpi/call.h"

/* MPICH's error codes have the class in these bits, and a plain exit code has no others. */
#define MPICH_CLASS_MASK 0x7f

/* MPI_ERR_IN_STATUS only says where to look. */
static enum vs_mpi_error error_in_statuses(const struct vs_call *call)
{
	const int *done = vs_pointer(call, 'k');
	size_t count =
		done && (size_t)*done < call->handle_count ? (size_t)*done : call->handle_count;

	for (size_t i = 0; i < count && vs_call_status(call, i); i++) {
		enum vs_mpi_error error = vs_status_error(vs_call_status(call, i));

		if (error && error != VS_ERR_PENDING)
			return error;
	}
	return VS_ERR_IN_STATUS;
}

static enum vs_mpi_error class_of(const struct vs_call *call, int code)
{
	enum vs_mpi_error error = vs_abi_error(code);

	return error == VS_ERR_IN_STATUS ? error_in_statuses(call) : error;
}

enum vs_mpi_error vs_mpi_fatal_error(enum vs_ending how, int code)
{
	const struct vs_call *call = vs_thread_call();

	if (!call || !call->hook || call->info->kind == VS_KIND_ABORT)
		return VS_MPI_SUCCESS;
	if (call->raised)
		return call->raised;
	/* A library that binds its own symbols passes no hook below. */
	if (how == VS_ENDING_ABORT_JOB && vs_abi.name == VS_ABI_MPICH && code > MPICH_CLASS_MASK)
		return class_of(call, code);
	return VS_MPI_SUCCESS;
}

static int invoke_handler(struct vs_symbol *symbol, const uintptr_t *w, int code)
{
	int (*real)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t) =
		vs_resolve(symbol);
	struct vs_call *call = vs_recording() ? vs_thread_call() : NULL;
	int result;

	if (call && call->hook)
		call->raised = class_of(call, code);
	result = real ? real(w[0], w[1], w[2], w[3], w[4], w[5]) : code;
	if (call)
		call->raised = VS_MPI_SUCCESS;
	return result;
}

/* These are the libraries' private functions, so every register argument is passed on as it is. */
#define LISTEN(function, code) \
	VS_EXPORT int function(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, \
			       uintptr_t f) \
	{ \
		static struct vs_symbol symbol = { .name = #function }; \
\
		return invoke_handler(&symbol, (const uintptr_t[]){ a, b, c, d, e, f }, \
				      (int)(code)); \
	}

LISTEN(MPIR_Err_return_comm, c)
LISTEN(ompi_errhandler_invoke, d)
