#include "cli/parallel.h"

#include "base/environment.h"
#include "cli/input.h"
#include "inspect/output.h"
#include "record/job/launched.h"
#include "replay/ctf/remote.h"
#include "replay/ctf/serve.h"
#include "replay/parallel/messages.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define ADVICE "name the launcher's library in " VS_ENV_MPI_LIBRARY ", or start one process"

/* Processes exchange events as they lie in memory, so all must be of one build. */
struct greeting {
	unsigned long long build, call;
};

static bool has_parent_with(const struct vs_launch *launch)
{
	char **settings = vs_read_environment(getppid());
	struct vs_launch parents;

	if (!settings)
		return false;
	vs_read_launch_of(&parents, settings);
	free(settings);
	return parents.source == launch->source && parents.rank == launch->rank &&
	       parents.ranks == launch->ranks && !strcmp(parents.job, launch->job);
}

/* One that a rank or its script has started must keep out of that job's MPI. */
static bool is_a_rank(const struct vs_launch *launch)
{
	if (launch->launcher)
		return launch->launcher == getppid();
	return getppid() != 1 && !has_parent_with(launch);
}

static struct greeting greeting_of(int argc, char **argv, struct vs_pool *pool)
{
	VS_FREED char *folder = getcwd(NULL, 0);
	const char *build, *call = "";
	struct utsname host;

	uname(&host);
	build = vs_text(pool, VS_VERSION " %s %d %zu %zu", host.machine, VS_EVENT_IDS,
			sizeof(struct vs_event), sizeof(struct vs_batch));
	for (int i = 1; i < argc; i++)
		call = vs_text(pool, "%llx %s/%s", vs_digest(call, strlen(call)),
			       i >= optind && *argv[i] != '/' && folder ? folder : "", argv[i]);
	return (struct greeting){ vs_digest(build, strlen(build)), vs_digest(call, strlen(call)) };
}

/* Whether all were asked the same. */
static bool agree(struct greeting own)
{
	bool is_same = true;

	if (vs_own_process()) {
		VS_FREED bool *answer = NULL;

		vs_send_to(0, &own, sizeof(own));
		answer = vs_receive_from(0, 0, NULL);
		return *answer;
	}
	for (int process = 1; process < vs_count_processes(); process++) {
		VS_FREED struct greeting *other = vs_receive_from(process, sizeof(own), NULL);

		if (other->build != own.build)
			exit(vs_trouble("process %d runs another build of verbscope than the first",
					process));
		is_same &= other->call == own.call;
	}
	for (int process = 1; process < vs_count_processes(); process++)
		vs_send_to(process, &is_same, sizeof(is_same));
	return is_same;
}

static void serve(struct vs_pool *pool)
{
	const char *problem;
	struct utsname host;

	vs_allow_many_files();
	problem = vs_serve_shares(pool);
	uname(&host);
	if (problem)
		exit(vs_trouble("process %d on %s: %s", vs_own_process(), host.nodename, problem));
}

int vs_read_in_parallel(int (*command)(int argc, char **argv, const void *options), int argc,
			char **argv, const void *options, bool is_forced)
{
	struct vs_pool pool = { 0 };
	struct vs_launch launch;
	const char *problem;
	int status = VS_EXIT_OK;

	vs_read_launch(&launch);
	if (!is_forced && (launch.ranks < 2 || !launch.has_mpi || !is_a_rank(&launch)))
		return command(argc, argv, options);
	/* Open MPI gives its ranks a terminal, wherever their output then goes. */
	vs_never_colour();
	problem = vs_begin_messages(launch.ranks, &pool);
	if (problem) {
		status = vs_trouble("%s; " ADVICE, problem);
	} else if (!agree(greeting_of(argc, argv, &pool))) {
		vs_end_messages();
		status = command(argc, argv, options);
	} else if (vs_own_process()) {
		serve(&pool);
		vs_end_messages();
	} else {
		status = command(argc, argv, options);
		vs_dismiss_remotes();
		vs_end_messages();
	}
	vs_pool_clear(&pool);
	return status;
}
