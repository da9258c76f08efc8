/* Chooses the ranks that get a lane, and the queues that are drawn. */
#include "inspect/report/report.h"

#include <sys/param.h>

/* A larger job has lanes for the ranks that stand out, and for a few of each group. */
#define MAX_LANES 512
#define MAX_CITED_LANES 128
#define FURTHER_CITED_LANES 8
#define QUEUES_WITH_LANES 4
#define MAX_QUEUES 12

enum { WANTED = -2 };

void vs_start_plan(struct vs_plan *plan, const struct vs_figures *figures, int64_t end)
{
	size_t processes = figures->tally->job->processes.len;

	*plan = (struct vs_plan){ .end = end, .lane_of = vs_alloc(processes, sizeof(int)) };
	for (size_t i = 0; i < processes; i++)
		plan->lane_of[i] = VS_NO_LANE;
}

void vs_want_lane(struct vs_plan *plan, const struct vs_process *process)
{
	if (!process || plan->lane_of[process->number] == WANTED)
		return;
	plan->lane_of[process->number] = WANTED;
	plan->wanted++;
}

int vs_lane_of(const struct vs_plan *plan, const struct vs_process *process)
{
	return process ? MAX(plan->lane_of[process->number], VS_NO_LANE) : VS_NO_LANE;
}

static void want_notable(struct vs_plan *plan, const struct vs_figures *figures,
			 const struct vs_verdict *verdict)
{
	const struct vs_table *queues = &figures->tables[VS_TABLE_QUEUES];
	size_t most = plan->wanted + MAX_CITED_LANES;

	VS_EACH(finding, verdict->findings) {
		VS_EACH(item, (*finding)->evidence)
			if (plan->wanted < most)
				vs_want_lane(plan, item->at.process);
		for (size_t i = 0; i < MIN((*finding)->omitted.len, FURTHER_CITED_LANES); i++)
			if (plan->wanted < most)
				vs_want_lane(plan, (*finding)->omitted.at[i].at.process);
	}
	if (figures->straggler)
		vs_want_lane(plan, figures->straggler->process);
	for (size_t i = 0; i < MIN(queues->items.len, QUEUES_WITH_LANES); i++)
		vs_want_lane(plan, ((const struct vs_queue_tally *)queues->items.at[i])->process);
}

void vs_plan_lanes(struct vs_plan *plan, const struct vs_figures *figures,
		   const struct vs_verdict *verdict)
{
	want_notable(plan, figures, verdict);
	VS_EACH(party, figures->parties) {
		int *lane = &plan->lane_of[party->process->number];

		if (figures->parties.len > MAX_LANES && *lane != WANTED)
			continue;
		*lane = (int)plan->lanes.len;
		VS_PUSH(plan->lanes, (struct vs_lane){ .process = party->process });
	}
}

void vs_plan_cited(struct vs_plan *plan, const struct vs_mark *at, enum vs_citation citation)
{
	int lane = vs_lane_of(plan, at->process);
	enum vs_citation *known;

	if (lane == VS_NO_LANE)
		return;
	known = vs_map_ensure(&plan->cited, VS_KEY(lane, at->time), sizeof(*known));
	*known = MAX(*known, citation);
	plan->main_pieces += citation == VS_MAIN_EVIDENCE;
	plan->lanes.at[lane].is_involved |= citation == VS_MAIN_EVIDENCE;
	plan->lanes.at[lane].is_cited = true;
}

enum vs_citation vs_citation_at(const struct vs_plan *plan, int lane, int64_t time)
{
	const enum vs_citation *citation =
		plan->lanes.at[lane].is_cited ? vs_map_get(&plan->cited, VS_KEY(lane, time)) : NULL;

	return citation ? *citation : VS_NOT_CITED;
}

void vs_watch_queue(struct vs_plan *plan, const struct vs_queue_tally *queue)
{
	struct vs_watched_queue watched = { queue, vs_lane_of(plan, queue->process), "" };
	struct vs_pool pool = { 0 };

	if (plan->queues.len == MAX_QUEUES || watched.lane == VS_NO_LANE ||
	    queue->kind == VS_COMPLETION_QUEUE)
		return;
	VS_EACH(other, plan->queues)
		if (other->queue == queue)
			return;
	snprintf(watched.name, sizeof(watched.name), "%s, %s queue%s", queue->process->name,
		 vs_queue_kind_name(queue->kind),
		 queue->kind == VS_SHARED_QUEUE ? "" : vs_text(&pool, " of QP 0x%x", queue->qpn));
	VS_PUSH(plan->queues, watched);
	vs_pool_clear(&pool);
}

void vs_plan_clear(struct vs_plan *plan)
{
	vs_map_clear(&plan->cited, free);
	free(plan->lane_of);
	free(plan->lanes.at);
	free(plan->queues.at);
}
