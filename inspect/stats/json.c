/* The figures, for programs. Rows are written one at a time, as a matrix can have millions. */
#include "inspect/output.h"
#include "inspect/stats/figures.h"
#include "replay/model/processes.h"

static void write_value(FILE *file, const char *before, json_t *value)
{
	fputs(before, file);
	json_dumpf(value, file, JSON_ENCODE_ANY);
	json_decref(value);
}

static void write_table(FILE *file, struct vs_figures *figures, const struct vs_table *table)
{
	fprintf(file, ",\n  \"%s\": [", table->form->key);
	for (size_t i = 0; i < table->items.len && !ferror(file); i++) {
		json_t *row = vs_table_row(figures, table, i), *object = json_object(), *value;
		size_t column;

		json_array_foreach(row, column, value)
			json_object_set(object, table->form->columns[column].key, value);
		write_value(file, i ? ",\n    " : "\n    ", object);
		json_decref(row);
	}
	fputs(table->items.len ? "\n  ]" : "]", file);
}

void vs_write_figures_json(FILE *file, struct vs_figures *figures)
{
	const struct vs_job *job = figures->tally->job;
	json_t *notes = json_array();

	VS_EACH(note, figures->notes)
		json_array_append_new(notes, vs_json_text(*note));
	write_value(file, "{\n  \"schema\": 1,\n  \"duration_ns\": ", json_integer(job->now));
	write_value(file, ",\n  \"coverage\": ",
		    json_pack("{s:i, s:I, s:I, s:I}", "ranks", vs_count_ranks(job), "events",
			      job->events, "events_lost", job->lost, "events_before_ring",
			      job->wrapped));
	write_value(file, ",\n  \"keeps_others_waiting\": ",
		    figures->straggler ? vs_json_rank(figures->straggler->process) : json_null());
	write_value(file, ",\n  \"notes\": ", notes);
	for (size_t i = 0; i < VS_TABLES; i++)
		write_table(file, figures, &figures->tables[i]);
	fputs("\n}\n", file);
}
