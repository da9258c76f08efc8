/*
 * The scratch folder: all that a recording needs while it runs. It is the private LTTNG_HOME. The
 * recorder makes it, and whoever finishes the trace removes it. Its path is short and plain, so
 * other paths, which may be anything, are handed to LTTng and the loader as links in it.
 *
 * The recorder and the collector hold a shared lock on it, and whoever recovers it the only one.
 */
#ifndef VS_RECORD_LTTNG_SCRATCH_H
#define VS_RECORD_LTTNG_SCRATCH_H

#include "base/units.h"

#include <linux/magic.h>
#include <stdint.h>
#include <sys/param.h>
#include <sys/vfs.h>

#define VS_SCRATCH_PREFIX "verbscope-"
#define VS_SCRATCH_PAGES "pages"
#define VS_SCRATCH_BUFFERS "buffers"
#define VS_SCRATCH_PART "part"	     /* a link to this recorder's part of the trace */
#define VS_SCRATCH_PROGRAMS "lib"    /* a link to the folder of private programs */
#define VS_SCRATCH_RUN "run"	     /* a link whose text is the run's identity */
#define VS_SCRATCH_LOG "daemons.log" /* what the LTTng daemons print */

/* Below the buffers and the part alike, LTTng keeps one folder for each process here. */
#define VS_PROCESSES "ust/pid"
/* The shim adds this to the name of a file in the buffers that LTTng wants to remove. */
#define VS_DONE ".done"

#define VS_TRAFFIC_BUFFER (8 * VS_MIB)

/* The sizes of one process's buffers. */
struct vs_buffers {
	uint64_t setup, traffic, packet;
	uint64_t total; /* with the spare packet of each, and the metadata */
};

/* LTTng fills each with zeros while the other ranks wait, so a crowd gets smaller ones. */
struct vs_buffers vs_size_buffers(int ranks);

/*
 * What buffers may still take of a file system. They never take the last of it: MPI keeps its own
 * segments in /dev/shm, and a rank that touches one on a full tmpfs dies of SIGBUS.
 */
static inline uint64_t vs_room_for_buffers(const struct statfs *system)
{
	uint64_t block = (uint64_t)system->f_bsize, left = system->f_bavail * block;
	uint64_t spare = 16 * VS_MIB;

	if (!system->f_blocks)
		return UINT64_MAX; /* a tmpfs without a limit */
	if (system->f_type == TMPFS_MAGIC)
		spare = MAX(spare, MIN(system->f_blocks * block / 4, 512 * VS_MIB));
	return left > spare ? left - spare : 0;
}

/* The folders in which scratch folders may lie, up to a NULL. */
const char *const *vs_scratch_places(void);

/*
 * Makes the folder, with room for `ranks` if that is known, and writes its path; one that `scratch`
 * has already is used. Says what fails, and returns the lock's descriptor or a negative errno.
 */
int vs_create_scratch(char scratch[PATH_MAX], int ranks, const char *part, const char *programs);

/* `how` is flock()'s. Returns a descriptor, or a negative errno; also if it is another user's. */
int vs_lock_scratch(const char *scratch, int how);

#endif
