/* The one LTTng session of the private daemon: its channels, buffers and events. */
#ifndef VS_RECORD_LTTNG_SESSION_H
#define VS_RECORD_LTTNG_SESSION_H

#include <stdbool.h>
#include <stdint.h>

struct vs_session {
	uint64_t ring;
	bool lossless;
	int ranks; /* on this host, or -1 */
};

/* Says what fails, and returns 0 or a negative errno. */
int vs_start_session(const char *scratch, const struct vs_session *session);

/* Stops tracing, and waits until the consumer has written what it can or has died. */
void vs_stop_session(void);

#endif
