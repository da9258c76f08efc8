#include "replay/layers/mpi/arguments.h"

#include <inttypes.h>
#include <sys/param.h>

/* Nothing is mapped below this. */
#define FIRST_ADDRESS 4096

const struct vs_arguments *vs_present_arguments(const struct vs_thread *thread)
{
	const struct vs_arguments *arguments = vs_mpi_thread(thread)->arguments;
	const struct vs_mark *call = vs_present_call(thread);

	return arguments && call && arguments->call == call->seq &&
			       arguments->function == call->function
		       ? arguments
		       : NULL;
}

/* NULL for a pointer that looks right. */
static const char *argument_text(struct vs_pool *pool, const struct vs_mpi_parameter *parameter,
				 int64_t value, uint32_t constant)
{
	const char *name = vs_text(pool, "%.*s", parameter->name_length, parameter->name);

	if (constant == VS_CONSTANT_STATUS_IGNORE)
		return NULL;
	if (vs_mpi_constant_name(constant))
		return vs_mpi_constant_name(constant);
	if (strchr("icarg", parameter->letter))
		return vs_text(pool, "%s %" PRId64, name, value);
	if (!value)
		return vs_text(pool, "%s NULL", name);
	if (strchr("bspo", parameter->letter) && (uint64_t)value >= FIRST_ADDRESS)
		return NULL;
	return vs_text(pool, "%s %#" PRIx64, name, (uint64_t)value);
}

const char *vs_arguments_text(struct vs_pool *pool, const struct vs_arguments *arguments)
{
	struct vs_mpi_parameter each[VS_MAX_ARGUMENTS];
	size_t count = arguments ? vs_mpi_parameters(arguments->function, each) : 0;
	const char *text = NULL;

	for (size_t i = 0; i < count && i < arguments->given.count; i++)
		text = vs_join(pool, text, ", ",
			       argument_text(pool, &each[i], arguments->given.values[i],
					     arguments->given.constants[i]));
	return text;
}

static struct vs_arguments read_event(const struct vs_ev_mpi_arguments *event)
{
	struct vs_arguments read = { .function = event->function };

	read.given.count = MIN(MIN(event->values_len, event->constants_len), VS_MAX_ARGUMENTS);
	for (size_t i = 0; i < read.given.count; i++) {
		read.given.values[i] = event->values[i];
		read.given.constants[i] = event->constants[i];
	}
	return read;
}

static struct vs_ev_mpi_arguments as_if_said(const struct vs_ev_last_call *last)
{
	return (struct vs_ev_mpi_arguments){ .function = last->function,
					     .values = last->values,
					     .values_len = last->values_len,
					     .constants = last->constants,
					     .constants_len = last->constants_len };
}

void vs_keep_arguments(struct vs_thread *thread, const struct vs_ev_mpi_arguments *event)
{
	struct vs_mpi_thread *own = vs_mpi_thread(thread);

	if (!vs_present_call(thread))
		return;
	own->arguments = own->arguments ?: VS_NEW(struct vs_arguments);
	*own->arguments = read_event(event);
	own->arguments->call = own->call.at.seq;
}

static void open_unrecorded(struct vs_process *process, struct vs_thread *thread,
			    const struct vs_event *event)
{
	const struct vs_ev_last_call *last = &event->as.last_call;
	uint64_t frame = last->caller - 1;
	uint32_t site = vs_code_add_capture(
		process->code, &(struct vs_ev_thread_state){ .frames = &frame, .frames_len = 1 });

	vs_mpi_thread(thread)->call.at = (struct vs_mark){
		.process = process,
		.time = MAX(process->latest.time, MIN(event->time, process->ending.time) - 1),
		.seq = process->latest.seq + 1,
		.site = site,
		.in_call = true,
		.function = last->function,
		.call_site = site,
	};
	vs_mpi_thread(thread)->polling.at.process = NULL;
	thread->call = &vs_mpi_thread(thread)->call.at;
	process->runtime.layer = &vs_mpi_layer;
}

void vs_keep_last_call(struct vs_process *process, const struct vs_event *event)
{
	const struct vs_ev_last_call *last = &event->as.last_call;
	struct vs_ev_mpi_arguments said = as_if_said(last);
	const struct vs_mpi_info *info = vs_mpi_info(last->function);
	struct vs_thread *thread;

	if (process->is_recorder || process->ending.said.process ||
	    process->ending.time > process->job->ended_from_outside)
		return;
	thread = vs_thread_of(process, last->thread);
	/* A loop of polls that is killed is still waiting for what it polled. */
	if (!vs_present_call(thread) &&
	    (info->kind == VS_KIND_LOCAL || !vs_mpi_thread(thread)->polling.at.process))
		open_unrecorded(process, thread, event);
	vs_keep_arguments(thread, &said);
}

struct vs_description vs_describe_arguments(struct vs_pool *pool, const struct vs_event *event)
{
	bool is_last = event->id == VS_EV_last_call;
	struct vs_ev_mpi_arguments said =
		is_last ? as_if_said(&event->as.last_call) : event->as.mpi_arguments;
	struct vs_arguments arguments = read_event(&said);
	const char *text = vs_text(pool, "%s(%s)", vs_mpi_info(said.function)->name,
				   vs_arguments_text(pool, &arguments) ?: "");

	if (!is_last)
		return (struct vs_description){ "arguments", text };
	return (struct vs_description){ "last call", vs_text(pool, "pid %u was in %s",
							     event->as.last_call.pid, text) };
}
