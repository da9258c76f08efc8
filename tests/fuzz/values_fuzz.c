/* Durations and sizes. Each parser takes the texts of its grammar, and no others. */
#include "base/values.h"
#include "tests/fuzz/fuzz.h"

#include <errno.h>
#include <inttypes.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

#define UNTOUCHED UINT64_MAX

/* No sign, no exponent and no other base: an "e" may only be a letter of a unit's name. */
#define NUMBER "([0-9]+\\.?[0-9]*|\\.[0-9]+)"
#define PART(unit) "(" NUMBER " ?(" unit ") ?)?"
#define PARTS \
	PART("d|days?") \
	PART("h|(hr|hour)s?") \
	PART("m|(min|minute)s?") \
	PART("s|(sec|second)s?") \
	PART("ms|msec") \
	PART("us|usec|\xc2\xb5s|\xce\xbcs") \
	PART("ns|" \
	     "nsec")
#define CLOCK "[0-9]+(:[0-5][0-9]){1,2}|[0-9]+-0*(1?[0-9]|2[0-3])(:[0-5][0-9]){0,2}"
#define DURATION "^(" NUMBER "|" PARTS "|" CLOCK ")$"
#define SIZE "^" NUMBER "( ?([kmgt]i?b?|b))?$"

static regex_t durations, sizes;

__attribute__((constructor)) static void compile_grammars(void)
{
	VS_HOLDS(!regcomp(&durations, DURATION, REG_EXTENDED | REG_ICASE | REG_NOSUB));
	VS_HOLDS(!regcomp(&sizes, SIZE, REG_EXTENDED | REG_ICASE | REG_NOSUB));
}

/* `least` is the unit in which every value can be written. */
static void check(int (*parse)(const char *, uint64_t *), const regex_t *grammar, const char *text,
		  const char *least)
{
	uint64_t value = UNTOUCHED, again;
	int error = parse(text, &value);
	char exact[32];

	VS_HOLDS((error != -EINVAL) ==
		 (*text && text[strlen(text) - 1] != ' ' && !regexec(grammar, text, 0, NULL, 0)));
	if (error) {
		VS_HOLDS((error == -EINVAL || error == -ERANGE) && value == UNTOUCHED);
		return;
	}
	VS_HOLDS(value <= INT64_MAX);
	snprintf(exact, sizeof(exact), "%" PRIu64 "%s", value, least);
	VS_HOLDS(!parse(exact, &again) && again == value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = vs_fuzz_text(data, size);

	check(vs_parse_duration, &durations, text, "ns");
	check(vs_parse_size, &sizes, text, "B");
	free(text);
	return 0;
}
