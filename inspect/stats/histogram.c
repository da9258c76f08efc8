#include "inspect/stats/histogram.h"

#include <sys/param.h>

#define STEPS VS_HISTOGRAM_STEPS

static unsigned bin_of(int64_t ns)
{
	unsigned shift = 0;

	while (ns >> shift >= 2 * STEPS)
		shift++;
	return shift * STEPS + (unsigned)(ns >> shift);
}

static int64_t middle_of(unsigned bin)
{
	unsigned shift = bin < STEPS ? 0 : bin / STEPS - 1;

	return ((int64_t)(bin - shift * STEPS) << shift) + ((int64_t)1 << shift) / 2;
}

void vs_histogram_add(struct vs_histogram *histogram, int64_t ns)
{
	ns = MAX(ns, 0);
	histogram->least = histogram->count++ ? MIN(histogram->least, ns) : ns;
	histogram->most = MAX(histogram->most, ns);
	histogram->bins[bin_of(ns)]++;
}

int64_t vs_quantile(const struct vs_histogram *histogram, unsigned percent)
{
	uint64_t wanted = (histogram->count * percent + 99) / 100, seen = histogram->bins[0];
	unsigned bin = 0;

	if (wanted >= histogram->count)
		return histogram->most;
	while (seen < wanted)
		seen += histogram->bins[++bin];
	return MIN(MAX(middle_of(bin), histogram->least), histogram->most);
}
