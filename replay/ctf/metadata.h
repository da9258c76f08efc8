/*
 * babeltrace takes some 25 MB for each trace's metadata, and most of its time for each field. So it
 * is given a recorder's metadata in a plain form:
 *
 *   - without what is the host's own, so that one parse serves the files of many hosts;
 *   - without the streams' numbers, so that each file is a stream;
 *   - without the labels of enumerations;
 *   - with neighbouring integers joined into words of up to 64 bits, whose names list them.
 */
#ifndef VS_REPLAY_CTF_METADATA_H
#define VS_REPLAY_CTF_METADATA_H

#include "base/memory.h"

#include <stdint.h>

struct vs_stream_clock {
	unsigned long long id; /* the same for processes of one boot of one host */
	int64_t epoch_offset;  /* from its readings to the time of day */
};

/* Those that have been met so far. Starts out zeroed. */
struct vs_plain_forms {
	VS_ARRAY(struct vs_plain_form) all;
};

/*
 * The plain form of that CTF trace's metadata, which `known` keeps and gives for all like it; or
 * NULL if it is not laid out as LTTng does for a recorder.
 */
const char *vs_plain_metadata(struct vs_plain_forms *known, const char *folder,
			      struct vs_stream_clock *clock);
void vs_plain_forms_clear(struct vs_plain_forms *known);

/* An integer in a word: the word shifted left by `above`, and then right by `others`. */
struct vs_bits {
	uint8_t above, others;
	bool is_signed;
};

/* Whether the member of that name is a word with that field. */
bool vs_find_in_word(const char *member, const char *field, struct vs_bits *bits);

static inline uint64_t vs_bits_of(uint64_t word, struct vs_bits bits)
{
	word <<= bits.above;
	return bits.is_signed ? (uint64_t)((int64_t)word >> bits.others) : word >> bits.others;
}

#endif
