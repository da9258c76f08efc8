#include "cli/input.h"

#include "inspect/output.h"
#include "inspect/progress.h"
#include "record/lttng/recovery.h"

#include <getopt.h>
#include <sys/resource.h>

/* Every stream of every rank stays open. */
void vs_allow_many_files(void)
{
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

bool vs_open_arguments(struct vs_reading *reading, int argc, char **argv)
{
	return vs_open_recent(reading, argc, argv, 0);
}

bool vs_open_recent(struct vs_reading *reading, int argc, char **argv, uint64_t bytes)
{
	struct vs_pool pool = { 0 };
	struct vs_trace *trace;
	const char *problem;

	if (argc == optind) {
		vs_trouble("%s needs a trace; see 'verbscope %s --help'", argv[0], argv[0]);
		return false;
	}
	vs_allow_many_files();
	vs_begin_reading();
	trace = vs_trace_open(argv + optind, (size_t)(argc - optind), vs_recover_part, bytes, &pool,
			      &problem);
	if (trace) {
		vs_trace_on_progress(trace, vs_show_progress);
		vs_start_reading(reading, trace);
	} else {
		vs_trouble("%s", problem);
	}
	vs_pool_clear(&pool);
	return trace;
}

int vs_close_arguments(struct vs_reading *reading, int status)
{
	if (reading->job->refusal)
		status = vs_trouble("cannot read the trace: %s", reading->job->refusal);
	vs_end_reading(reading);
	vs_finish_reading();
	return status;
}
