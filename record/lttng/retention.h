/*
 * What must outlast the trace's size bound: errors, and the set-up of objects that live.
 *
 * Set-up events have a channel that is never dropped. Once they have filled their share of the
 * bound, those of further objects go in with the traffic, and a copy is retained while the object
 * lives. A tail brings the copies back into the trace.
 */
#ifndef VS_RECORD_LTTNG_RETENTION_H
#define VS_RECORD_LTTNG_RETENTION_H

#include "record/lttng/rings.h"

/* Whether it is of a kind that a process can cause without end. */
bool vs_may_churn(enum vs_event_id id);

/*
 * Is shown each set-up event and error. `is_late` says that set-up has had its share. Returns
 * whether the event belongs in the set-up channel.
 */
bool vs_retain(struct vs_image *image, const struct vs_entry *entry, uint64_t ns, bool is_late);

/* From the ring that an earlier drainer has stored. Its copies are then shown like any event. */
void vs_resume_retaining(struct vs_image *image, const struct vs_ring_header *stored);

/* The size of all copies. */
uint64_t vs_retained_bytes(void);

/* Writes the image's copies as a ring in the journal's folder, if they have changed. */
void vs_store_retained(struct vs_image *image, const char *journal);

void vs_forget_retained(struct vs_image *image);

#endif
