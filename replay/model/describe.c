#include "replay/model/describe.h"

#include "replay/model/layer.h"
#include "replay/model/names.h"
#include "tracepoints/schema.h"

#include <sys/wait.h>

static const struct vs_wording wordings[VS_EVENT_IDS] = {
	[VS_EV_record_start] = { "recording begins", "{command}|on {host}" },
	[VS_EV_process_seen] = { "process seen", "pid {pid}|{spawned?}spawned" },
	[VS_EV_capture] = { "capture", "for a {trigger!}" },
	[VS_EV_port_counter] = { "port counter",
				 "{name} of {device} port {port} rose by {rise} to {value}" },
	[VS_EV_job_ending] = { "job is ended", "for a {trigger!}|signal {signal}" },
	[VS_EV_host_heard] = { "heartbeat", "of {host}" },
	[VS_EV_record_end] = { "recording ends", "status {status!}" },
	[VS_EV_process_start] = { "process starts", "{program}|pid {pid}|on {host}|child of pid "
						    "{parent}|{forked?}forked|{spawned?}spawned|"
						    "job {job}" },
	[VS_EV_attached] = { "attach begins", "for {ranks:rank}" },
	[VS_EV_sampled_call] = { "sampled call", "thread {thread} of pid {pid} in {name}|on "
						 "{world}|{moves?}not throughout" },
	[VS_EV_ptrace_refused] = { "ptrace refused", "for pid {pid}|{reason!}" },
	[VS_EV_kernel_qp] = { "QP state", "QP {qpn} of pid {pid} is in {state!}|{device} port "
					  "{port} is in {port_state!}" },
	[VS_EV_uncaught_exception] = { "exception", "{type}, not caught" },
	[VS_EV_module] = { "module", "{path} at {start}|build id {build_id}" },
	[VS_EV_setup_lost] = { "set-up lost", "{bytes:byte} of events" },
};

struct vs_description vs_word(struct vs_pool *pool, const struct vs_event *event,
			      struct vs_wording wording)
{
	return (struct vs_description){ wording.call,
					wording.call ? vs_phrase(pool, event, wording.pattern)
						     : NULL };
}

static const char *thread_text(struct vs_pool *pool, const struct vs_ev_thread_state *thread)
{
	const char *state = thread->state == 'R'   ? "runs"
			    : thread->state == 'S' ? "sleeps"
			    : thread->state == 'D' ? "waits in the kernel"
			    : thread->state == 'Z' ? "has ended"
			    : thread->state == 'T' || thread->state == 't'
				    ? "is stopped"
				    : "is in an unknown state";

	return vs_text(pool, "%u of pid %u %s%s", thread->thread, thread->pid, state,
		       thread->on_futex ? " on a futex" : "");
}

static const char *process_end(struct vs_pool *pool, const struct vs_ev_process_end *end)
{
	const char *how = "ended";

	if (end->status >= 0 && WIFSIGNALED(end->status))
		how = vs_text(pool, "ended by %s", vs_signal_name(pool, WTERMSIG(end->status)));
	else if (end->status >= 0)
		how = vs_text(pool, "exited with status %d", WEXITSTATUS(end->status));
	return vs_text(pool, "pid %u %s", end->pid, how);
}

const char *vs_sender_text(struct vs_pool *pool, const struct vs_job *job)
{
	const struct vs_mark *send = &job->joined.send;

	if (!send->process)
		return NULL;
	return vs_text(pool, "sent by %s at %.6f s", send->process->name, (double)send->time / 1e9);
}

static struct vs_description describe_life(struct vs_pool *pool, const struct vs_job *job,
					   const struct vs_event *event)
{
	const union vs_payload *as = &event->as;

	if (event->id == VS_EV_process_end)
		return (struct vs_description){ "process_end",
						process_end(pool, &as->process_end) };
	if (event->id == VS_EV_thread_state)
		return (struct vs_description){ "thread", thread_text(pool, &as->thread_state) };
	if (event->id == VS_EV_process_exit)
		return (struct vs_description){
			vs_ending_name(as->process_exit.how),
			vs_join(pool, vs_text(pool, "code %d", as->process_exit.code), ", ",
				job->joined.at.process->ending.error)
		};
	if (event->id == VS_EVENT_IDS)
		return (struct vs_description){ "unknown", "an event of a later release" };
	return vs_word(pool, event, wordings[event->id]);
}

struct vs_description vs_describe(struct vs_pool *pool, const struct vs_job *job,
				  const struct vs_event *event)
{
	const struct vs_layer *layer = job->events_of[event->id].layer;
	struct vs_description description =
		(layer ? layer->describe : describe_life)(pool, job, event);

	if (!description.call)
		description =
			(struct vs_description){ vs_event_name(event->id),
						 vs_phrase(pool, event, "{frames?}|{python?}|*") };
	description.text = description.text ?: "";
	return description;
}
