/* Durations, in fixed memory. A quantile is good to a sixteenth of its value. */
#ifndef VS_INSPECT_STATS_HISTOGRAM_H
#define VS_INSPECT_STATS_HISTOGRAM_H

#include <stdint.h>

#define VS_HISTOGRAM_STEPS 8 /* to each power of two */

/* Starts out zeroed. */
struct vs_histogram {
	uint64_t count;
	int64_t least, most;
	uint64_t bins[61 * VS_HISTOGRAM_STEPS];
};

/* A negative one, as two hosts' clocks can give, counts as 0. */
void vs_histogram_add(struct vs_histogram *histogram, int64_t ns);
/* What `percent` of the durations do not exceed. */
int64_t vs_quantile(const struct vs_histogram *histogram, unsigned percent);

#endif
