#include "inspect/stats/groups.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#define FEW_RANKS 32
#define LIKE_SHARE 50 /* of the run */
#define RUNS_NAMED 3
/* A median is taken over about so many rows. */
#define SAMPLES 1001
#define NONE INT64_MIN

/* The rows that have the same texts, such as one kind of queue. Only these are compared. */
struct family {
	VS_ARRAY(size_t) rows;
	int64_t medians[VS_MAX_COLUMNS];
	double spreads[VS_MAX_COLUMNS]; /* of the middle half */
	bool is_usual[VS_MAX_COLUMNS];	/* most rows have exactly the median */
};

struct group {
	size_t first, rows;
	bool is_typical;
	int64_t least[VS_MAX_COLUMNS], most[VS_MAX_COLUMNS];
	VS_ARRAY(int64_t) ranks;
};

struct grouping {
	struct vs_figures *figures;
	const struct vs_table *table;
	size_t width;
	int64_t *cells; /* of a text, its digest */
	struct vs_map families, groups;
};

static bool is_host(const struct vs_column *column)
{
	return !strcmp(column->key, "host");
}

void vs_allow_groups(struct vs_table *table, size_t ranks, int64_t ns)
{
	const struct vs_column *columns = table->form->columns;

	for (const struct vs_column *column = columns; column->key; column++)
		if (!strcmp(column->key, "peer"))
			return;
	if (ranks > FEW_RANKS && vs_same_text(columns->key, "rank"))
		table->like_ns = MAX(ns / LIKE_SHARE, 1);
}

static int64_t *cells_of(const struct grouping *grouping, size_t row)
{
	return grouping->cells + row * grouping->width;
}

static void read_row(struct grouping *grouping, size_t index)
{
	const struct vs_column *columns = grouping->table->form->columns;
	json_t *row = vs_table_row(grouping->figures, grouping->table, index);
	int64_t *cells = cells_of(grouping, index), texts[VS_MAX_COLUMNS] = { 0 };
	struct family *family;

	for (size_t i = 0; i < grouping->width; i++) {
		const json_t *value = json_array_get(row, i);

		if (columns[i].unit == VS_AS_TEXT)
			cells[i] = (int64_t)vs_digest_of(json_string_value(value));
		else
			cells[i] = json_is_integer(value) ? json_integer_value(value) : NONE;
		if (columns[i].unit == VS_AS_TEXT)
			texts[i] = is_host(&columns[i]) ? 0 : cells[i];
		else
			texts[i] = cells[i] == NONE;
	}
	json_decref(row);
	family = vs_map_ensure(&grouping->families, VS_KEY(vs_digest(texts, sizeof(texts))),
			       sizeof(*family));
	VS_PUSH(family->rows, index);
}

static int by_value(const void *a, const void *b)
{
	return VS_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void find_median(const struct grouping *grouping, struct family *family, size_t column)
{
	size_t count = MIN(family->rows.len, SAMPLES), quarter = count / 4, same = 0;
	int64_t samples[SAMPLES];

	for (size_t i = 0; i < count; i++)
		samples[i] =
			cells_of(grouping, family->rows.at[i * family->rows.len / count])[column];
	qsort(samples, count, sizeof(*samples), by_value);
	family->medians[column] = samples[count / 2];
	family->spreads[column] = (double)samples[count - 1 - quarter] - (double)samples[quarter];
	for (size_t i = 0; i < count; i++)
		same += samples[i] == samples[count / 2];
	family->is_usual[column] = same > count / 2;
}

/* 0 if it is like the median. Else -1 or 1 if it differs a little, and -2 or 2 if by half. */
static int8_t standing_of(const struct grouping *grouping, const struct family *family,
			  size_t column, int64_t value)
{
	enum vs_unit unit = grouping->table->form->columns[column].unit;
	double median = (double)family->medians[column];
	int sign = VS_COMPARE(value, family->medians[column]);
	double size = fabs((double)value - median), scale = MIN(fabs(median), fabs((double)value));

	if (!sign || unit == VS_AS_TEXT || unit == VS_AS_QPN ||
	    (unit == VS_AS_TIME && size <= (double)grouping->table->like_ns))
		return 0;
	if (size > scale / 2)
		return (int8_t)(2 * sign);
	if (unit == VS_AS_TIME ? size > MAX(scale / 10, 2 * family->spreads[column])
			       : family->is_usual[column])
		return (int8_t)sign;
	return 0;
}

static void place_row(struct grouping *grouping, const struct family *family, size_t row)
{
	const int64_t *cells = cells_of(grouping, row);
	int8_t standings[VS_MAX_COLUMNS] = { 0 };
	bool is_typical = true;
	struct group *group;

	for (size_t i = 1; i < grouping->width; i++) {
		standings[i] = standing_of(grouping, family, i, cells[i]);
		is_typical &= !standings[i];
	}
	group = vs_map_ensure(&grouping->groups,
			      VS_KEY((uintptr_t)family, vs_digest(standings, sizeof(standings))),
			      sizeof(*group));
	for (size_t i = 0; i < grouping->width; i++) {
		group->least[i] = group->rows ? MIN(group->least[i], cells[i]) : cells[i];
		group->most[i] = group->rows ? MAX(group->most[i], cells[i]) : cells[i];
	}
	group->first = group->rows++ ? group->first : row;
	group->is_typical = is_typical;
	VS_PUSH(group->ranks, cells[0]);
}

/* "0-3, 7", or "0, 2, 4 and 997 more". */
static json_t *ranks_json(struct group *group)
{
	const int64_t *at = group->ranks.at;
	struct vs_pool pool = { 0 };
	const char *text = NULL;
	size_t runs = 0, more = 0;
	json_t *name;

	VS_SORT(group->ranks, by_value);
	for (size_t first = 0, i = 0; i < group->ranks.len; i++) {
		if (runs == RUNS_NAMED) {
			more += at[i] != at[i - 1];
		} else if (i + 1 == group->ranks.len || at[i + 1] - 1 > at[i]) {
			text = vs_join(&pool, text, ", ",
				       at[first] == at[i] ? vs_text(&pool, "%" PRId64, at[i])
							  : vs_text(&pool, "%" PRId64 "-%" PRId64,
								    at[first], at[i]));
			first = i + 1;
			runs++;
		}
	}
	name = more ? json_sprintf("%s and %zu more", text, more) : json_string(text);
	vs_pool_clear(&pool);
	return name;
}

static json_t *group_json(const struct grouping *grouping, struct group *group)
{
	const struct vs_column *columns = grouping->table->form->columns;
	json_t *row = vs_table_row(grouping->figures, grouping->table, group->first);

	if (group->least[0] != NONE)
		json_array_set_new(row, 0, ranks_json(group));
	for (size_t i = 1; i < grouping->width; i++) {
		if (group->least[i] == group->most[i])
			continue;
		json_array_set_new(row, i,
				   columns[i].unit == VS_AS_TEXT || columns[i].unit == VS_AS_QPN
					   ? json_string("several")
					   : json_pack("[II]", group->least[i], group->most[i]));
	}
	return row;
}

static int by_place(const void *a, const void *b)
{
	return VS_COMPARE(VS_ITEM(struct group, a)->first, VS_ITEM(struct group, b)->first);
}

/* The usual, to compare the others with; and then the rarest. */
static int by_rarity(const void *a, const void *b)
{
	const struct group *p = VS_ITEM(struct group, a), *q = VS_ITEM(struct group, b);

	return VS_COMPARE(q->is_typical, p->is_typical)
		       ?: VS_COMPARE(p->rows, q->rows) ?: by_place(a, b);
}

/* Any other table has first what matters most, and its groups keep that order. */
static bool is_by_rank(const struct grouping *grouping)
{
	for (size_t row = 1; row < grouping->table->items.len; row++)
		if (*cells_of(grouping, row) < *cells_of(grouping, row - 1))
			return false;
	return true;
}

static json_t *groups_json(const struct grouping *grouping, size_t most)
{
	size_t more = grouping->table->items.len;
	VS_LOCAL_ARRAY(struct group *, groups);
	json_t *rows = json_array();

	VS_EACH_VALUE(struct group, group, grouping->groups)
		VS_PUSH(groups, group);
	VS_SORT(groups, is_by_rank(grouping) ? by_rarity : by_place);
	for (size_t i = 0; i < MIN(groups.len, most); i++) {
		json_array_append_new(rows, group_json(grouping, groups.at[i]));
		more -= groups.at[i]->rows;
	}
	return json_pack("{s:o, s:I}", "rows", rows, "more", (json_int_t)more);
}

static void free_family(void *family)
{
	free(((struct family *)family)->rows.at);
	free(family);
}

static void free_group(void *group)
{
	free(((struct group *)group)->ranks.at);
	free(group);
}

json_t *vs_group_rows(struct vs_figures *figures, const struct vs_table *table, size_t most)
{
	struct grouping grouping = { .figures = figures, .table = table };
	json_t *groups;

	if (!table->like_ns || table->items.len <= FEW_RANKS)
		return NULL;
	while (table->form->columns[grouping.width].key)
		grouping.width++;
	grouping.cells = vs_alloc(table->items.len * grouping.width, sizeof(*grouping.cells));
	for (size_t row = 0; row < table->items.len; row++)
		read_row(&grouping, row);
	VS_EACH_VALUE(struct family, family, grouping.families) {
		for (size_t column = 1; column < grouping.width; column++)
			find_median(&grouping, family, column);
		VS_EACH(row, family->rows)
			place_row(&grouping, family, *row);
	}
	groups = groups_json(&grouping, most);
	vs_map_clear(&grouping.families, free_family);
	vs_map_clear(&grouping.groups, free_group);
	free(grouping.cells);
	return groups;
}
