#include "record/scratch.h"

#include "record/support.h"
#include "tracepoints/environment.h"
#include "tracepoints/events.h"
#include "tracepoints/layout.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define NAME "verbscope-XXXXXX"
#define LONGEST_SOCKET "/" NAME "/.lttng/ustconsumerd64/command"
#define LONGEST_PLACE (sizeof(((struct sockaddr_un *)NULL)->sun_path) - sizeof(LONGEST_SOCKET))
#define AMPLE (1024 * VS_MIB)
/* For the recorder and one rank. */
#define LEAST (2 * VS_PROCESS_BUFFERS)

/* Resolves `place`. Returns NULL if it will do, else why not. */
static const char *check_place(const char *place, char resolved[PATH_MAX], struct statfs *system)
{
	if (!realpath(place, resolved) || statfs(resolved, system) || access(resolved, W_OK))
		return strerror(errno);
	if (strlen(resolved) > LONGEST_PLACE)
		return "its path is too long for the sockets below it";
	if (strpbrk(resolved, " :$\t\n"))
		return "its path holds white space, a colon or a dollar sign";
	if (vs_room_for_buffers(system) < LEAST)
		return "it has too little free space";
	return NULL;
}

static int choose_place(char resolved[PATH_MAX])
{
	const char *chosen = getenv(VS_ENV_SCRATCH), *why;
	const char *places[] = { getenv("TMPDIR"), "/tmp", "/dev/shm" };
	struct statfs system = { 0 };

	if (chosen && *chosen) {
		why = check_place(chosen, resolved, &system);
		if (why)
			vs_say("cannot use %s=%s: %s", VS_ENV_SCRATCH, chosen, why);
		return why ? -EINVAL : 0;
	}
	if (!check_place("/dev/shm", resolved, &system) &&
	    system.f_bavail * (uint64_t)system.f_bsize >= AMPLE)
		return 0;
	for (size_t i = 0; i < VS_COUNT(places); i++)
		if (places[i] && !check_place(places[i], resolved, &system))
			return 0;
	vs_say("none of /dev/shm, $TMPDIR and /tmp can hold the buffers; set %s to a folder that "
	       "can",
	       VS_ENV_SCRATCH);
	return -ENOSPC;
}

int vs_create_scratch(char scratch[PATH_MAX], const char *part, const char *programs)
{
	char place[PATH_MAX], path[PATH_MAX];
	int error = choose_place(place);

	if (error)
		return error;
	if (!mkdtemp(vs_path(scratch, place, NAME)))
		return vs_fail(-errno, "cannot make a scratch folder in %s", place);
	if (mkdir(vs_path(path, scratch, VS_SCRATCH_PAGES), 0700) ||
	    mkdir(vs_path(path, scratch, VS_SCRATCH_BUFFERS), 0700) ||
	    symlink(part, vs_path(path, scratch, VS_SCRATCH_PART)) ||
	    symlink(programs, vs_path(path, scratch, VS_SCRATCH_PROGRAMS))) {
		error = vs_fail(-errno, "cannot make %s", path);
		vs_remove_tree(scratch);
	}
	return error;
}
