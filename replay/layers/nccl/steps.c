/* Steps: what NCCL's proxy thread and its kernels are at work on. */
#include "replay/layers/nccl/layer.h"
#include "replay/model/processes.h"

/* A step that begins after so many more operations is known only by its function. */
#define RECENT 256

void vs_nccl_remember(const struct vs_nccl_op *op)
{
	struct vs_nccl_process *nccl = vs_nccl(op->at.process);

	nccl->recent = nccl->recent ?: vs_alloc(RECENT, sizeof(*nccl->recent));
	nccl->recent[op->id % RECENT] = *op;
}

static struct vs_nccl_op op_of(const struct vs_process *owner, const struct vs_ev_nccl_step *step)
{
	const struct vs_nccl_op *recent = owner ? vs_nccl(owner)->recent : NULL;

	if (recent && step->op && recent[step->op % RECENT].id == step->op)
		return recent[step->op % RECENT];
	return (struct vs_nccl_op){ .member = vs_nccl_member(owner, step->comm),
				    .function = step->function,
				    .peer = step->peer };
}

static void count(const struct vs_nccl_op *op, int change)
{
	struct vs_map *counts = &op->member->comm->steps_by_number;
	struct vs_nccl_tally *busy;

	if (!op->number || vs_nccl_is_message(op))
		return;
	busy = vs_map_ensure(counts, VS_KEY(op->number), sizeof(*busy));
	busy->number = op->number;
	busy->count += (size_t)change;
	if (!busy->count)
		free(vs_map_take(counts, VS_KEY(op->number)));
}

static void begin(const struct vs_ev_nccl_step *event, const struct vs_mark *at, uint32_t tid)
{
	struct vs_process *process = at->process;
	struct vs_nccl_step step = {
		*at,
		op_of(event->owner ? vs_process_by_pid(process, event->owner) : process, event),
		event->step,
		event->type,
		event->channel,
		event->peer
	};
	struct vs_nccl_member *member = step.op.member;
	struct vs_nccl_step *kept;

	if (!member || !member->comm || vs_map_get(&vs_nccl(process)->steps, VS_KEY(step.id)))
		return;
	kept = vs_copy(&step, 1, sizeof(step));
	vs_map_put(&vs_nccl(process)->steps, VS_KEY(step.id), kept);
	vs_map_put(&member->steps, VS_KEY((uintptr_t)kept), kept);
	count(&step.op, 1);
	if (step.type != VS_NCCL_STEP_KERNEL && member->made.process == process)
		member->proxy = vs_thread_of(process, tid);
	vs_nccl(process)->steps_seen++;
	vs_nccl_job(process->job)->joined = step;
}

void vs_nccl_begin_step(const struct vs_event *event, const struct vs_mark *at)
{
	const struct vs_ev_nccl_open_step *open = &event->as.nccl_open_step;
	struct vs_mark first = *at;

	if (event->id == VS_EV_nccl_step) {
		begin(&event->as.nccl_step, at, event->as.head.tid);
		return;
	}
	first.time = vs_nccl_first_time(event, open->first_ns);
	if (vs_has_gaps(at->process))
		begin(&(struct vs_ev_nccl_step){ open->head, open->step, open->type, open->owner,
						 open->comm, open->op, open->function, open->peer,
						 open->channel },
		      &first, open->thread);
}

void vs_nccl_end_step(struct vs_process *process, uint32_t id)
{
	struct vs_nccl_step *step = vs_map_take(&vs_nccl(process)->steps, VS_KEY(id));

	if (!step)
		return;
	vs_map_take(&step->op.member->steps, VS_KEY((uintptr_t)step));
	count(&step->op, -1);
	vs_nccl_job(process->job)->joined = *step;
	free(step);
}
