/*
 * The plain form of any text that is called metadata, and the names of any word.
 *
 * libFuzzer: -max_len=2048
 */
#include "replay/ctf/metadata.c"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = vs_fuzz_text(data, size), *plain;
	struct vs_stream_clock clock;
	struct vs_bits bits;

	if (take_clock(text, &clock))
		drop_identity(text);
	plain = make_plain(text);
	for (const char *word = plain; (word = strstr(word, WORD NEXT)); word++)
		if (vs_find_in_word(word, "seq", &bits))
			VS_HOLDS(bits.above <= bits.others && bits.others < WORD_BITS);
	free(plain);
	free(text);
	return 0;
}
