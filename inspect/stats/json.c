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

json_t *vs_row_json(const struct vs_column *columns, json_t *row)
{
	json_t *object = json_object(), *value;
	size_t column;

	json_array_foreach(row, column, value)
		json_object_set(object, columns[column].key, value);
	return object;
}

static json_t *keys_json(const struct vs_column *columns, unsigned chosen)
{
	json_t *keys = json_array();

	for (size_t i = 0; columns[i].key; i++)
		if (chosen >> i & 1)
			json_array_append_new(keys, json_string(columns[i].key));
	return keys;
}

static void write_table(FILE *file, struct vs_figures *figures, const struct vs_table *table)
{
	fprintf(file, ",\n  \"%s\": [", table->form->key);
	for (size_t i = 0; i < table->items.len && !ferror(file); i++) {
		json_t *row = vs_table_row(figures, table, i);

		write_value(file, i ? ",\n    " : "\n    ", vs_row_json(table->form->columns, row));
		json_decref(row);
	}
	fputs(table->items.len ? "\n  ]" : "]", file);
}

json_t *vs_partial_json(const struct vs_table *all, size_t count)
{
	json_t *tables = json_object();

	for (const struct vs_table *table = all; table < all + count; table++)
		if (table->partial)
			json_object_set_new(tables, table->form->key,
					    keys_json(table->form->columns, table->partial));
	return tables;
}

static json_t *slow_part_json(const struct vs_between_row *part)
{
	return part ? json_pack("{s:o, s:o, s:I, s:I}", "after", vs_json_text(part->after),
				"before", vs_json_text(part->before), "total_ns", part->ns,
				"others_ns", part->others_ns)
		    : json_null();
}

void vs_write_figures_json(FILE *file, struct vs_figures *figures)
{
	const struct vs_job *job = figures->tally->job;
	json_t *notes = json_array();

	VS_EACH(note, figures->notes)
		json_array_append_new(notes, vs_json_text(*note));
	write_value(file, "{\n  \"schema\": 1,\n  \"duration_ns\": ", json_integer(job->now));
	write_value(file, ",\n  \"coverage\": ",
		    json_pack("{s:i, s:I, s:I, s:I, s:I, s:I, s:o}", "ranks", vs_count_ranks(job),
			      "events", job->events, "events_lost", job->lost, "events_before_ring",
			      job->wrapped, "from_ns", figures->from, "to_ns", figures->to,
			      "partial", vs_partial_json(figures->tables, VS_TABLES)));
	write_value(file, ",\n  \"keeps_others_waiting\": ",
		    figures->straggler ? vs_json_rank(figures->straggler->process) : json_null());
	write_value(file, ",\n  \"slow_between\": ", slow_part_json(figures->slow_part));
	write_value(file, ",\n  \"notes\": ", notes);
	for (size_t i = 0; i < VS_TABLES; i++)
		write_table(file, figures, &figures->tables[i]);
	fputs("\n}\n", file);
}
