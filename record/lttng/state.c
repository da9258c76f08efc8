#include "record/lttng/state.h"

#include "base/files.h"
#include "record/lttng/scratch.h"

#include <sys/param.h>

static void *map(const char *scratch, const char *name, size_t size)
{
	char path[PATH_MAX];

	return vs_map_file(vs_path(path, scratch, name), &size, true);
}

struct vs_state *vs_map_state(const char *scratch)
{
	return map(scratch, VS_SCRATCH_STATE, sizeof(struct vs_state));
}

struct vs_journal_settings *vs_map_settings(const char *scratch)
{
	return map(scratch, VS_SCRATCH_SETTINGS, sizeof(struct vs_journal_settings));
}

uint64_t vs_dropped_until(const struct vs_state *state)
{
	return MAX(state->deleted_ns, state->skipped_ns);
}
