/*
 * The scratch folder: all that a recording needs while it runs. It is the private LTTNG_HOME. The
 * recorder makes it, and the collector removes it. Its path is short and plain, so other paths,
 * which may be anything, are handed to LTTng and the loader as links in it.
 */
#ifndef VS_RECORD_SCRATCH_H
#define VS_RECORD_SCRATCH_H

#include <linux/magic.h>
#include <stdint.h>
#include <sys/param.h>
#include <sys/vfs.h>

#define VS_SCRATCH_PAGES "pages"
#define VS_SCRATCH_BUFFERS "buffers"
#define VS_SCRATCH_PART "part"	     /* a link to this recorder's part of the trace */
#define VS_SCRATCH_PROGRAMS "lib"    /* a link to the folder of private programs */
#define VS_SCRATCH_LOG "daemons.log" /* what the LTTng daemons print */

/* Below the buffers and the part alike, LTTng keeps one folder for each process here. */
#define VS_PROCESSES "ust/pid"
#define VS_METADATA "metadata"
/* The shim adds this to the name of a file in the buffers that LTTng wants to remove. */
#define VS_DONE ".done"

#define VS_KIB UINT64_C(1024)
#define VS_MIB (1024 * VS_KIB)
#define VS_SETUP_BUFFER (2 * VS_MIB)
#define VS_TRAFFIC_BUFFER (8 * VS_MIB)
#define VS_PACKET_SIZE (256 * VS_KIB)
/* With the spare packet of each buffer, and the metadata. */
#define VS_PROCESS_BUFFERS (VS_SETUP_BUFFER + VS_TRAFFIC_BUFFER + VS_MIB)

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

/* Makes the folder and writes its path. Says what fails, and returns 0 or a negative errno. */
int vs_create_scratch(char scratch[PATH_MAX], const char *part, const char *programs);

#endif
