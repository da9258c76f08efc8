/*
 * soft-conformance KNOWN [PROBE]...
 *
 * Runs the probes on the first device: on an iWARP one those named iwarp_*, and else the others.
 * Those named own_* are for the software device alone.
 * KNOWN has a line `PROBE: OUTCOME` for each way in which the device is known to differ. Prints a
 * line for each probe, and fails if an outcome is neither expected nor known.
 */
#include "tests/softdev/conformance/probe.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <utlist.h>

#define LIMIT_S 90
#define SETTLE_US (10 * 1000)

static struct probe *probes;
static char known[64 * 1024] = "\n";

void add_probe(struct probe *probe)
{
	DL_APPEND(probes, probe);
}

static bool is_known(const struct probe *probe, const char *text)
{
	char line[2048];

	snprintf(line, sizeof(line), "\n%s: %s\n", probe->name, text);
	return strstr(known, line);
}

static bool is_accepted(const struct probe *probe, const char *text)
{
	return !strcmp(text, probe->expected) || is_known(probe, text);
}

/* An outcome counts once it has stayed the same for a moment. */
static _Noreturn void try_probe(const struct probe *probe)
{
	const char *text = "";

	alarm(LIMIT_S);
	probe->run();
	for (uint64_t until = end_of_patience(); nap_before(until);) {
		text = outcome();
		if (!is_accepted(probe, text))
			continue;
		usleep(SETTLE_US);
		text = outcome();
		if (is_accepted(probe, text))
			break;
	}
	printf("%s", text);
	exit(!is_accepted(probe, text) ? EXIT_FAILURE : strcmp(text, probe->expected) ? 2 : 0);
}

static bool passes(const struct probe *probe)
{
	int status = 0;
	pid_t child;

	printf("%s: ", probe->name);
	child = fork();
	if (!child)
		try_probe(probe);
	MUST(waitpid(child, &status, 0) == child ? 0 : -1);
	if (WIFSIGNALED(status))
		printf("%s", strsignal(WTERMSIG(status)));
	if (status && WEXITSTATUS(status) != 2) {
		printf("\n  WRONG, expected: %s\n", probe->expected);
		return false;
	}
	puts(status ? " (known)" : "");
	return true;
}

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static bool is_wanted(const struct probe *probe, char **names, const struct ibv_device *device)
{
	bool named = !*names, iwarp = device->transport_type == IBV_TRANSPORT_IWARP;

	for (; *names; names++)
		named |= !strcmp(*names, probe->name);
	return named && iwarp == starts_with(probe->name, "iwarp_") &&
	       (!starts_with(probe->name, "own_") || !strcmp(device->name, "soft0"));
}

int main(int argc, char **argv)
{
	FILE *file = NEED(fopen(argc > 1 ? argv[1] : "", "r"));
	struct ibv_device **devices = NEED(ibv_get_device_list(NULL));
	struct ibv_device *device = NEED(devices[0]);
	int count = 0, wrong = 0;
	struct probe *probe;

	setvbuf(stdout, NULL, _IONBF, 0);
	known[1 + fread(known + 1, 1, sizeof(known) - 2, file)] = '\0';
	fclose(file);
	DL_FOREACH(probes, probe) {
		if (!is_wanted(probe, argv + 2, device))
			continue;
		count++;
		wrong += !passes(probe);
	}
	printf("%d probes, %d wrong\n", count, wrong);
	return !count || wrong;
}
