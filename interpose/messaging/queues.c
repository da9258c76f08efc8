#include "interpose/messaging/queues.h"

#include "interpose/messaging/operations.h"
#include "interpose/mpi/call.h"
#include "interpose/sites.h"

static struct vs_poll_queue *_Atomic queues;

bool vs_is_made_for_mpi(const void *caller)
{
	return (vs_thread_call() && vs_thread_call()->hook) || vs_caller_is_mpi(caller);
}

void vs_open_queue(struct vs_poll_queue *queue, enum vs_messaging library, uint32_t id,
		   bool is_library)
{
	queue->library = library;
	queue->is_library = is_library;
	vs_end_polls(queue);
	queue->id = id;
	if (queue->is_listed)
		return;
	queue->is_listed = true;
	queue->next = queues;
	while (!atomic_compare_exchange_weak(&queues, &queue->next, queue))
		;
}

/* Not through vs_emit(): an empty poll is no reason to record the MPI test that it ran under. */
static void report_run(struct vs_poll_queue *queue)
{
	struct vs_ev_ucp_polling report = { .function = queue->function,
					    .queue = queue->id,
					    .empty_polls = vs_poll_run_report(&queue->run),
					    .since_ns = VS_PEEK(queue->run.since_ns),
					    .probes = queue->probes,
					    .tag = queue->tag,
					    .mask = queue->mask,
					    .site = queue->site ?: vs_site(queue->caller) };

	vs_emit_as(queue->poller, 0, vs_event_of(queue->library, VS_EV_ucp_polling), &report.head);
	/* What is still probed for will be again by the next report. */
	VS_POKE(queue->probes, 0);
}

void vs_extend_polls(struct vs_poll_queue *queue, unsigned function, const void *caller)
{
	if (!VS_PEEK(queue->id) || !vs_enter())
		return;
	if (!VS_PEEK(queue->run.polls)) {
		VS_POKE(queue->site, 0);
		VS_POKE(queue->probes, 0);
	}
	VS_POKE(queue->poller, vs_self.tid);
	VS_POKE(queue->caller, caller);
	VS_POKE(queue->function, (uint8_t)function);
	if (vs_poll_run_extend(&queue->run, !vs_thread_serves_mpi())) {
		queue->site = vs_stack(caller);
		report_run(queue);
	}
	vs_leave();
}

void vs_count_empty_probe(struct vs_poll_queue *queue, unsigned function, uint64_t tag,
			  uint64_t mask, const void *caller)
{
	uint8_t probes;

	if (queue->is_library)
		return;
	vs_count_empty_poll(queue, function, caller);
	probes = VS_PEEK(queue->probes);
	if (probes && VS_PEEK(queue->tag) == tag && VS_PEEK(queue->mask) == mask)
		return;
	VS_POKE(queue->tag, tag);
	VS_POKE(queue->mask, mask);
	VS_POKE(queue->probes, probes ? 2 : 1);
}

void vs_record_wait(struct vs_poll_queue *queue, unsigned function, enum vs_wait_step step,
		    const void *caller)
{
	static VS_THREAD_LOCAL bool is_counted;
	struct vs_ev_ucp_wait event = { .function = (uint8_t)function,
					.queue = queue->id,
					.step = step };
	bool counts = step == VS_WAIT_BLOCKS && !vs_thread_serves_mpi();

	if (queue->is_library || !vs_enter())
		return;
	event.site = step == VS_WAIT_RETURNS ? 0 : vs_short_stack(caller);
	vs_emit(vs_event_of(queue->library, VS_EV_ucp_wait), &event.head);
	vs_note_waiting(counts - is_counted);
	is_counted = counts;
	vs_leave_messaging();
}

void vs_messaging_capture(void)
{
	for (struct vs_poll_queue *queue = queues; queue; queue = queue->next)
		if (queue->id && vs_poll_run_is_live(&queue->run))
			report_run(queue);
	vs_restate_operations();
}
