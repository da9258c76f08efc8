#include "replay/ctf/trial.h"

#include "replay/ctf/graph.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* Of CPU time, so that a slow file server or a busy host is not taken for damage. */
#define PATIENCE_SECONDS 10
#define EVENTS_PER_SIGN_OF_LIFE 4096

static void renew_patience(void)
{
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_sec = PATIENCE_SECONDS }, NULL);
}

/* The reader's own handlers would remove its files, and babeltrace's last words are of no use. */
static void become_trial(void)
{
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	dup2(nowhere, STDERR_FILENO);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	renew_patience();
}

static void decode_all(const char *folder, struct vs_undecodable *undecodable)
{
	struct vs_ctf ctf = { 0 };
	unsigned events = 0;

	vs_ctf_open(&ctf, vs_load_ctf(), folder);
	vs_ctf_begin(&ctf);
	VS_EACH(stream, ctf.streams) {
		for (; stream->held; vs_advance(stream))
			if (!(++events % EVENTS_PER_SIGN_OF_LIFE))
				renew_patience();
		if (stream->broke && undecodable->count < VS_MOST_UNDECODABLE)
			undecodable->packets[undecodable->count++] = stream->packet;
	}
	vs_ctf_close(&ctf);
}

/* The answer comes through a pipe, as a caller that ignores SIGCHLD gets no wait status. */
bool vs_try_decoding(const char *folder, struct vs_undecodable *undecodable)
{
	int ends[2];
	ssize_t got;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return true;
	child = fork();
	if (!child) {
		become_trial();
		decode_all(folder, undecodable);
		_exit(write(ends[1], undecodable, sizeof(*undecodable)) < 0);
	}
	close(ends[1]);
	do
		got = read(ends[0], undecodable, sizeof(*undecodable));
	while (got < 0 && errno == EINTR);
	close(ends[0]);
	if (child > 0)
		waitpid(child, NULL, 0);
	return child < 0 || got == sizeof(*undecodable);
}
