#include "record/job/last_calls.h"

#include "record/lttng/tracing.h"
#include "tracepoints/mpi_arguments.h"

#include <signal.h>
#include <sys/wait.h>

static bool may_have_crashed(const struct vs_page *page, int status)
{
	int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;

	if (status < 0)
		return !page->signal;
	return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL ||
	       signal == SIGABRT;
}

void vs_report_last_calls(const struct vs_page *page, pid_t pid, int status)
{
	if (!may_have_crashed(page, status))
		return;
	for (uint32_t i = 0; i < vs_count_writers(page) && i < VS_NOTED_THREADS; i++) {
		struct vs_call_note note = page->calls[i];
		struct vs_mpi_arguments arguments;

		if (!note.caller || !page->threads[i].tid)
			continue;
		vs_mpi_read_arguments(&arguments, note.function, note.is_large, note.words,
				      page->constants);
		VS_EMIT(last_call, .pid = (uint32_t)pid, .thread = (uint32_t)page->threads[i].tid,
			.function = note.function, .caller = note.caller,
			VS_ARGUMENT_FIELDS(arguments));
	}
}
