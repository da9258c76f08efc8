/* What launchers and users put in the environment. The input has a line for each variable. */
#include "tests/fuzz/ending.h"
#include "tests/fuzz/fuzz.h"

#include <sys/socket.h>

static char *variables[32];

static char *look_up(const char *name)
{
	for (char **line = variables; *line; line++)
		if (!strncmp(*line, name, strlen(name)) && (*line)[strlen(name)] == '=')
			return *line + strlen(name) + 1;
	return NULL;
}

#define getenv look_up
#define getsockopt(fd, level, name, value, size) ((void)(size), -1)
#include "base/environment.c"
#define number_in setting_in
#include "transport/rdma/settings.c"

static void check_settings(void)
{
	struct vs_settings settings;

	if (setjmp(vs_job_ended))
		return;
	vs_read_settings(&settings);
	VS_HOLDS(strlen(settings.device) < sizeof(settings.device));
	VS_HOLDS(!strchr(settings.device, ':'));
	VS_HOLDS(settings.port == -1 || (settings.port >= 1 && settings.port <= UINT8_MAX));
	VS_HOLDS(settings.gid_index >= -1 && settings.gid_index <= UINT8_MAX);
	VS_HOLDS(settings.eager && settings.receives && settings.sends);
	VS_HOLDS(settings.credits && settings.credits <= UINT16_MAX);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = vs_fuzz_text(data, size);
	struct vs_launch launch;

	vs_fuzz_lines(text, variables, VS_COUNT(variables));
	vs_read_launch(&launch);
	VS_HOLDS(launch.rank >= -1 && launch.ranks >= -1 && launch.pmi_fd >= -1);
	VS_HOLDS(launch.rank >= 0 || launch.ranks == -1);
	VS_HOLDS(strlen(launch.job) < sizeof(launch.job));
	check_settings();
	free(text);
	return 0;
}
