/* Whose code or memory lies at an address of another process, going by /proc/PID/maps. */
#ifndef VS_RECORD_JOB_MAPPINGS_H
#define VS_RECORD_JOB_MAPPINGS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum vs_owner {
	VS_OWNER_OTHER,		/* any other library, or no file */
	VS_OWNER_PROGRAM,	/* the executable */
	VS_OWNER_COMMUNICATION, /* MPI, what it is built on, and verbscope */
	VS_OWNER_SERVICE, /* a GPU's driver or an allocator, which keep threads of their own */
	VS_OWNER_OPENMP,
	VS_OWNER_SYSTEM, /* the C library and the vDSO, which work for all the others */
};

struct vs_mapping {
	uint64_t start, end;
	enum vs_owner owner;
	bool shared;
};

/* Start with all zero. They are read at the first question. */
struct vs_mappings {
	struct vs_mapping *all;
	size_t count;
};

/* `thread` is any live one of the process. All zero if nothing is known to lie there. */
struct vs_mapping vs_mapping_at(struct vs_mappings *mappings, pid_t thread, uint64_t address);
void vs_clear_mappings(struct vs_mappings *mappings);

#endif
