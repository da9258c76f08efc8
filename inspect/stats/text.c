/* The figures, for a terminal. */
#include "inspect/output.h"
#include "inspect/stats/groups.h"
#include "replay/model/processes.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#define MAX_GRID_RANKS 8
#define MAX_NOTES 24

struct line {
	const char *cells[VS_MAX_COLUMNS];
};

struct sheet {
	VS_ARRAY(struct line) lines;
	bool is_text[VS_MAX_COLUMNS];
};

/* In the largest of the units that it reaches, to three digits. */
static const char *scaled(struct vs_pool *pool, int64_t amount, double step,
			  const char *const *units)
{
	double value = (double)amount;

	if (fabs(value) < step)
		return vs_text(pool, "%" PRId64 " %s", amount, *units);
	for (; fabs(value) >= step - 0.5 && units[1]; units++)
		value /= step;
	return vs_text(pool, "%.*f %s", (fabs(value) < 99.95) + (fabs(value) < 9.995), value,
		       *units);
}

static const char *amount_text(struct vs_pool *pool, enum vs_unit unit, int64_t amount)
{
	static const char *const sizes[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", NULL };
	static const char *const times[] = { "ns", "us", "ms", "s", NULL };

	if (unit == VS_AS_QPN)
		return vs_text(pool, "0x%" PRIx64, amount);
	if (unit == VS_AS_NUMBER || !amount)
		return vs_text(pool, "%" PRId64, amount);
	return unit == VS_AS_BYTES ? scaled(pool, amount, 1024, sizes)
				   : scaled(pool, amount, 1000, times);
}

/* In letters, as the cells are valid UTF-8. */
static int width_of(const char *cell)
{
	int width = 0;

	for (; *cell; cell++)
		width += (*cell & 0xc0) != 0x80;
	return width;
}

/* Frees its lines. */
static void print_sheet(struct vs_pool *pool, const char *title, struct sheet *sheet)
{
	int widths[VS_MAX_COLUMNS] = { 0 };

	VS_EACH(line, sheet->lines) {
		for (size_t i = 0; i < VS_MAX_COLUMNS && line->cells[i]; i++)
			widths[i] = MAX(widths[i], width_of(line->cells[i]));
	}
	vs_print_line("%s", "");
	vs_print_line("%s", title);
	VS_EACH(line, sheet->lines) {
		const char *text = "";

		for (size_t i = 0; i < VS_MAX_COLUMNS && line->cells[i]; i++) {
			int width =
				widths[i] + (int)strlen(line->cells[i]) - width_of(line->cells[i]);

			text = vs_text(pool, "%s  %*s", text, sheet->is_text[i] ? -width : width,
				       line->cells[i]);
		}
		vs_print_line("%s", text);
	}
	free(sheet->lines.at);
}

static const char *range_text(struct vs_pool *pool, enum vs_unit unit, const json_t *range)
{
	const char *least = amount_text(pool, unit, json_integer_value(json_array_get(range, 0)));
	const char *most = amount_text(pool, unit, json_integer_value(json_array_get(range, 1)));

	return vs_same_text(least, most) ? least : vs_text(pool, "%s..%s", least, most);
}

static struct line line_of(struct vs_pool *pool, const struct vs_column *columns, json_t *row)
{
	struct line line = { 0 };
	json_t *value;
	size_t i;

	json_array_foreach(row, i, value) {
		if (json_is_integer(value))
			line.cells[i] =
				amount_text(pool, columns[i].unit, json_integer_value(value));
		else if (json_is_array(value))
			line.cells[i] = range_text(pool, columns[i].unit, value);
		else
			line.cells[i] = vs_text(pool, "%s", json_string_value(value) ?: "-");
	}
	json_decref(row);
	return line;
}

void vs_print_table(struct vs_figures *figures, const struct vs_table *table, size_t most)
{
	const struct vs_column *columns = table->form->columns;
	struct vs_pool pool = { 0 };
	struct sheet sheet = { 0 };
	struct line titles = { 0 };
	json_t *groups = most == SIZE_MAX ? NULL : vs_group_rows(figures, table, most);
	json_t *rows = json_object_get(groups, "rows");
	size_t shown = groups ? json_array_size(rows) : MIN(table->items.len, most);
	size_t more = groups ? (size_t)json_integer_value(json_object_get(groups, "more"))
			     : table->items.len - shown;

	for (size_t i = 0; columns[i].key; i++) {
		titles.cells[i] = vs_text(&pool, "%s%s", columns[i].title,
					  table->partial >> i & 1 ? "*" : "");
		sheet.is_text[i] = columns[i].unit == VS_AS_TEXT;
	}
	VS_PUSH(sheet.lines, titles);
	for (size_t i = 0; i < shown; i++)
		VS_PUSH(sheet.lines, line_of(&pool, columns,
					     groups ? json_incref(json_array_get(rows, i))
						    : vs_table_row(figures, table, i)));
	print_sheet(&pool,
		    vs_join(&pool, table->form->title, " ", groups ? "(each of like ranks)" : NULL),
		    &sheet);
	if (more)
		vs_print_line("  and %zu more; --all shows them", more);
	json_decref(groups);
	vs_pool_clear(&pool);
}

/* `volume_at` is the offset of one in a pair's tally. */
static void print_grid(struct vs_figures *figures, const char *title, size_t volume_at)
{
	struct vs_pool *pool = &figures->pool;
	struct line titles = { { "from \\ to" } };
	struct sheet sheet = { .is_text = { true } };
	bool is_used = false;

	for (size_t i = 0; i < figures->parties.len; i++)
		titles.cells[i + 1] = figures->parties.at[i].process->name;
	VS_PUSH(sheet.lines, titles);
	VS_EACH(from, figures->parties) {
		struct line line = { { from->process->name } };

		for (size_t i = 0; i < figures->parties.len; i++) {
			const struct vs_pair_tally *pair =
				vs_map_get(&figures->tally->pairs,
					   VS_KEY(from->process->number,
						  figures->parties.at[i].process->number));
			struct vs_volume volume =
				pair ? *(const struct vs_volume *)((const char *)pair + volume_at)
				     : (struct vs_volume){ 0 };

			is_used |= volume.count > 0;
			line.cells[i + 1] =
				volume.count ? amount_text(pool, VS_AS_BYTES, volume.bytes) : "-";
		}
		VS_PUSH(sheet.lines, line);
	}
	if (is_used)
		print_sheet(pool, vs_text(pool, "%s%s", title, figures->is_partial ? "*" : ""),
			    &sheet);
	else
		free(sheet.lines.at);
}

void vs_print_notes(const char *const *notes, size_t count, size_t most)
{
	size_t shown = MIN(count, MAX(most, MAX_NOTES));

	for (size_t i = 0; i < shown; i++)
		vs_print_line("Note: %s.", notes[i]);
	if (count > shown)
		vs_print_line("And %zu more notes; --all shows them.", count - shown);
}

void vs_print_figures(struct vs_figures *figures, size_t most)
{
	const struct vs_job *job = figures->tally->job;
	struct vs_pool *pool = &figures->pool;
	const char *mark = figures->is_partial ? "*" : "";

	vs_print_line("%s, %s, %s.", vs_counted(pool, vs_count_ranks(job), "rank"),
		      vs_duration(pool, job->now), vs_counted(pool, (int64_t)job->events, "event"));
	if (figures->from || figures->to < job->now)
		vs_print_line("The figures are those from %.6f s to %.6f s.",
			      (double)figures->from / 1e9, (double)figures->to / 1e9);
	if (figures->waiting)
		vs_print_line("%s%s.", figures->waiting, mark);
	if (figures->where)
		vs_print_wrapped(0, 2, "%s%s.", figures->where, mark);
	vs_print_notes(figures->notes.at, figures->notes.len, most);
	if (figures->is_partial)
		vs_print_line(VS_PARTIAL_LEGEND);
	for (size_t i = 0; i < VS_TABLES; i++) {
		if (i == VS_TABLE_MATRIX && figures->parties.len <= MAX_GRID_RANKS &&
		    !figures->tally->selection.ranks.len) {
			print_grid(figures, "Rank to rank, in MPI messages",
				   offsetof(struct vs_pair_tally, mpi));
			print_grid(figures, "Rank to rank, through windows",
				   offsetof(struct vs_pair_tally, one_sided));
			print_grid(figures, "Rank to rank, through UCX and libfabric",
				   offsetof(struct vs_pair_tally, library));
			print_grid(figures, "Rank to rank, through verbs",
				   offsetof(struct vs_pair_tally, verbs));
		} else if (figures->tables[i].items.len) {
			vs_print_table(figures, &figures->tables[i], most);
		}
	}
}
