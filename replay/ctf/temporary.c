#include "replay/ctf/temporary.h"

#include "base/files.h"
#include "base/units.h"

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST 3
/* A command has two traces open at most. */
#define END (FIRST + 2)

/* A signal handler cannot walk a tree itself, as that allocates. */
static char *volatile command[END + 1] = { "rm", "-rf", "--" };
static pid_t owner;

static void remove_and_end(int number)
{
	pid_t child;

	if (command[FIRST] && getpid() == owner &&
	    !posix_spawn(&child, "/bin/rm", NULL, NULL, (char **)command, (char *[]){ NULL }))
		waitpid(child, NULL, 0);
	raise(number);
}

/* A reader exits where it is when memory runs out, or another of its processes fails. */
static void remove_at_exit(void)
{
	for (size_t i = FIRST; i < END && command[i] && getpid() == owner; i++)
		vs_remove_tree(command[i]);
}

static void do_nothing(int number)
{
}

/* A copy that passes the limit on a file's size then fails, and does not end the reader. */
static void catch_signals(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGTERM, SIGALRM };
	struct sigaction ours = { .sa_handler = remove_and_end, .sa_flags = SA_RESETHAND }, before;

	if (!owner)
		atexit(remove_at_exit);
	owner = getpid();
	sigfillset(&ours.sa_mask);
	for (size_t i = 0; i < VS_COUNT(fatal); i++)
		if (!sigaction(fatal[i], NULL, &before) && before.sa_handler == SIG_DFL)
			sigaction(fatal[i], &ours, NULL);
	if (!sigaction(SIGXFSZ, NULL, &before) && before.sa_handler == SIG_DFL)
		signal(SIGXFSZ, do_nothing);
}

char *vs_make_temporary(struct vs_pool *pool)
{
	char *folder =
		(char *)vs_text(pool, "%s/verbscope.read-XXXXXX", getenv("TMPDIR") ?: "/tmp");

	catch_signals();
	command[FIRST + (command[FIRST] != NULL)] = folder;
	if (mkdtemp(folder))
		return folder;
	command[FIRST + (command[FIRST] != folder)] = NULL;
	return NULL;
}

void vs_remove_temporary(const char *folder)
{
	vs_remove_tree(folder);
	if (command[FIRST] == folder)
		command[FIRST] = command[FIRST + 1];
	if (command[FIRST + 1] == folder || command[FIRST + 1] == command[FIRST])
		command[FIRST + 1] = NULL;
}
