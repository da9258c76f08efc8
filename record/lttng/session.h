/* The one LTTng session of a private daemon: its channels, buffers and events. */
#ifndef VS_RECORD_LTTNG_SESSION_H
#define VS_RECORD_LTTNG_SESSION_H

#include "record/lttng/state.h"

/* For each possible CPU, of which only the first is used. A packet holds the largest event. */
#define VS_SETUP_PACKET (128 * VS_KIB)
#define VS_SETUP_BUFFER (2 * VS_SETUP_PACKET)

/* Both say what fails, and return 0 or a negative errno. */
int vs_create_session(const char *output, const struct vs_state *state);
/* Once the provider is loaded. No event can be read without the metadata, so it is written first.
 */
int vs_write_metadata(_Atomic uint64_t *clock);

/* Stops tracing, and waits until the consumer has written all. False if a daemon has died. */
bool vs_stop_session(void);

#endif
