/*
 * A host's journal is a folder of mapped files, so it outlives whoever writes it. Each thread that
 * emits has two rings there, so that traffic never overwrites set-up events and errors.
 *
 * A position counts all bytes that were ever written to a ring, and lies in it at that number
 * modulo its size. To grow, a ring is replaced by a larger file with the same records at the same
 * positions.
 */
#ifndef VS_JOURNAL_FILES_H
#define VS_JOURNAL_FILES_H

#include "base/clock.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <sys/vfs.h>

/* Beside the folder of status pages. */
#define VS_JOURNAL_FOLDER "journal"
#define VS_JOURNAL_SETTINGS ".settings"

#define VS_SMALLEST_RING (64 * VS_KIB)
/* Unless --ring asks for more. */
#define VS_LARGEST_RING (64 * VS_MIB)

/* The last is no thread's: the drainer keeps a process's older events in it. */
enum vs_ring_kind { VS_TRAFFIC_RING, VS_SETUP_RING, VS_RETAINED_RING };
#define VS_THREAD_RINGS 2
#define VS_OBJECT_FAMILIES 6

/* The recorder's. Ranks map it read-only. */
struct vs_journal_settings {
	uint64_t ring; /* as --ring has it, or 0 */
	bool lossless;
	bool has_counter; /* records are stamped by the processor's counter */
	/* Changes a few times a second, which spares an empty poll the clock. */
	_Atomic uint32_t tick;
	_Atomic uint64_t allowance; /* up to which a process's rings may grow */
};

/* The job can overwrite it, so all of it is only a hint. The ring follows it. */
struct vs_ring_header {
	/* The writer's. */
	_Alignas(64) _Atomic uint64_t head; /* the position of the next record */
	_Atomic uint32_t is_replaced;

	/* The drainer's. */
	_Alignas(64) _Atomic uint64_t drained;
	/* The latest run of records that came too late for their own time, and the time it got. */
	uint64_t late_position, late_ns;
	/* Once its process has ended: only so many of its latest bytes are left; or 0 for all. */
	uint64_t kept;
	uint32_t last_early[VS_OBJECT_FAMILIES]; /* of a retained ring; see retention.c */
};

/* What a ring's file is named by. `image` is when the process began to emit, in nanoseconds. */
struct vs_ring_name {
	uint64_t image;
	uint32_t pid, writer, kind;
};

#define VS_RING_NAME_SIZE 48

/* Async-signal-safe. Returns the end of the text. */
char *vs_write_ring_name(char text[VS_RING_NAME_SIZE], const struct vs_ring_name *name);
bool vs_read_ring_name(const char *text, struct vs_ring_name *name);

/* Maps all of a file that has at least `*size` bytes, and tells its size. NULL, with errno. */
void *vs_map_file(const char *path, size_t *size, bool writable);

/*
 * Makes a file of zeros, and maps it. It is allocated at once, as a store to a hole in a full file
 * system raises SIGBUS. Unless `leave` is 0, so much of vs_room_on() must remain. Keeps no
 * descriptor. Async-signal-safe. NULL, with errno.
 */
void *vs_create_mapped(const char *path, size_t size, uint64_t leave);

/*
 * What we may still take of a file system. We never take the last of it: MPI keeps its own segments
 * in /dev/shm, and a rank that touches one on a full tmpfs dies.
 */
uint64_t vs_room_on(const struct statfs *system);

/* The processor's counter, and its name as a source of the kernel's clock. */
#ifdef __aarch64__
#define VS_COUNTER_SOURCE "arch_sys_counter"

/* It may step only every 40 ns. Without the barrier it may be read before what led to the event. */
static inline uint64_t vs_read_counter(void)
{
	uint64_t count;

	__asm__ volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(count));
	return count;
}
#else
#define VS_COUNTER_SOURCE "tsc"
#define vs_read_counter __builtin_ia32_rdtsc
#endif

/* A record's time, in the unit that the settings name. */
static inline uint64_t vs_stamp(bool has_counter)
{
	return __builtin_expect(has_counter, 1) ? vs_read_counter() : vs_now();
}

#endif
