#include "record/lttng/bound.h"

#include "format/documents.h"
#include "format/layout.h"
#include "format/sums.h"
#include "record/lttng/streams.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LOOK_NS (5 * VS_SECOND)
/* Between two looks come at most a step, the round that ends it, and what LTTng's buffer held. */
#define SPARE_STEPS 3
/* For metadata, checksums and source lines. */
#define SPARE_BYTES (2 * VS_MIB)
/* Under --ring most files soon go, so the latest are left to be summed at the end. */
#define UNSUMMED_BYTES (32 * VS_MIB)

#define FILES_OF(channel) VS_EVENTS_PREFIX "*" VS_CTF_FOLDER "/" channel "_0_*"

static uint64_t size_of(const char *path)
{
	struct stat file;

	return stat(path, &file) ? 0 : (uint64_t)file.st_size;
}

static uint64_t size_of_all(const glob_t *files)
{
	uint64_t size = 0;

	for (size_t i = 0; i < files->gl_pathc; i++)
		size += size_of(files->gl_pathv[i]);
	return size;
}

/* Writes the folder, and returns the name. */
static const char *split(char folder[PATH_MAX], const char *path)
{
	const char *name = basename(path);

	snprintf(folder, PATH_MAX, "%.*s", (int)(name - path - 1), path);
	return name;
}

void vs_note_drop(struct vs_bound *bound)
{
	uint64_t until = vs_dropped_until(bound->state);

	if (until > bound->noted_ns &&
	    !vs_store_sealed(VS_DROPPED, json_pack("{s:I}", "until_ns", (json_int_t)until)))
		bound->noted_ns = until;
}

static void delete_file(struct vs_bound *bound, const char *path)
{
	char folder[PATH_MAX], index[PATH_MAX + NAME_MAX];
	const char *name = split(folder, path);

	bound->state->deleted_ns = MAX(bound->state->deleted_ns, vs_written_until(path));
	vs_note_drop(bound);
	vs_forget_sum(folder, name);
	snprintf(index, sizeof(index), "%s/index/%s.idx", folder, name);
	unlink(index);
	unlink(path);
}

/* How many bytes must go, to leave the job and our last events some of the disk. */
static uint64_t lack_of_space(struct vs_bound *bound, uint64_t size)
{
	uint64_t step = bound->state->step, spare = SPARE_STEPS * step + MIN(SPARE_BYTES, 4 * step);
	uint64_t left = UINT64_MAX;
	struct statvfs disk;

	if (!statvfs(".", &disk) && disk.f_blocks)
		left = disk.f_bavail * disk.f_frsize;
	if (bound->was_refused && left >= spare)
		bound->room = size + 1;
	bound->was_refused = false;
	if (bound->room)
		left = MIN(left, bound->room - MIN(size, bound->room));
	return spare - MIN(spare, left);
}

static bool is_past_bound(const struct vs_state *state, uint64_t size)
{
	size += SPARE_STEPS * state->step + SPARE_BYTES;
	return state->bound && size + state->tail_bytes / 4 * 5 > state->bound;
}

/* The last two stay, as the very last may be nearly empty. Returns how many have gone. */
static size_t delete_oldest(struct vs_bound *bound, const glob_t *traffic, uint64_t setup_size)
{
	struct vs_state *state = bound->state;
	uint64_t size = size_of_all(traffic), lack = lack_of_space(bound, size + setup_size);
	uint64_t ring = state->ring * MAX(state->processes, 1);
	size_t gone = 0;

	for (; gone + 2 < traffic->gl_pathc; gone++) {
		uint64_t oldest = MIN(size_of(traffic->gl_pathv[gone]), size);

		if ((!ring || size - oldest < ring) && !is_past_bound(state, size + setup_size)) {
			if (!lack)
				break;
			state->is_disk_full = true;
		}
		delete_file(bound, traffic->gl_pathv[gone]);
		size -= oldest;
		lack -= MIN(lack, oldest);
	}
	return gone;
}

/* Now, so that the job's end need not wait for it. Only one file, so that we look again soon. */
static bool sum_next(char summed[NAME_MAX], const glob_t *files, size_t first, size_t unsummed)
{
	char folder[PATH_MAX];

	for (size_t i = first; i + unsummed < files->gl_pathc; i++) {
		if (strverscmp(files->gl_pathv[i], summed) <= 0)
			continue;
		snprintf(summed, NAME_MAX, "%s", files->gl_pathv[i]);
		vs_sum_file(folder, split(folder, summed));
		return true;
	}
	return false;
}

void vs_keep_bound(struct vs_bound *bound, bool now)
{
	struct vs_state *state = bound->state;
	uint64_t fired = state->fired_bytes;
	size_t unsummed = state->ring ? 1 + UNSUMMED_BYTES / state->file_size : 1, gone;
	glob_t setup, traffic;

	vs_note_drop(bound);
	if (!now && fired - state->looked_bytes < state->file_size / 2 &&
	    vs_now() - bound->looked_ns < LOOK_NS)
		return;
	bound->looked_ns = vs_now();
	setup = vs_list_paths(FILES_OF(VS_SETUP_CHANNEL));
	traffic = vs_list_paths(FILES_OF(VS_TRAFFIC_CHANNEL));
	gone = delete_oldest(bound, &traffic, size_of_all(&setup));
	state->looked_bytes = fired;
	if (!now && (sum_next(bound->summed[0], &setup, 0, 1) ||
		     sum_next(bound->summed[1], &traffic, gone, unsummed)))
		bound->looked_ns = 0;
	globfree(&setup);
	globfree(&traffic);
}
