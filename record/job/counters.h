/* The counters that the kernel keeps for the host's RDMA ports. */
#ifndef VS_RECORD_JOB_COUNTERS_H
#define VS_RECORD_JOB_COUNTERS_H

/* Remembers them as they are. */
void vs_note_counters(void);
/* Emits `port_counter` for each that has risen since. */
void vs_emit_counters(void);

#endif
