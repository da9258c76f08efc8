/* The memory limit of this process's control group, of which files in a tmpfs count. */
#ifndef VS_BASE_MEMORY_LIMIT_H
#define VS_BASE_MEMORY_LIMIT_H

#include <stdint.h>

struct vs_memory_limit {
	uint64_t limit; /* the lowest of the group and those above it; UINT64_MAX for none */
	uint64_t left;	/* the least that any of them has, if its page cache is given up */
};

struct vs_memory_limit vs_read_memory_limit(void);

#endif
