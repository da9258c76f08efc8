/* What the files of one channel of one process hold, as far as packet headers tell. */
#ifndef VS_RECORD_LTTNG_STREAMS_H
#define VS_RECORD_LTTNG_STREAMS_H

#include <stdbool.h>
#include <stdint.h>

#define VS_CHANNELS 2
extern const char *const vs_channels[VS_CHANNELS];

struct vs_stream_survey {
	uint64_t packets;
	uint64_t first, end; /* the lowest packet number, and one past the highest */
	uint64_t largest;    /* packet, in bytes */
	uint64_t discarded;  /* events that the writer itself dropped */
	bool has_events;
};

/*
 * `mend` cuts off a packet that was not written whole, for which readers would refuse the stream,
 * and gives the files to their user alone. Nothing may be writing to them then.
 */
struct vs_stream_survey vs_survey_stream(const char *folder, const char *channel, bool mend);

#endif
