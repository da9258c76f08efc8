/* The figures, for programs. Rows are written one at a time, as a matrix can have millions. */
#include "cli/output.h"
#include "cli/stats/figures.h"
#include "replay/processes.h"

static void print_value(const char *before, json_t *value)
{
	fputs(before, stdout);
	json_dumpf(value, stdout, JSON_ENCODE_ANY);
	json_decref(value);
}

static void print_table(struct vs_figures *figures, const struct vs_table *table)
{
	printf(",\n  \"%s\": [", table->form->key);
	for (size_t i = 0; i < table->items.len && !ferror(stdout); i++) {
		json_t *row = vs_table_row(figures, table, i), *object = json_object(), *value;
		size_t column;

		json_array_foreach(row, column, value)
			json_object_set(object, table->form->columns[column].key, value);
		print_value(i ? ",\n    " : "\n    ", object);
		json_decref(row);
	}
	fputs(table->items.len ? "\n  ]" : "]", stdout);
}

void vs_print_figures_json(struct vs_figures *figures)
{
	const struct vs_job *job = figures->tally->job;
	json_t *notes = json_array();

	VS_EACH(note, figures->notes)
		json_array_append_new(notes, vs_json_text(*note));
	print_value("{\n  \"schema\": 1,\n  \"duration_ns\": ", json_integer(job->now));
	print_value(",\n  \"coverage\": ",
		    json_pack("{s:i, s:I, s:I, s:I}", "ranks", vs_count_ranks(job), "events",
			      job->events, "events_lost", job->lost, "events_before_ring",
			      job->wrapped));
	print_value(",\n  \"keeps_others_waiting\": ",
		    figures->straggler ? vs_json_rank(figures->straggler->process) : json_null());
	print_value(",\n  \"notes\": ", notes);
	for (size_t i = 0; i < VS_TABLES; i++)
		print_table(figures, &figures->tables[i]);
	fputs("\n}\n", stdout);
}
