/* The clock of all events, in nanoseconds. */
#ifndef VS_BASE_CLOCK_H
#define VS_BASE_CLOCK_H

#include "base/units.h"

#include <time.h>

static inline uint64_t vs_read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * VS_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t vs_now(void)
{
	return vs_read_clock(CLOCK_MONOTONIC);
}

/* A few milliseconds behind, and cheap enough for an empty poll. */
static inline uint64_t vs_coarse_now(void)
{
	return vs_read_clock(CLOCK_MONOTONIC_COARSE);
}

#endif
