/* Counts a scripted job's events as `stats` would. The linker puts it between script and model. */
#ifndef VS_TESTS_STATS_EAVESDROP_H
#define VS_TESTS_STATS_EAVESDROP_H

#include <stddef.h>
#include <stdint.h>

/* `stats --json` of the script that ended last. */
const char *vs_eavesdropped(void);

/* For the next script: only this rank, unless it is -1, and only this time. */
void vs_select(int rank, int64_t from, int64_t to);
/* The next script is run A of a comparison, and the one after it B, which gives the document. */
void vs_compare_next(void);

int64_t vs_quantile_of(const int64_t *durations, size_t count, unsigned percent);

#endif
