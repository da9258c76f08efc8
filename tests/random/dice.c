#include "tests/random/dice.h"

#include <stdint.h>

static uint64_t state;

void seed_dice(unsigned seed)
{
	state = seed;
}

/* SplitMix64. */
int below(int limit)
{
	uint64_t z = state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return (int)((z ^ z >> 31) % (unsigned)limit);
}
