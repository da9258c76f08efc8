/* Shares out the page's room for single events among the ranks. */
#include "inspect/report/report.h"

#include <string.h>
#include <sys/param.h>

#define EVENTS_KEPT 80000
#define LEAST_KEPT 4
#define MAX_FOCI 48
#define MAX_QUEUES 12

bool vs_is_shown(const struct vs_event *event)
{
	switch (event->id) {
	case VS_EV_stack:
	case VS_EV_module:
	case VS_EV_restated:
	case VS_EV_gid:
	case VS_EV_mpi_polling:
	case VS_EV_mpi_lock_held:
	case VS_EV_cq_polling:
	case VS_EV_ucp_polling:
	case VS_EV_fi_polling:
	case VS_EV_uct_address:
	case VS_EV_nccl_recent_op:
	case VS_EV_nccl_open_step:
	case VS_EV_mlx5_queue:
		return false;
	/* A capture asks for these, and its answers would crowd out a rank's last events. */
	case VS_EV_port:
		return event->as.port.state != IBV_PORT_ACTIVE;
	case VS_EV_qp_state:
		return event->as.qp_state.state == IBV_QPS_ERR;
	case VS_EV_mlx5_state:
		return event->as.mlx5_state.state == IBV_QPS_ERR;
	default:
		return !event->first_seq;
	}
}

void vs_plan_event(struct vs_plan *plan, const struct vs_event *event)
{
	if (!vs_is_shown(event))
		return;
	while (plan->counted.len <= event->source)
		VS_PUSH(plan->counted, 0);
	plan->counted.at[event->source]++;
	plan->end = MAX(plan->end, event->time);
}

/* Not its number: a job that still runs may have more processes by the second reading. */
static struct vs_key identity_of(const struct vs_process *process)
{
	return VS_KEY(vs_digest(process->host, strlen(process->host)), process->pid,
		      process->pid ? process->started : (uint64_t)process->rank,
		      vs_digest(process->program, strlen(process->program)));
}

int vs_lane_of(const struct vs_plan *plan, const struct vs_process *process)
{
	const struct vs_lane *lane = process && !process->is_recorder
					     ? vs_map_get(&plan->by_identity, identity_of(process))
					     : NULL;

	return lane ? (int)(lane - plan->lanes.at) : VS_NO_LANE;
}

/* Returns the number of lanes that they involve. */
static size_t add_foci(struct vs_plan *plan, const struct vs_verdict *verdict)
{
	size_t involved = 0;

	VS_EACH(finding, verdict->findings) {
		VS_EACH(item, (*finding)->evidence) {
			int lane = vs_lane_of(plan, item->at.process);

			if (lane == VS_NO_LANE || plan->foci.len == MAX_FOCI)
				continue;
			VS_PUSH(plan->foci, (struct vs_focus){ lane, item->at.seq, item->at.time });
			involved += !plan->lanes.at[lane].is_involved;
			plan->lanes.at[lane].is_involved = true;
		}
	}
	return involved;
}

static uint64_t share(uint64_t events, size_t among)
{
	return MAX(events / MAX(among, 1), LEAST_KEPT);
}

/* A quarter goes around the evidence, a quarter to the ends of its ranks, and half to all ends. */
void vs_plan_lanes(struct vs_plan *plan, const struct vs_figures *figures,
		   const struct vs_verdict *verdict)
{
	uint64_t total = 0;
	size_t involved;

	plan->end = MAX(MAX(plan->end, figures->tally->job->now), 1);
	VS_EACH(party, figures->parties) {
		size_t number = party->process->number;
		uint64_t events = number < plan->counted.len ? plan->counted.at[number] : 0;

		VS_PUSH(plan->lanes, (struct vs_lane){ .events = events });
		total += events;
	}
	for (size_t i = 0; i < plan->lanes.len; i++)
		vs_map_put(&plan->by_identity, identity_of(figures->parties.at[i].process),
			   &plan->lanes.at[i]);
	involved = add_foci(plan, verdict);
	plan->reach = share(EVENTS_KEPT / 4, 2 * plan->foci.len * involved);
	VS_EACH(lane, plan->lanes) {
		lane->tail = share(involved ? EVENTS_KEPT / 2 : EVENTS_KEPT, plan->lanes.len);
		if (lane->is_involved)
			lane->tail += share(EVENTS_KEPT / 4, involved);
		if (total <= EVENTS_KEPT)
			lane->tail = lane->events;
	}
}

void vs_watch_queue(struct vs_plan *plan, const struct vs_queue_tally *queue)
{
	struct vs_watched_queue watched = { vs_lane_of(plan, queue->process),
					    queue->kind,
					    queue->object,
					    queue->capacity,
					    queue->refused,
					    "" };
	struct vs_pool pool = { 0 };

	if (plan->queues.len == MAX_QUEUES || watched.lane == VS_NO_LANE ||
	    queue->kind == VS_COMPLETION_QUEUE)
		return;
	VS_EACH(other, plan->queues)
		if (other->lane == watched.lane && other->kind == watched.kind &&
		    other->object == watched.object)
			return;
	snprintf(watched.name, sizeof(watched.name), "%s, %s queue%s", queue->process->name,
		 vs_queue_kind_name(queue->kind),
		 queue->kind == VS_SHARED_QUEUE ? "" : vs_text(&pool, " of QP 0x%x", queue->qpn));
	VS_PUSH(plan->queues, watched);
	vs_pool_clear(&pool);
}

void vs_plan_cited(struct vs_plan *plan, const struct vs_mark *at)
{
	int lane = vs_lane_of(plan, at->process);

	if (lane == VS_NO_LANE)
		return;
	plan->lanes.at[lane].is_cited = true;
	vs_map_put(&plan->cited, VS_KEY(lane, at->time), plan);
}

bool vs_is_cited(const struct vs_plan *plan, int lane, int64_t time)
{
	return plan->lanes.at[lane].is_cited && vs_map_get(&plan->cited, VS_KEY(lane, time));
}

void vs_plan_clear(struct vs_plan *plan)
{
	vs_map_clear(&plan->cited, NULL);
	vs_map_clear(&plan->by_identity, NULL);
	free(plan->counted.at);
	free(plan->lanes.at);
	free(plan->foci.at);
	free(plan->queues.at);
}
