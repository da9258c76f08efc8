#include "replay/layers/messaging/layer.h"

#include "tracepoints/schema.h"

const struct vs_messaging_library vs_libfabric_library = {
	.layer = &vs_libfabric_layer,
	.endpoint_noun = "libfabric endpoint",
	.function_name = vs_fi_function_name,
	.probe_call = "fi_trecvmsg",
	.polls_drive_all = true,
};

VS_DEFINE_MESSAGING_STEPS(&vs_libfabric_library)

static void clear_job(struct vs_job *job)
{
	vs_messaging_clear_job(&vs_libfabric_library, job);
}

static void clear_process(struct vs_process *process)
{
	vs_messaging_clear_process(&vs_libfabric_library, process);
}

static size_t count_objects(const struct vs_process *process)
{
	return vs_messaging_count_objects(&vs_libfabric_library, process);
}

static bool cover(struct vs_coverage *coverage, const struct vs_job *job)
{
	return vs_messaging_cover(&vs_libfabric_library, coverage, job);
}

const struct vs_layer vs_libfabric_layer = {
	.number = VS_LAYER_libfabric,
	.name = "libfabric",
	.title = "libfabric",
	.first_event = VS_EV_fi_library,
	.last_event = VS_EV_fi_wait,
	.job_size = sizeof(struct vs_messaging_job),
	.process_size = sizeof(struct vs_messaging_process),
	.clear_job = clear_job,
	.clear_process = clear_process,
	.count_objects = count_objects,
	.apply = vs_messaging_apply,
	.describe = vs_messaging_describe,
	.state_key = "libfabric_operations",
	.state_noun = "libfabric operations",
	.coverage = cover,
	VS_MESSAGING_STEPS,
};
