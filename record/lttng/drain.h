/* Turns the journal's records into LTTng events, each with its own time, and counts what is
 * missing. */
#ifndef VS_RECORD_LTTNG_DRAIN_H
#define VS_RECORD_LTTNG_DRAIN_H

#include "record/lttng/calibration.h"
#include "record/lttng/rings.h"
#include "record/lttng/state.h"
#include "tracepoints/provider.h"

struct vs_drain {
	/* The caller's to set. */
	struct vs_state *state;
	const struct vs_provider *provider;
	struct vs_calibration calibration;
	_Atomic uint64_t *clock; /* that LTTng reads */
	/* Earlier drainers have written the set-up channel and the traffic channel up to these. */
	uint64_t setup_from, traffic_from;
	uint64_t tail_until; /* if not 0, it fires only what has been dropped up to then */

	struct vs_rings rings;
	bool saw_capture; /* the caller may clear it */

	struct {
		const struct vs_image *image;
		struct vs_record record;
		bool was_setup;
	} latest;
	uint32_t setup_seq;
	uint64_t skipped_bytes;
};

/* Of each ring. Ranks restate what is open more often than this, unless that is thousands. */
static inline uint64_t vs_tail_size(const struct vs_drain *drain)
{
	return drain->state->ring ?: VS_MIB;
}

/* False, with errno. */
bool vs_open_drain(struct vs_drain *drain, const char *journal);

/* Fires `most` bytes of the records with stamps up to `until`. Returns whether that was all. */
bool vs_drain(struct vs_drain *drain, uint64_t until, uint64_t most);

#endif
