/* A comparison, for a terminal and for programs. */
#include "inspect/output.h"
#include "inspect/stats/comparison.h"

void vs_print_comparison(struct vs_comparison *comparison, size_t most)
{
	struct vs_pool *pool = &comparison->pool;
	bool is_partial = false;

	for (int i = 0; i < VS_RUNS; i++) {
		const struct vs_run *run = &comparison->runs[i];

		vs_print_line("%c is %s: %s, %s.", 'A' + i, run->trace,
			      vs_counted(pool, run->ranks, "rank"),
			      vs_duration(pool, run->duration));
		if (run->waiting)
			vs_print_line("  %s%s.", run->waiting, run->is_partial ? "*" : "");
		is_partial |= run->is_partial;
	}
	if (comparison->largest)
		vs_print_wrapped(0, 2, "%s.", comparison->largest);
	vs_print_notes(comparison->notes.at, comparison->notes.len, most);
	if (is_partial)
		vs_print_line(VS_PARTIAL_LEGEND);
	for (size_t i = 0; i < VS_CHANGE_TABLES; i++)
		if (comparison->tables[i].items.len)
			vs_print_table(NULL, &comparison->tables[i], most);
}

static json_t *run_json(const struct vs_run *run)
{
	return json_pack("{s:o, s:i, s:I, s:o}", "trace", vs_json_text(run->trace), "ranks",
			 run->ranks, "duration_ns", run->duration, "keeps_others_waiting",
			 run->straggler < 0 ? json_null() : json_integer(run->straggler));
}

static json_t *table_json(const struct vs_table *table)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < table->items.len; i++) {
		json_t *row = vs_table_row(NULL, table, i);

		json_array_append_new(rows, vs_row_json(table->form->columns, row));
		json_decref(row);
	}
	return rows;
}

void vs_write_comparison_json(FILE *file, const struct vs_comparison *comparison)
{
	json_t *notes = json_array();
	json_t *document = json_pack(
		"{s:i, s:o, s:o, s:o, s:o, s:o}", "schema", 1, "a",
		run_json(&comparison->runs[VS_RUN_A]), "b", run_json(&comparison->runs[VS_RUN_B]),
		"largest_change", vs_json_text(comparison->largest), "partial",
		vs_partial_json(comparison->tables, VS_CHANGE_TABLES), "notes", notes);

	VS_EACH(note, comparison->notes)
		json_array_append_new(notes, vs_json_text(*note));
	for (size_t i = 0; i < VS_CHANGE_TABLES; i++)
		json_object_set_new(document, comparison->tables[i].form->key,
				    table_json(&comparison->tables[i]));
	json_dumpf(document, file, JSON_INDENT(2));
	fputc('\n', file);
	json_decref(document);
}
