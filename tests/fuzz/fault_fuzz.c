/* The software device's `--fault`. What is accepted must be fit for the device to use unchecked. */
#include "tests/fuzz/fuzz.h"
#include "transport/softdev/setup/spec.c"

static void check(const struct vs_fault *fault)
{
	VS_HOLDS(fault->kind <= VS_LIMIT);
	VS_HOLDS(fault->rank >= VS_ANY_RANK && fault->other >= VS_ANY_RANK);
	VS_HOLDS(fault->other == VS_ANY_RANK || fault->rank != VS_ANY_RANK);
	VS_HOLDS((fault->at | fault->lasts | fault->delay | fault->after) <= INT64_MAX);
	VS_HOLDS(fault->kind != VS_CUT || fault->other != VS_ANY_RANK);
	VS_HOLDS(fault->kind != VS_QP_FAIL || fault->rank != VS_ANY_RANK);
	VS_HOLDS((fault->kind == VS_DELAY) == (fault->delay > 0));
	VS_HOLDS((fault->kind == VS_DROP) == (fault->percent > 0) && fault->percent <= 100);
	VS_HOLDS(__builtin_popcountll(fault->limits.mtu) == 1);
	for (size_t i = 0; i < VS_COUNT(limits); i++) {
		uint64_t value =
			*(const uint64_t *)((const char *)&fault->limits + limits[i].offset);

		VS_HOLDS(value >= limits[i].least && value <= limits[i].most);
		VS_HOLDS(fault->kind == VS_LIMIT || value == limits[i].most);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *spec = vs_fuzz_text(data, size);
	struct vs_fault fault = { 0 };

	if (vs_read_fault(spec, &fault))
		check(&fault);
	free(spec);
	return 0;
}
