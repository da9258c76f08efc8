/*
 * From the processor's counter to CLOCK_MONOTONIC: a chain of straight lines, which follows the
 * clock as NTP steers it. The lines are kept in the scratch folder, so every drainer gives a record
 * the same time.
 */
#ifndef VS_RECORD_LTTNG_CALIBRATION_H
#define VS_RECORD_LTTNG_CALIBRATION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct vs_line {
	uint64_t stamp, ns; /* where it begins */
	uint64_t rate;	    /* nanoseconds for 2^32 counts */
};

struct vs_calibration {
	bool has_counter;
	int fd;
	struct vs_line *lines;
	size_t count;
	struct vs_line measured; /* the reading that the latest line was aimed from */
};

/* Whether the kernel itself keeps time by the counter, and so has found it steady on all CPUs. */
bool vs_counter_is_steady(void);

/* For the recorder, before any record is written. Returns 0 or a negative errno. */
int vs_begin_calibration(const char *scratch);

/* Takes the first line from a second reading, if no earlier drainer has. False, with errno. */
bool vs_open_calibration(struct vs_calibration *calibration, const char *scratch, bool has_counter);

/* Returns the present stamp. If the latest line has strayed, a new one begins there. */
uint64_t vs_calibrate(struct vs_calibration *calibration);

uint64_t vs_time_of(const struct vs_calibration *calibration, uint64_t stamp);

#endif
