/* Durations and sizes. */
#include "base/values.h"
#include "tests/fuzz/fuzz.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define UNTOUCHED UINT64_MAX

/* `least` is the unit in which every value can be written. */
static void check(int (*parse)(const char *, uint64_t *), const char *text, const char *least)
{
	uint64_t value = UNTOUCHED, again;
	int error = parse(text, &value);
	char exact[32];

	if (error) {
		VS_HOLDS((error == -EINVAL || error == -ERANGE) && value == UNTOUCHED);
		return;
	}
	VS_HOLDS(value <= INT64_MAX);
	VS_HOLDS(strspn(text, ".0123456789") && strpbrk(text, "0123456789"));
	VS_HOLDS(!strpbrk(text, "+-xX,\t\n"));
	VS_HOLDS(!strspn(text + strspn(text, ".0123456789"), "eE"));
	snprintf(exact, sizeof(exact), "%" PRIu64 "%s", value, least);
	VS_HOLDS(!parse(exact, &again) && again == value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = vs_fuzz_text(data, size);

	check(vs_parse_duration, text, "ns");
	check(vs_parse_size, text, "B");
	free(text);
	return 0;
}
