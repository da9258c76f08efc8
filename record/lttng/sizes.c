#include "record/lttng/sizes.h"

#include "base/memory_limit.h"
#include "record/lttng/scratch.h"
#include "record/lttng/session.h"
#include "record/support.h"

#include <stdint.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define JOURNAL_BUDGET (512 * VS_MIB)
/* LTTng makes buffers for every CPU that the host could have, in /dev/shm. */
#define BUFFER_BUDGET (64 * VS_MIB)
/* The part of a memory limit that the journal may take. The buffers may take half as much. */
#define MEMORY_SHARE 32
#define LARGEST_BUFFER (4 * VS_MIB)
#define SMALLEST_PACKET (64 * VS_KIB) /* holds the largest event of traffic */
#define LARGEST_FILE (16 * VS_MIB)
/* A ring, or a small disk, has room for so many files, of which the oldest is dropped whole. */
#define RING_FILES 8
#define DISK_FILES 16

#define BASE_FILES 100
#define AMPLE_FILES 1024
#define CPU_FILES 12
#define RANK_FILES 2

static uint64_t possible_cpus(void)
{
	return (uint64_t)MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
}

static uint64_t room_in(const char *folder)
{
	struct statfs system;

	return statfs(folder, &system) ? UINT64_MAX : vs_room_on(&system);
}

static uint64_t space_on_disk(const char *scratch)
{
	char part[PATH_MAX];
	struct statvfs disk;

	return statvfs(vs_path(part, scratch, VS_SCRATCH_PART), &disk) || !disk.f_blocks
		       ? UINT64_MAX
		       : disk.f_bavail * disk.f_frsize;
}

/* The largest power of two from `least` to `most` that is no more than `size`. */
static uint64_t fit(uint64_t size, uint64_t least, uint64_t most)
{
	while (most > least && most > size)
		most /= 2;
	return most;
}

void vs_size_recording(struct vs_state *state, const char *scratch)
{
	uint64_t memory = vs_read_memory_limit().limit / MEMORY_SHARE;
	uint64_t buffers = MIN(MIN(BUFFER_BUDGET, memory / 2), room_in("/dev/shm") / 4);
	uint64_t disk = space_on_disk(scratch) / DISK_FILES, file = disk;
	struct rlimit files = { RLIM_INFINITY, RLIM_INFINITY };

	getrlimit(RLIMIT_FSIZE, &files);
	if (state->ring && state->ring < LARGEST_FILE * RING_FILES)
		file = MIN(file, state->ring * (uint64_t)MAX(state->ranks, 1) / RING_FILES);
	state->journal_budget = MIN(MIN(JOURNAL_BUDGET, memory), room_in(scratch));
	state->setup_file_size = fit(files.rlim_max, VS_SETUP_PACKET, LARGEST_FILE);
	state->file_size = fit(MIN(file, files.rlim_max), SMALLEST_PACKET, LARGEST_FILE);
	state->buffer_size = fit(MIN(MIN(buffers / possible_cpus(), files.rlim_max / 2), disk),
				 2 * SMALLEST_PACKET, LARGEST_BUFFER);
	state->packet_size = fit(MIN(state->buffer_size / 4, state->file_size), SMALLEST_PACKET,
				 VS_LARGEST_PACKET);
	state->step = MAX(state->file_size, state->buffer_size);
}

bool vs_limits_suffice(const struct vs_state *state)
{
	uint64_t buffers = (state->buffer_size + VS_SETUP_BUFFER) * possible_cpus();
	const struct {
		int resource;
		const char *option;
		rlim_t least, unit;
	} needs[] = {
		{ RLIMIT_NOFILE, "Hn",
		  BASE_FILES + MAX(CPU_FILES * possible_cpus(),
				   RANK_FILES * (rlim_t)MAX(state->ranks, 0)),
		  1 },
		{ RLIMIT_FSIZE, "Hf", VS_MIB, VS_KIB },
		{ RLIMIT_FSIZE, "Sf", VS_RANK_BYTES, VS_KIB },
		{ RLIMIT_AS, "Hv", 256 * VS_MIB + buffers, VS_KIB },
	};
	struct rlimit limit;

	for (size_t i = 0; i < VS_COUNT(needs); i++) {
		if (getrlimit(needs[i].resource, &limit) ||
		    (*needs[i].option == 'H' ? limit.rlim_max : limit.rlim_cur) >= needs[i].least)
			continue;
		vs_say("cannot trace under so low a limit: `ulimit -%s` must be at least %ju",
		       needs[i].option, (uintmax_t)(needs[i].least / needs[i].unit));
		return false;
	}
	return true;
}

void vs_raise_limits(void)
{
	static const struct {
		int resource;
		rlim_t wanted;
	} raises[] = { { RLIMIT_NOFILE, 1 << 15 },
		       { RLIMIT_FSIZE, RLIM_INFINITY },
		       { RLIMIT_AS, RLIM_INFINITY } };
	struct rlimit limit;

	for (size_t i = 0; i < VS_COUNT(raises); i++) {
		if (getrlimit(raises[i].resource, &limit))
			continue;
		limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, raises[i].wanted));
		setrlimit(raises[i].resource, &limit);
	}
}

void vs_limit_daemons(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files))
		return;
	files.rlim_cur = MIN(files.rlim_cur, AMPLE_FILES + CPU_FILES * possible_cpus());
	setrlimit(RLIMIT_NOFILE, &files);
}
