/* What the page has from the first reading: the verdict, the lanes and the figures. */
#include "inspect/output.h"
#include "inspect/report/report.h"
#include "inspect/verdict/verdict.h"
#include "replay/symbols/sites.h"

#include <sys/param.h>

#define MAX_FINDINGS 20
#define MAX_TABLE_ROWS 64
#define MAX_WAITS 4
#define QUEUES_A_LANE 3

static void add_places(const struct vs_plan *plan, struct vs_node *finding, json_t *object)
{
	json_t *evidence = json_object_get(object, "evidence");

	json_object_set_new(
		object, "blamed",
		vs_json_text(finding->ranks.all.len
				     ? vs_ranks_name(&finding->graph->pool, &finding->ranks)
				     : NULL));
	json_object_set_new(object, "evidence_omitted",
			    json_integer((json_int_t)finding->evidence_omitted));
	json_object_del(object, "where");
	for (size_t i = 0; i < finding->evidence.len; i++) {
		const struct vs_process *process = finding->evidence.at[i].at.process;

		json_object_update_new(json_array_get(evidence, i),
				       json_pack("{s:i, s:s, s:o}", "lane",
						 vs_lane_of(plan, process), "who", process->name,
						 "host", vs_json_text(process->host)));
	}
}

static json_t *verdict_json(const struct vs_plan *plan, struct vs_verdict *verdict)
{
	size_t all = verdict->findings.len;
	json_t *object;

	verdict->findings.len = MIN(all, MAX_FINDINGS);
	object = vs_verdict_json(verdict);
	for (size_t i = 0; i < verdict->findings.len; i++)
		add_places(plan, verdict->findings.at[i],
			   json_array_get(json_object_get(object, "findings"), i));
	json_object_set_new(object, "findings_omitted",
			    json_integer((json_int_t)(all - verdict->findings.len)));
	verdict->findings.len = all;
	return object;
}

static json_t *waits_json(struct vs_pool *pool, const struct vs_rank *rank)
{
	json_t *waits = json_array();

	for (size_t i = 0; rank && i < MIN(rank->waits.all.len, MAX_WAITS); i++) {
		const struct vs_wait *wait = &rank->waits.all.at[i];

		json_array_append_new(waits,
				      json_pack("{s:I, s:o, s:o, s:o}", "time", wait->at.time,
						"name", vs_json_text(vs_wait_name(pool, wait)),
						"text", vs_json_text(vs_wait_text(pool, wait)),
						"site", vs_json_text(vs_site_of(&wait->at).line)));
	}
	return waits;
}

static json_t *lanes_json(const struct vs_plan *plan, const struct vs_figures *figures)
{
	json_t *lanes = json_array();

	for (size_t i = 0; i < plan->lanes.len; i++) {
		const struct vs_process *process = figures->parties.at[i].process;
		const struct vs_rank *rank = vs_rank_of(process);
		struct vs_pool pool = { 0 };

		json_array_append_new(lanes, json_pack("{s:s, s:o, s:o, s:b, s:I, s:o}", "name",
						       process->name, "rank", vs_json_rank(process),
						       "host", vs_json_text(process->host),
						       "involved", plan->lanes.at[i].is_involved,
						       "until", rank ? rank->until : plan->end,
						       "waits", waits_json(&pool, rank)));
		vs_pool_clear(&pool);
	}
	return lanes;
}

static json_t *table_json(struct vs_figures *figures, const struct vs_table *table)
{
	static const char *const units[] = { "text", "number", "bytes", "time", "qpn" };
	json_t *columns = json_array(), *rows = json_array();

	for (const struct vs_column *column = table->form->columns; column->key; column++)
		json_array_append_new(columns, json_pack("{s:s, s:s}", "title", column->title,
							 "unit", units[column->unit]));
	for (size_t i = 0; i < MIN(table->items.len, MAX_TABLE_ROWS); i++)
		json_array_append_new(rows, vs_table_row(figures, table, i));
	return json_pack("{s:s, s:s, s:o, s:o, s:I}", "key", table->form->key, "title",
			 table->form->title, "columns", columns, "rows", rows, "count",
			 (json_int_t)table->items.len);
}

static json_t *figures_json(struct vs_figures *figures)
{
	json_t *tables = json_array(), *notes = json_array();

	for (size_t i = 0; i < VS_TABLES; i++)
		if (figures->tables[i].items.len)
			json_array_append_new(tables, table_json(figures, &figures->tables[i]));
	VS_EACH(note, figures->notes)
		json_array_append_new(notes, vs_json_text(*note));
	return json_pack("{s:o, s:o, s:o}", "waiting", vs_json_text(figures->waiting), "notes",
			 notes, "tables", tables);
}

static size_t count_watched(const struct vs_plan *plan, int lane)
{
	size_t count = 0;

	VS_EACH(queue, plan->queues)
		count += queue->lane == lane;
	return count;
}

static void watch_fullest(struct vs_plan *plan, const struct vs_table *queues, bool only_involved)
{
	VS_EACH(item, queues->items) {
		const struct vs_queue_tally *queue = *item;
		int lane = vs_lane_of(plan, queue->process);

		if (lane != VS_NO_LANE && (!only_involved || plan->lanes.at[lane].is_involved) &&
		    count_watched(plan, lane) < QUEUES_A_LANE)
			vs_watch_queue(plan, queue);
	}
}

json_t *vs_findings_json(struct vs_plan *plan, struct vs_figures *figures,
			 struct vs_verdict *verdict)
{
	json_t *connections;

	vs_plan_lanes(plan, figures, verdict);
	connections = vs_connections_json(plan, figures, verdict);
	watch_fullest(plan, &figures->tables[VS_TABLE_QUEUES], true);
	watch_fullest(plan, &figures->tables[VS_TABLE_QUEUES], false);
	return json_pack(
		"{s:s, s:o, s:I, s:o, s:o, s:o, s:o, s:o, s:o}", "version", VS_VERSION, "program",
		vs_json_text(figures->parties.len ? figures->parties.at[0].process->program : NULL),
		"end", plan->end, "verdict", verdict_json(plan, verdict), "lanes",
		lanes_json(plan, figures), "groups", vs_graph_json(plan, figures->state, verdict),
		"connections", connections, "matrix", vs_matrix_json(plan, figures), "figures",
		figures_json(figures));
}
