#include "replay/layers/list.h"

static void clear_job(struct vs_job *job)
{
}

static void clear_process(struct vs_process *process)
{
}

static size_t count_objects(const struct vs_process *process)
{
	return 0;
}

static void apply(struct vs_thread *thread, const struct vs_event *event, struct vs_mark *at)
{
}

static struct vs_description describe(struct vs_pool *pool, const struct vs_job *job,
				      const struct vs_event *event)
{
	return (struct vs_description){ 0 };
}

static bool cover(struct vs_coverage *coverage, const struct vs_job *job)
{
	return false;
}

const struct vs_layer vs_ucx_layer = {
	.number = VS_LAYER_ucx,
	.name = "ucx",
	.title = "ucx",
	.first_event = VS_EV_ucx_library,
	.last_event = VS_EV_ucx_library,
	.job_size = 1,
	.clear_job = clear_job,
	.clear_process = clear_process,
	.count_objects = count_objects,
	.apply = apply,
	.describe = describe,
	.coverage = cover,
};
