#include "record/job/verdicts.h"

#include "record/cluster/cluster.h"
#include "record/support.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

void vs_start_verdict(struct vs_verdicts *verdicts, const struct vs_record_options *options,
		      const char *trace)
{
	char *words[] = {
		"verbscope", "diagnose", VS_FOR_LOG, (char *)trace, (char *)options->on_hang, NULL
	};
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t none;
	int error;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
	error = posix_spawn(&verdicts->child, "/proc/self/exe", &files, &attributes, words,
			    environ);
	if (error) {
		vs_fail(-error, "cannot run `verbscope diagnose`");
		verdicts->child = 0;
	}
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
}

void vs_note_verdict(struct vs_verdicts *verdicts, int status)
{
	verdicts->child = 0;
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
		vs_say("the verdict takes too long to wait for; `verbscope diagnose` gives it");
}

void vs_await_verdict(struct vs_verdicts *verdicts)
{
	if (verdicts->child)
		vs_note_verdict(verdicts, vs_wait_for(verdicts->child));
}

bool vs_claim_on_hang(const char *trace)
{
	int64_t place = vs_give_order(trace, VS_ORDER_RAN_ON_HANG);

	return place < 0 || place == vs_find_order(trace, VS_ORDER_RAN_ON_HANG);
}
