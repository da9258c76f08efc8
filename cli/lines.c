#include "cli/lines.h"

#include "record/support.h"
#include "replay/saved_lines.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define WORK_NS (2 * (int64_t)VS_SECOND)
/* The programs may lie on a file server that has stopped answering. */
#define PATIENCE_SECONDS 20

/* In a child, so that nothing in a program's debug information can cost the job its status. */
void vs_add_lines(const char *part)
{
	pid_t child = fork();
	sigset_t none;

	if (child > 0)
		vs_wait_for(child);
	if (child)
		return;
	close(STDERR_FILENO);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	signal(SIGALRM, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	alarm(PATIENCE_SECONDS);
	/* Else libdw would wait for the network. */
	unsetenv("DEBUGINFOD_URLS");
	_exit(vs_save_lines(part, WORK_NS) ? EXIT_FAILURE : EXIT_SUCCESS);
}
