/* Counts a scripted job's events as `stats` would. The linker puts it between script and model. */
#ifndef VS_TESTS_STATS_EAVESDROP_H
#define VS_TESTS_STATS_EAVESDROP_H

#include <stddef.h>
#include <stdint.h>

/* `stats --json` of the script that ended last. */
const char *vs_eavesdropped(void);

int64_t vs_quantile_of(const int64_t *durations, size_t count, unsigned percent);

#endif
