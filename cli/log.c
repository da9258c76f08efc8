/* The verdict that a recorder has printed in its job's log, and --on-hang. */
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/judging.h"
#include "inspect/output.h"
#include "inspect/progress.h"
#include "inspect/verdict/verdict.h"
#include "record/record.h"

#include <getopt.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* With the recorder's own steps before, the verdict then comes within 15 s. */
#define READING_NS (10 * VS_SECOND)
/* The programs may lie on a file server that has stopped answering. */
#define PATIENCE_SECONDS 40

static void stop_waiting(int number)
{
	static const char text[] = "verbscope: the command of --on-hang is left running\n";

	_exit(write(STDERR_FILENO, text, sizeof(text) - 1) < 0);
}

static void run_on_hang(const char *command, const json_t *document)
{
	FILE *input = popen(command, "we"); /* NOLINT(cert-env33-c): it is the user's own */
	int status = -1;

	signal(SIGALRM, stop_waiting);
	alarm(PATIENCE_SECONDS);
	if (input) {
		signal(SIGPIPE, SIG_IGN);
		json_dumpf(document, input, JSON_INDENT(2));
		fputc('\n', input);
		status = pclose(input);
	}
	if (status)
		vs_trouble("the command of --on-hang has failed%s",
			   WIFEXITED(status) && WEXITSTATUS(status) == 127 ? ": not found" : "");
}

int vs_log_command(char *trace, const char *on_hang)
{
	static char buffer[1 << 16];
	struct vs_reading reading;
	struct vs_verdict *verdict;
	json_t *document = NULL;

	/* In one piece, among the job's own lines. */
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	unsetenv("DEBUGINFOD_URLS");
	signal(SIGALRM, SIG_DFL);
	alarm(PATIENCE_SECONDS);
	optind = 1;
	verdict = vs_judge_quickly(&reading, 2, (char *[]){ "diagnose", trace, NULL }, READING_NS);
	if (!verdict)
		return VS_EXIT_TROUBLE;
	vs_end_progress();
	if (!reading.job->refusal && verdict->findings.len &&
	    !verdict->findings.at[0]->is_warning) {
		vs_print_line("verbscope: the verdict on %s:", trace);
		vs_print_verdict(verdict);
		document = on_hang && verdict->outcome == VS_HUNG ? vs_verdict_json(verdict) : NULL;
	}
	vs_verdict_free(verdict);
	vs_close_arguments(&reading, VS_EXIT_OK);
	fflush(stdout);
	alarm(0);
	if (document && vs_claim_on_hang(trace))
		run_on_hang(on_hang, document);
	json_decref(document);
	return VS_EXIT_OK;
}
