/*
 * The arguments of a call that fails, and the class of an error that ends the job, which the call
 * never returns. No error handler of ours is installed, since the program could see it; we listen
 * as the library invokes its own.
 */
#include "interpose/mpi/local.h"
#include "tracepoints/mpi_arguments.h"

/* MPICH's error codes have the class in these bits, and a plain exit code has no others. */
#define MPICH_CLASS_MASK 0x7f

_Static_assert(VS_MPI_CONSTANTS <= VS_NOTED_CONSTANTS, "the page must hold every constant");
_Static_assert(VS_MPI_WORDS == VS_NOTED_WORDS, "a note must hold every argument");

VS_THREAD_LOCAL struct vs_call_note vs_private_note;

void vs_emit_arguments(unsigned function, bool is_large, const uintptr_t *words)
{
	struct vs_mpi_arguments arguments;

	vs_mpi_read_arguments(&arguments, function, is_large, words, vs_page->constants);
	VS_EMIT(mpi_arguments, .function = (uint16_t)function, VS_ARGUMENT_FIELDS(arguments));
}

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

	return error == VS_ERR_IN_STATUS && call ? error_in_statuses(call) : error;
}

/* NULL if the thread is in none, or in a local one. */
static struct vs_call *open_call(void)
{
	struct vs_call *call = vs_thread_call();

	return call && call->hook ? call : NULL;
}

enum vs_mpi_error vs_mpi_fatal_error(enum vs_ending how, int code)
{
	struct vs_call_note *note = vs_own_note();
	const struct vs_call *call = open_call();
	enum vs_mpi_error raised = call ? call->raised : note->raised;

	if (call ? call->info->kind == VS_KIND_ABORT : !note->caller) {
		note->caller = 0;
		return VS_MPI_SUCCESS;
	}
	if (call)
		vs_emit_arguments(call->hook->function, call->hook->large, call->words);
	else
		vs_local_call_never_returns(note);
	note->caller = 0;
	/* A library that binds its own symbols passes no hook below. */
	if (!raised && how == VS_ENDING_ABORT_JOB && vs_abi.name == VS_ABI_MPICH &&
	    code > MPICH_CLASS_MASK)
		return class_of(call, code);
	return raised;
}

static void set_raised(int code)
{
	struct vs_call *call = open_call();

	if (!vs_recording())
		return;
	if (call)
		call->raised = class_of(call, code);
	else
		vs_own_note()->raised = class_of(NULL, code);
}

static int invoke_handler(struct vs_symbol *symbol, const uintptr_t *w, int code)
{
	int (*real)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t) =
		vs_resolve(symbol);
	int result;

	set_raised(code);
	result = real ? real(w[0], w[1], w[2], w[3], w[4], w[5]) : code;
	set_raised(0);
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
LISTEN(MPIR_Err_return_win, c)
LISTEN(MPIR_Err_return_session, c)
LISTEN(ompi_errhandler_invoke, d)

static void note_converter(const char *name, const void *caller)
{
	struct vs_call_note *note = vs_own_note();

	for (unsigned function = 0; !note->caller && function < VS_MPI_FUNCTIONS; function++)
		if (vs_mpi_info(function)->kind == VS_KIND_CONVERTER &&
		    !strcmp(vs_mpi_info(function)->name, name))
			*note = (struct vs_call_note){ .function = (uint16_t)function,
						       .caller = (uintptr_t)caller };
}

/* Before MPI_Init and after MPI_Finalize, Open MPI calls this with only the function's name. */
VS_EXPORT void ompi_mpi_errors_are_fatal_comm_handler(void *comm, int *code, const char *name,
						      void *more)
{
	static struct vs_symbol symbol = { .name = "ompi_mpi_errors_are_fatal_comm_handler" };
	void (*real)(void *, int *, ...) = vs_resolve(&symbol);

	if (!comm && !code && name && vs_enter()) {
		if (!open_call())
			note_converter(name, VS_CALLER);
		vs_leave();
	}
	if (real)
		real(comm, code, name, more);
}
