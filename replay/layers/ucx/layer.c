#include "replay/layers/messaging/layer.h"

#include "replay/layers/ucx/transports.h"
#include "tracepoints/schema.h"

const struct vs_messaging_library vs_ucx_library = {
	.layer = &vs_ucx_layer,
	.endpoint_noun = "UCP worker",
	.function_name = vs_ucp_function_name,
	.probe_call = "ucp_tag_probe_nb",
	.sees_arrivals = true,
};

VS_DEFINE_MESSAGING_STEPS(&vs_ucx_library)

static void clear_job(struct vs_job *job)
{
	vs_messaging_clear_job(&vs_ucx_library, job);
	vs_map_clear(&vs_ucx_job(job)->addresses, free);
}

static void clear_process(struct vs_process *process)
{
	vs_messaging_clear_process(&vs_ucx_library, process);
	vs_uct_clear(process);
}

static size_t count_objects(const struct vs_process *process)
{
	return vs_messaging_count_objects(&vs_ucx_library, process) +
	       vs_map_count(&vs_ucx(process)->interfaces) + vs_map_count(&vs_ucx(process)->eps) +
	       vs_map_count(&vs_ucx(process)->transfers);
}

static void apply(struct vs_thread *thread, const struct vs_event *event, struct vs_mark *at)
{
	vs_messaging_apply(thread, event, at);
	vs_uct_apply(event, at);
}

static struct vs_description describe(struct vs_pool *pool, const struct vs_job *job,
				      const struct vs_event *event)
{
	return (event->id < VS_EV_uct_iface ? vs_messaging_describe : vs_uct_describe)(pool, job,
										       event);
}

static bool cover(struct vs_coverage *coverage, const struct vs_job *job)
{
	coverage->has_traffic |= vs_ucx_job(job)->posts > 0;
	return vs_messaging_cover(&vs_ucx_library, coverage, job) || vs_ucx_job(job)->posts;
}

const struct vs_layer vs_ucx_layer = {
	.number = VS_LAYER_ucx,
	.name = "ucx",
	.title = "UCX",
	.first_event = VS_EV_ucp_library,
	.last_event = VS_EV_uct_full,
	.job_size = sizeof(struct vs_ucx_job),
	.process_size = sizeof(struct vs_ucx_process),
	.clear_job = clear_job,
	.clear_process = clear_process,
	.count_objects = count_objects,
	.apply = apply,
	.describe = describe,
	.state_key = "ucx_operations",
	.state_noun = "UCX operations",
	.coverage = cover,
	VS_MESSAGING_STEPS,
};
