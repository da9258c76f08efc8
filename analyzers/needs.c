/* From what a rank waits in to the ranks that it waits on. */
#include "analyzers/scene.h"

static void add_supplier(const struct vs_scene *scene, struct vs_need *need,
			 const struct vs_process *process)
{
	if (vs_actor_of(scene, process))
		vs_processes_add(&need->from, process);
	else
		need->loose = true;
}

static void need_collective(const struct vs_scene *scene, struct vs_need *need)
{
	const struct vs_op *op = need->op;
	const struct vs_collective *collective = op->collective;
	bool all_there = collective->arrived + collective->unseen >= op->comm->size;

	/* Which members are neighbours is not recorded. */
	need->loose = all_there || vs_mpi_info(op->at.function)->variety == VS_IS_NEIGHBOR;
	for (int member = 0; member < op->comm->size; member++)
		if (member != op->self && (all_there ? !collective->parts[member].left
						     : !vs_has_entered(collective, member)))
			add_supplier(scene, need, vs_member(op->comm, member));
}

static void need_message(const struct vs_scene *scene, struct vs_need *need)
{
	const struct vs_op *op = need->op;
	const struct vs_process *process = op->at.process;

	if (op->partner.process) {
		need->loose = true;
		add_supplier(scene, need, op->partner.process);
		return;
	}
	need->loose = op->cancelling ||
		      (op->kind == VS_PROBE ? vs_message_awaits(op) : !op->queue) ||
		      (op->kind == VS_SEND && op->mode == VS_SEND_BUFFERED);
	need->any = op->peer == VS_ANY;
	if (!need->any) {
		add_supplier(scene, need, vs_member(op->comm, op->peer));
		return;
	}
	for (int member = 0; member < op->comm->size; member++)
		if (vs_is_peer(op->comm, op->self, member) &&
		    (vs_member(op->comm, member) != process || op->comm->size == 1))
			add_supplier(scene, need, vs_member(op->comm, member));
}

/* Most libraries hold a rank in these two calls until all have made them. */
static void need_everyone(const struct vs_scene *scene, struct vs_need *need, bool finalizing)
{
	const struct vs_process *process = need->wait->at.process;

	need->loose = true;
	VS_EACH(actor, scene->actors) {
		const struct vs_mpi_process *mpi = actor->process->mpi;

		if (finalizing ? mpi->world == process->mpi->world && !actor->done
			       : !mpi->init.process)
			vs_processes_add(&need->from, actor->process);
	}
}

static void add_needs(const struct vs_scene *scene, struct vs_actor *actor,
		      const struct vs_wait *wait)
{
	enum vs_mpi_kind kind = vs_mpi_info(wait->at.function)->kind;

	if (kind == VS_KIND_INIT || kind == VS_KIND_FINALIZE) {
		struct vs_need need = { .wait = wait };

		need_everyone(scene, &need, kind == VS_KIND_FINALIZE);
		VS_PUSH(actor->needs, need);
	}
	VS_EACH(op, wait->call->ops) {
		struct vs_need need = { .wait = wait, .op = *op };

		if ((*op)->done)
			continue;
		if (!(*op)->comm || (*op)->invalid || (*op)->peer == VS_PROC_NULL)
			need.loose = true;
		else if ((*op)->kind != VS_COLLECTIVE)
			need_message(scene, &need);
		else if ((*op)->collective)
			need_collective(scene, &need);
		need.loose |= !need.from.all.len ||
			      !(wait->polls || vs_mpi_blocks(vs_mpi_info(wait->at.function)));
		VS_PUSH(actor->needs, need);
	}
}

void vs_list_needs(const struct vs_scene *scene, struct vs_actor *actor)
{
	VS_EACH(wait, actor->waits.all)
		if (wait->call)
			add_needs(scene, actor, wait);
}
