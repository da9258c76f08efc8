/* Which members make up one communicator, and the ranks and QPs that follow from that. */
#include "replay/layers/nccl/layer.h"
#include "replay/layers/verbs/qps.h"
#include "replay/model/processes.h"

#include <sys/param.h>

struct vs_nccl_member *vs_nccl_member(const struct vs_process *process, uint32_t id)
{
	return process ? vs_map_get(&vs_nccl(process)->members, VS_KEY(id)) : NULL;
}

struct vs_nccl_member *vs_nccl_peer(const struct vs_nccl_member *member, int rank)
{
	return member->comm ? vs_map_get(&member->comm->members, VS_KEY(rank)) : NULL;
}

bool vs_nccl_uses_qp(const struct vs_nccl_member *member, const struct vs_qp *qp)
{
	const struct vs_connection *here = vs_last_connection(qp);

	if (!member->proxy || qp->sender != member->proxy || !here || !here->peer)
		return false;
	VS_EACH_MEMBER(other, vs_nccl(here->peer->rtr.process))
		if (other != member && other->comm == member->comm)
			return true;
	return false;
}

/*
 * Without a launcher, ranks are only the order in which the processes started. Then a process takes
 * its rank in its first communicator, from whichever process had that number.
 */
static void number_process(const struct vs_nccl_member *member)
{
	struct vs_process *process = member->made.process, *other;

	if (process->launch_rank >= 0 || process->runtime.init.process || !process->is_rank ||
	    vs_nccl(process)->is_numbered || member->comm->size == 1)
		return;
	vs_nccl(process)->is_numbered = true;
	if (process->rank == member->rank)
		return;
	while ((other = vs_rank_numbered(process->job, member->rank))) {
		if (vs_nccl(other)->is_numbered || other->runtime.init.process)
			return;
		vs_set_rank(other, process->rank);
	}
	vs_set_rank(process, member->rank);
}

/* With NCCL_COMM_ID every communicator has the same key, so each rank's uses of it are counted. */
static void join(struct vs_nccl_member *member, const struct vs_ev_nccl_comm *event)
{
	struct vs_nccl_job *nccl = vs_nccl_job(member->made.process->job);
	uint64_t *uses = vs_map_ensure(&nccl->uses_of_key,
				       VS_KEY(event->key, event->size, event->rank), sizeof(*uses));
	struct vs_nccl_comm *comm = vs_map_ensure(
		&nccl->by_key, VS_KEY(event->key, event->size, (*uses)++), sizeof(*comm));

	if (!comm->number) {
		VS_PUSH(nccl->comms, comm);
		comm->number = nccl->comms.len;
		comm->size = event->size;
	}
	member->comm = comm;
	member->rank = event->rank;
	vs_map_put(&comm->members, VS_KEY(event->rank), member);
	number_process(member);
}

void vs_nccl_note_comm(struct vs_thread *thread, const struct vs_ev_nccl_comm *event,
		       const struct vs_mark *at)
{
	struct vs_nccl_member *parent = vs_nccl_member(at->process, event->parent);
	struct vs_nccl_member *member =
		vs_map_ensure(&vs_nccl(at->process)->members, VS_KEY(event->comm), sizeof(*member));

	if (!member->made.process) {
		*member = (struct vs_nccl_member){ .rank = -1,
						   .made = *at,
						   .made_by = event->function,
						   .parent = parent,
						   .split = event->split,
						   .thread = thread };
		if (parent)
			parent->splits = MAX(parent->splits, event->split);
	}
	if (!member->comm && event->rank >= 0 && event->rank < event->size &&
	    event->size <= VS_MAX_RANKS)
		join(member, event);
	member->profiler = event->profiler;
	/* NCCL starts the profiler once the members have met. */
	member->is_ready |= event->profiler;
	if (!member->comm)
		return;
	member->comm->is_unsure |= event->in_graph;
	if (!member->comm->name && event->name && *event->name)
		member->comm->name = vs_strdup(event->name);
}

static void free_flow(void *flow)
{
	vs_map_clear(&((struct vs_nccl_sequence *)flow)->ops, free);
	free(flow);
}

void vs_nccl_member_free(void *value)
{
	struct vs_nccl_member *member = value;

	vs_map_clear(&member->collectives.ops, free);
	vs_map_clear(&member->flows, free_flow);
	vs_map_clear(&member->steps, NULL);
	free(member);
}

void vs_nccl_comm_free(struct vs_nccl_comm *comm)
{
	vs_map_clear(&comm->members, NULL);
	vs_map_clear(&comm->collectives, free);
	vs_map_clear(&comm->steps_by_number, free);
	vs_map_clear(&comm->laggards, free);
	free(comm->disputed.at);
	free(comm->name);
	free(comm);
}
