#include "tests/unit/shuffle.h"

#include "analyzers/core/analyzer.h"

const struct vs_analyzer **vs_shuffled_analyzers(unsigned seed)
{
	bool shuffles = seed != 0;
	const struct vs_analyzer **list;
	size_t count = 0;

	while (vs_analyzers[count])
		count++;
	list = vs_alloc(count + 1, sizeof(void *));
	for (size_t i = 0; i < count; i++) {
		size_t place = shuffles ? (size_t)rand_r(&seed) % (i + 1) : i;

		list[i] = list[place];
		list[place] = vs_analyzers[i];
	}
	return list;
}
