/* What the page has besides its timeline: the verdict, the lanes and the figures. */
#include "inspect/output.h"
#include "inspect/report/report.h"
#include "inspect/stacks/tree.h"
#include "inspect/stats/groups.h"
#include "inspect/verdict/verdict.h"
#include "replay/symbols/sites.h"

#include <sys/param.h>

#define MAX_FINDINGS 20
/* Past this many pieces of further evidence, a finding has only the first of each other lane. */
#define MAX_MORE_EVIDENCE 1000
/* The same past this many bytes of it, in all findings. */
#define MORE_EVIDENCE_BYTES (1 << 20)
#define MAX_NOTES 40
#define MAX_BRANCHES 40
#define MAX_FRAMES 4000
#define MAX_TABLE_ROWS 64
#define MAX_WAITS 4
#define QUEUES_A_LANE 3

static json_t *piece_json(struct vs_plan *plan, struct vs_pool *pool,
			  const struct vs_evidence *item, enum vs_citation citation)
{
	const struct vs_process *process = item->at.process;
	struct vs_site site = vs_site_of(&item->at);

	vs_plan_cited(plan, &item->at, citation);
	return json_pack("{s:i, s:s, s:o, s:I, s:o, s:o, s:o, s:o}", "lane",
			 vs_lane_of(plan, process), "who", process->name, "host",
			 vs_json_text(process->host), "time_ns", item->at.time, "event",
			 vs_json_text(item->event), "text",
			 vs_json_text(vs_evidence_text(pool, item)), "site",
			 vs_json_text(site.line), "callers", vs_json_text(site.callers));
}

/* The page has ranks only in words, as their lists grow with the job. */
static void drop_ranks(json_t *finding)
{
	json_t *consequence;
	size_t i;

	json_object_del(finding, "where");
	json_object_del(finding, "ranks");
	json_array_foreach(json_object_get(finding, "consequences"), i, consequence)
		json_object_del(consequence, "ranks");
}

static void shorten(json_t *notes)
{
	size_t count = json_array_size(notes);

	if (count <= MAX_NOTES)
		return;
	while (json_array_size(notes) > MAX_NOTES)
		json_array_remove(notes, json_array_size(notes) - 1);
	json_array_append_new(notes, json_sprintf("%zu more are left out", count - MAX_NOTES));
}

/* `bytes` counts those of further evidence. */
static void add_evidence(struct vs_plan *plan, struct vs_node *finding, json_t *object,
			 size_t *bytes)
{
	json_t *evidence = json_object_get(object, "evidence"), *more = json_array();

	for (size_t i = 0; i < finding->evidence.len; i++)
		json_object_update_new(json_array_get(evidence, i),
				       piece_json(plan, finding->pool, &finding->evidence.at[i],
						  VS_MAIN_EVIDENCE));
	VS_EACH(item, finding->omitted) {
		int lane = vs_lane_of(plan, item->at.process);
		json_t *piece;

		if ((json_array_size(more) >= MAX_MORE_EVIDENCE || *bytes > MORE_EVIDENCE_BYTES) &&
		    (lane == VS_NO_LANE || plan->lanes.at[lane].is_cited))
			continue;
		piece = piece_json(plan, finding->pool, item, VS_FURTHER_EVIDENCE);
		*bytes += vs_size_in_page(piece);
		json_array_append_new(more, piece);
	}
	json_object_update_new(
		object,
		json_pack("{s:o, s:I, s:o}", "more_evidence", more, "evidence_omitted",
			  (json_int_t)(finding->omitted.len - json_array_size(more)), "blamed",
			  vs_json_text(finding->ranks.all.len
					       ? vs_ranks_name(finding->pool, &finding->ranks)
					       : NULL)));
	drop_ranks(object);
}

static json_t *verdict_json(struct vs_plan *plan, struct vs_verdict *verdict)
{
	size_t all = verdict->findings.len, bytes = 0;
	json_t *object;

	verdict->findings.len = MIN(all, MAX_FINDINGS);
	object = vs_verdict_json(verdict);
	for (size_t i = 0; i < verdict->findings.len; i++)
		add_evidence(plan, verdict->findings.at[i],
			     json_array_get(json_object_get(object, "findings"), i), &bytes);
	json_object_del(object, "positions");
	json_object_del(json_object_get(object, "coverage"), "hosts");
	shorten(json_object_get(json_object_get(object, "coverage"), "blind_spots"));
	shorten(json_object_get(object, "notes"));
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

/* A rank is judged as of the job's first death, and may go on until the launcher kills it. */
static int64_t end_of(const struct vs_plan *plan, const struct vs_process *process)
{
	const struct vs_rank *rank = vs_rank_of(process);
	const struct vs_end *end = &process->ending;
	int64_t time = rank ? rank->until : plan->end;

	if (rank && rank->status == VS_KILLED)
		time = end->signal ? end->signal_time : end->time;
	return MIN(MAX(time, process->latest.time), plan->end);
}

static json_t *lanes_json(const struct vs_plan *plan)
{
	json_t *lanes = json_array();

	for (size_t i = 0; i < plan->lanes.len; i++) {
		const struct vs_process *process = plan->lanes.at[i].process;
		const struct vs_rank *rank = vs_rank_of(process);
		struct vs_pool pool = { 0 };

		json_array_append_new(lanes, json_pack("{s:s, s:o, s:o, s:b, s:I, s:o}", "name",
						       process->name, "rank", vs_json_rank(process),
						       "host", vs_json_text(process->host),
						       "involved", plan->lanes.at[i].is_involved,
						       "until", end_of(plan, process), "waits",
						       waits_json(&pool, rank)));
		vs_pool_clear(&pool);
	}
	return lanes;
}

static json_t *table_json(struct vs_figures *figures, const struct vs_table *table)
{
	static const char *const units[] = { "text", "number", "bytes", "time", "qpn" };
	json_t *columns = json_array(), *rows = json_array();
	json_t *groups = vs_group_rows(figures, table, MAX_TABLE_ROWS);

	for (const struct vs_column *column = table->form->columns; column->key; column++)
		json_array_append_new(
			columns, json_pack("{s:s, s:s, s:b}", "title", column->title, "unit",
					   units[column->unit], "partial",
					   table->partial >> (column - table->form->columns) & 1));
	for (size_t i = 0; !groups && i < MIN(table->items.len, MAX_TABLE_ROWS); i++)
		json_array_append_new(rows, vs_table_row(figures, table, i));
	return json_pack("{s:s, s:o?, s:s, s:o, s:o, s:I}", "key", table->form->key, "groups",
			 groups, "title", table->form->title, "columns", columns, "rows", rows,
			 "count", (json_int_t)table->items.len);
}

static json_t *figures_json(struct vs_figures *figures)
{
	json_t *tables = json_array(), *notes = json_array();

	for (size_t i = 0; i < VS_TABLES; i++)
		if (figures->tables[i].items.len)
			json_array_append_new(tables, table_json(figures, &figures->tables[i]));
	VS_EACH(note, figures->notes)
		json_array_append_new(notes, vs_json_text(*note));
	shorten(notes);
	return json_pack("{s:o, s:o, s:o, s:o}", "waiting", vs_json_text(figures->waiting), "where",
			 vs_json_text(figures->where), "notes", notes, "tables", tables);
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

static json_t *stacks_json(const struct vs_job *job)
{
	struct vs_stack_tree tree;
	json_t *branches;

	vs_make_stack_tree(&tree, job, false);
	vs_prune_stack_tree(&tree, MAX_BRANCHES, MAX_FRAMES);
	branches = vs_short_stack_tree_json(&tree);
	vs_stack_tree_clear(&tree);
	return branches;
}

static json_int_t count_hosts(struct vs_figures *figures)
{
	VS_LOCAL_MAP(hosts);

	VS_EACH(party, figures->parties)
		vs_map_put(&hosts, VS_KEY(vs_digest_of(party->process->host)), party);
	return (json_int_t)vs_map_count(&hosts);
}

json_t *vs_findings_json(struct vs_plan *plan, struct vs_figures *figures,
			 struct vs_verdict *verdict)
{
	struct vs_wait_graph *graph = vs_wait_graph_new(plan, figures->state, verdict);
	json_t *connections, *judgement;

	vs_plan_lanes(plan, figures, verdict);
	judgement = verdict_json(plan, verdict);
	connections = vs_connections_json(plan, figures, verdict);
	watch_fullest(plan, &figures->tables[VS_TABLE_QUEUES], true);
	watch_fullest(plan, &figures->tables[VS_TABLE_QUEUES], false);
	return json_pack(
		"{s:s, s:o, s:I, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:I, s:I}", "version",
		VS_VERSION, "program",
		vs_json_text(figures->parties.len ? figures->parties.at[0].process->program : NULL),
		"end", plan->end, "verdict", judgement, "lanes", lanes_json(plan), "groups",
		vs_graph_json(plan, graph), "connections", connections, "matrix",
		vs_matrix_json(figures), "figures", figures_json(figures), "stacks",
		stacks_json(figures->state->job), "parties", (json_int_t)figures->parties.len,
		"hosts", count_hosts(figures));
}
