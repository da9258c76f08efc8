/* A user's own profiler plug-in. It prints how many collectives it was told of. */
#include "interpose/nccl/interface.h"

#include <stdio.h>

static int collectives;

static int init(void **context, uint64_t hash, int *mask, const char *name, int hosts, int size,
		int rank, void *logger)
{
	*context = &collectives;
	*mask = VS_PROFILE_COLLECTIVE;
	return 0;
}

static int start(void *context, void **handle, const struct vs_nccl_description *event)
{
	collectives += event->type == VS_PROFILE_COLLECTIVE;
	*handle = NULL;
	return 0;
}

static int finalize(void *context)
{
	printf("own profiler: %d collectives\n", collectives);
	return 0;
}

const struct vs_nccl_profiler ncclProfiler_v5 = {
	"own", { .init = init }, start, .finalize = finalize
};
