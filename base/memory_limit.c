#include "base/memory_limit.h"

#include "base/files.h"
#include "base/procfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The first version writes "no limit" as a number near 2^63. */
#define UNLIMITED (UINT64_C(1) << 60)

static const struct version {
	const char *line, *root; /* in /proc/self/cgroup, and where it is mounted */
	const char *limit, *usage, *active_cache, *inactive_cache;
} versions[] = {
	{ ":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
	  "\ntotal_active_file ", "\ntotal_inactive_file " },
	{ "\n0::", "/sys/fs/cgroup", "memory.max", "memory.current", "\nactive_file ",
	  "\ninactive_file " },
};

/* The number that follows `key` in the file, or 0. */
static uint64_t read_number(const char *group, const char *file, const char *key)
{
	char path[PATH_MAX], text[4096] = "";
	const char *at;

	vs_read_small_file(vs_path(path, group, file), text, sizeof(text));
	at = strstr(text, key);
	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

static void read_group(struct vs_memory_limit *lowest, const struct version *version,
		       const char *group)
{
	uint64_t limit = read_number(group, version->limit, ""), used, cache;

	if (!limit || limit >= UNLIMITED)
		return;
	used = read_number(group, version->usage, "");
	cache = read_number(group, "memory.stat", version->active_cache) +
		read_number(group, "memory.stat", version->inactive_cache);
	used -= MIN(used, cache);
	lowest->limit = MIN(lowest->limit, limit);
	lowest->left = MIN(lowest->left, limit - MIN(limit, used));
}

/* A container may see its own group as the root, and none of the path. */
struct vs_memory_limit vs_read_memory_limit(void)
{
	struct vs_memory_limit lowest = { UINT64_MAX, UINT64_MAX };
	char groups[8192] = "\n", group[PATH_MAX];

	vs_read_small_file("/proc/self/cgroup", groups + 1, sizeof(groups) - 1);
	for (size_t i = 0; i < sizeof(versions) / sizeof(*versions); i++) {
		const struct version *version = &versions[i];
		const char *name = strstr(groups, version->line);

		if (!name)
			continue;
		name += strlen(version->line);
		snprintf(group, sizeof(group), "%s%.*s", version->root, (int)strcspn(name, "\n"),
			 name);
		for (; strlen(group) >= strlen(version->root); *strrchr(group, '/') = '\0')
			read_group(&lowest, version, group);
	}
	return lowest;
}
