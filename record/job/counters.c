#include "record/job/counters.h"

#include "base/procfs.h"
#include "record/lttng/tracing.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define DEVICES "/sys/class/infiniband/"
#define PORTS "/ports/"

static glob_t files;
static uint64_t *at_start;

static uint64_t read_counter(const char *path)
{
	char text[32] = "";

	vs_read_small_file(path, text, sizeof(text));
	return strtoull(text, NULL, 10);
}

void vs_note_counters(void)
{
	if (!glob(DEVICES "*" PORTS "*/*counters/*", 0, NULL, &files))
		at_start = calloc(files.gl_pathc, sizeof(*at_start));
	for (size_t i = 0; at_start && i < files.gl_pathc; i++)
		at_start[i] = read_counter(files.gl_pathv[i]);
}

void vs_emit_counters(void)
{
	for (size_t i = 0; at_start && i < files.gl_pathc; i++) {
		const char *below = files.gl_pathv[i] + strlen(DEVICES), *port = strchr(below, '/');
		uint64_t value = read_counter(files.gl_pathv[i]);
		char device[IBV_SYSFS_NAME_MAX];

		if (value <= at_start[i])
			continue;
		snprintf(device, sizeof(device), "%.*s", (int)(port - below), below);
		VS_EMIT(port_counter, .device = device,
			.port = (uint8_t)strtol(port + strlen(PORTS), NULL, 10),
			.name = basename(below), .value = value, .rise = value - at_start[i]);
	}
}
