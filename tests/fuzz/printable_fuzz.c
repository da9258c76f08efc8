/* vs_printable(), judged by a reading of UTF-8 that does not share the C library's. */
#include "base/text.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

/* Steps over one letter, which must be well formed. */
static uint32_t take_letter(const char **text)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint8_t first = (uint8_t)(*text)[0];
	int length = __builtin_clz(~((uint32_t)first << 24));
	uint32_t letter = first & 0x7f >> length;

	VS_HOLDS(length != 1 && length <= 4);
	for (int i = 1; i < length; i++) {
		VS_HOLDS(((*text)[i] & 0xc0) == 0x80);
		letter = letter << 6 | ((*text)[i] & 0x3f);
	}
	VS_HOLDS(letter >= least[length] && letter <= 0x10ffff && letter >> 11 != 0xd800 >> 11);
	*text += length ?: 1;
	return letter;
}

static void check_harmless(const char *safe)
{
	while (*safe) {
		uint32_t letter = take_letter(&safe);

		VS_HOLDS(letter >= ' ' && (letter < 0x7f || letter > 0x9f));
		/* Line breaks, and the embeddings, overrides and isolates of direction. */
		VS_HOLDS(letter < 0x2028 || letter > 0x202e);
		VS_HOLDS(letter < 0x2066 || letter > 0x2069);
	}
}

/* Each byte is there, as itself or as its escape. */
static void check_complete(const char *text, const char *safe)
{
	for (; *text; text++) {
		char escape[5];

		if (*safe == *text) {
			safe++;
			continue;
		}
		snprintf(escape, sizeof(escape), "\\x%02x", (uint8_t)*text);
		VS_HOLDS((*text < ' ' || *text > '~') && !strncmp(safe, escape, 4));
		safe += 4;
	}
	VS_HOLDS(!*safe);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = vs_fuzz_text(data, size);
	struct vs_pool pool = { 0 };
	const char *safe = vs_printable(&pool, text);

	check_harmless(safe);
	check_complete(text, safe);
	VS_HOLDS(!strcmp(vs_printable(&pool, safe), safe));
	vs_pool_clear(&pool);
	free(text);
	return 0;
}
