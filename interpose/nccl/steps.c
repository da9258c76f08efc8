/* The steps that are under way, and the restating of what is open. A step takes no lock. */
#include "base/clock.h"
#include "interpose/nccl/comms.h"
#include "interpose/nccl/nccl.h"
#include "interpose/status.h"

/* A step whose slot is still taken is recorded, and never restated. */
#define SLOTS 4096
#define FILLING UINT32_MAX
#define EVENTS_PER_RESTATEMENT 16384

static struct slot {
	_Atomic uint32_t number; /* 0 while it is free */
	struct vs_ev_nccl_open_step step;
} slots[SLOTS];

static atomic_bool has_steps;
static VS_THREAD_LOCAL unsigned open_steps;

static void keep(const struct vs_ev_nccl_step *step)
{
	struct slot *slot = &slots[step->step % SLOTS];

	if (!atomic_compare_exchange_strong(&slot->number, &(uint32_t){ 0 }, FILLING))
		return;
	/* Whoever sees any of the new step must also see that the number has changed. */
	atomic_thread_fence(memory_order_release);
	slot->step = (struct vs_ev_nccl_open_step){ .step = step->step,
						    .type = step->type,
						    .owner = step->owner,
						    .comm = step->comm,
						    .op = step->op,
						    .function = step->function,
						    .peer = step->peer,
						    .channel = step->channel,
						    .thread = vs_self.tid,
						    .first_ns = vs_now() };
	slot->number = step->step;
	has_steps = true;
}

/* A GPU may be at work on what comes before the step, and the recorder cannot see that. */
uint32_t vs_nccl_begin_step(struct vs_ev_nccl_step *step)
{
	static atomic_uint last;

	do
		step->step = ++last;
	while (!step->step || step->step == FILLING);
	vs_emit(VS_EV_nccl_step, &step->head);
	keep(step);
	if (!open_steps++)
		vs_note_waiting(VS_WAITS_FOR_OUTSIDER);
	vs_nccl_count_event();
	return step->step;
}

void vs_nccl_end_step(uint32_t number)
{
	atomic_compare_exchange_strong(&slots[number % SLOTS].number, &(uint32_t){ number }, 0);
	VS_EMIT(nccl_step_done, .step = number);
	if (open_steps && !--open_steps)
		vs_note_waiting(-VS_WAITS_FOR_OUTSIDER);
	vs_note_progress();
}

static void restate_step(const struct slot *slot)
{
	uint32_t number = slot->number;
	struct vs_ev_nccl_open_step step;

	if (!number || number == FILLING)
		return;
	step = slot->step;
	atomic_thread_fence(memory_order_acquire);
	if (slot->number != number)
		return;
	vs_emit_as(vs_self.tid, 0, VS_EV_nccl_open_step, &step.head);
	/* Its end may have been written just before that. */
	if (slot->number != number)
		vs_emit_as(vs_self.tid, 0, VS_EVENT(nccl_step_done, .step = number));
}

void vs_nccl_restate(void)
{
	vs_nccl_restate_operations();
	for (size_t i = 0; has_steps && i < SLOTS; i++)
		restate_step(&slots[i]);
}

void vs_nccl_count_event(void)
{
	static atomic_uint events;

	if (!(++events % EVENTS_PER_RESTATEMENT))
		vs_nccl_restate();
}
