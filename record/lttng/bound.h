/* Keeps a part within its size, by deleting its oldest files of traffic. The caller works in the
 * part. */
#ifndef VS_RECORD_LTTNG_BOUND_H
#define VS_RECORD_LTTNG_BOUND_H

#include "record/lttng/state.h"

#include <limits.h>

/* The caller sets `state`, and zeroes the rest. */
struct vs_bound {
	struct vs_state *state;
	bool was_refused; /* the caller sets it when a write fails for want of space */
	uint64_t room;	  /* the part's size at that time, as a quota shows in no other way; or 0 */
	uint64_t looked_ns, noted_ns;
	char summed[2][NAME_MAX]; /* the latest file of each channel that has its checksums */
};

/* Call often; it looks when enough has been written, or if told to look `now`. */
void vs_keep_bound(struct vs_bound *bound, bool now);
/* Only tells readers up to when traffic has been dropped. */
void vs_note_drop(struct vs_bound *bound);

#endif
