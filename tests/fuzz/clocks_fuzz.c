/*
 * Causes and effects at any times, among four clocks.
 *
 * libFuzzer: -runs=3000
 */
#include "replay/clock/clocks.h"
#include "replay/ctf/event.h"
#include "tests/fuzz/fuzz.h"

#define CLOCKS 4

struct __attribute__((packed)) pair {
	uint8_t from, to, scale;
	uint32_t cause, effect;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct pair *pairs = (const void *)data;
	struct vs_clocks clocks = { 0 };

	for (int i = 0; i < CLOCKS; i++)
		vs_add_clock(&clocks, 0);
	for (size_t i = 0; i < size / sizeof(*pairs); i++)
		vs_note_cause(&clocks, clocks.all.at[pairs[i].from % CLOCKS],
			      (int64_t)pairs[i].cause << pairs[i].scale % 30,
			      clocks.all.at[pairs[i].to % CLOCKS],
			      (int64_t)pairs[i].effect << pairs[i].scale % 30);
	vs_set_clocks(&clocks);
	VS_EACH(clock, clocks.all)
		VS_HOLDS((*clock)->uncertainty >= 0 &&
			 vs_clock_time(*clock, 0) <= vs_clock_time(*clock, VS_TIME_MASK));
	vs_clocks_clear(&clocks);
	return 0;
}
