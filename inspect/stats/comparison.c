#include "inspect/stats/comparison.h"

#include "inspect/output.h"
#include "inspect/stats/groups.h"
#include "replay/model/processes.h"

#include <string.h>
#include <sys/param.h>

/* A rank, a line, or the way between two places. */
struct change {
	size_t number;
	int rank;
	const char *names[2]; /* a function and its line; or the places after and before */
	struct side {
		bool is_there;
		int rank; /* that takes longest between the places */
		int64_t ns, calls, bytes, mpi_ns;
	} in[VS_RUNS];
};

#define VALUE(change, run, name) \
	((change)->in[run].is_there ? json_integer((change)->in[run].name) : json_null())
#define BOTH(change, name) VALUE(change, VS_RUN_A, name), VALUE(change, VS_RUN_B, name)

static int64_t growth(const struct change *change)
{
	return change->in[VS_RUN_B].ns - change->in[VS_RUN_A].ns;
}

static bool is_in_both(const struct change *change)
{
	return change->in[VS_RUN_A].is_there && change->in[VS_RUN_B].is_there;
}

static json_t *rank_row(struct vs_figures *figures, const void *item)
{
	const struct change *change = item;

	return json_pack("[iooooooooo]", change->rank, BOTH(change, ns),
			 is_in_both(change) ? json_integer(growth(change)) : json_null(),
			 BOTH(change, mpi_ns), BOTH(change, calls), BOTH(change, bytes));
}

static json_t *between_row(struct vs_figures *figures, const void *item)
{
	const struct change *change = item;

	return json_pack("[ooooIoo]", vs_json_text(change->names[0]),
			 vs_json_text(change->names[1]), BOTH(change, ns), growth(change),
			 BOTH(change, rank));
}

static json_t *line_row(struct vs_figures *figures, const void *item)
{
	const struct change *change = item;

	return json_pack("[ooooIoooo]", vs_json_text(change->names[0]),
			 vs_json_text(change->names[1]), BOTH(change, ns), growth(change),
			 BOTH(change, calls), BOTH(change, bytes));
}

/* The keys of a run's columns end in its letter. */
#define COLUMNS(key, title, unit) \
	{ key "_a", title " A", unit }, \
	{ \
		key "_b", "B", unit \
	}
#define CHANGE \
	{ \
		"change_ns", "change", VS_AS_TIME \
	}

static const struct vs_table_form forms[] = {
	[VS_RANK_CHANGES] = { "ranks", "By rank",
			      (const struct vs_column[]){
				      { "rank", "rank", VS_AS_NUMBER },
				      COLUMNS("outside_ns", "outside MPI", VS_AS_TIME),
				      CHANGE,
				      COLUMNS("mpi_ns", "in MPI", VS_AS_TIME),
				      COLUMNS("mpi_calls", "calls", VS_AS_NUMBER),
				      COLUMNS("bytes_sent", "sent", VS_AS_BYTES),
				      { 0 } },
			      rank_row },
	[VS_BETWEEN_CHANGES] = { "between", "Time outside MPI, of the rank that takes longest",
				 (const struct vs_column[]){
					 { "after", "after", VS_AS_TEXT },
					 { "before", "before", VS_AS_TEXT },
					 COLUMNS("total_ns", "time", VS_AS_TIME),
					 CHANGE,
					 COLUMNS("rank", "rank", VS_AS_NUMBER),
					 { 0 } },
				 between_row },
	[VS_LINE_CHANGES] = { "lines", "MPI calls by source line, for each rank that makes them",
			      (const struct vs_column[]){
				      { "function", "function", VS_AS_TEXT },
				      { "line", "line", VS_AS_TEXT },
				      COLUMNS("total_ns", "time", VS_AS_TIME),
				      CHANGE,
				      COLUMNS("calls", "calls", VS_AS_NUMBER),
				      COLUMNS("message_bytes", "bytes", VS_AS_BYTES),
				      { 0 } },
			      line_row },
};

static struct side *side_of(struct vs_comparison *comparison, enum vs_change_table table, int run,
			    struct change wanted)
{
	struct vs_map *changes = &comparison->changes[table];
	struct change *change = vs_map_ensure(
		changes,
		VS_KEY(wanted.rank, vs_digest_of(wanted.names[0]), vs_digest_of(wanted.names[1])),
		sizeof(*change));

	if (!change->number) {
		change->number = vs_map_count(changes);
		change->rank = wanted.rank;
		for (size_t i = 0; i < VS_COUNT(wanted.names); i++)
			if (wanted.names[i])
				change->names[i] =
					vs_text(&comparison->pool, "%s", wanted.names[i]);
	}
	change->in[run].is_there = true;
	return &change->in[run];
}

static struct side *rank_of(struct vs_comparison *comparison, int run,
			    const struct vs_process *process)
{
	return side_of(comparison, VS_RANK_CHANGES, run, (struct change){ .rank = process->rank });
}

static void add_rows(struct vs_comparison *comparison, int run, const struct vs_table *tables)
{
	VS_EACH(item, tables[VS_TABLE_RANKS].items) {
		const struct vs_party *party = *item;
		struct side *side;

		if (party->process->rank < 0)
			continue;
		side = rank_of(comparison, run, party->process);
		vs_add(&side->mpi_ns, party->tally->mpi_ns);
		vs_add(&side->calls, party->tally->mpi_calls);
		vs_add(&side->bytes, party->tally->sent.bytes);
	}
	VS_EACH(item, tables[VS_TABLE_BETWEEN].items) {
		const struct vs_between_row *row = *item;
		struct side *side =
			side_of(comparison, VS_BETWEEN_CHANGES, run,
				(struct change){ .names = { row->after, row->before } });

		if (row->process->rank >= 0)
			vs_add(&rank_of(comparison, run, row->process)->ns, row->ns);
		if (row->ns > side->ns)
			*side = (struct side){ true, row->process->rank, .ns = row->ns };
	}
	VS_EACH(item, tables[VS_TABLE_LINES].items) {
		const struct vs_line_row *row = *item;

		*side_of(comparison, VS_LINE_CHANGES, run,
			 (struct change){ .names = { row->function, row->line } }) =
			(struct side){ true, .ns = row->ns / row->ranks,
				       .calls = row->calls / row->ranks,
				       .bytes = row->bytes / row->ranks };
	}
}

void vs_add_run(struct vs_comparison *comparison, int run, const char *trace,
		const struct vs_figures *figures)
{
	struct vs_pool *pool = &comparison->pool;

	comparison->runs[run] = (struct vs_run){
		.trace = trace,
		.waiting = figures->waiting ? vs_text(pool, "%s", figures->waiting) : NULL,
		.ranks = vs_count_ranks(figures->tally->job),
		.straggler = figures->straggler ? figures->straggler->process->rank : -1,
		.duration = figures->to - figures->from,
		.is_partial = figures->is_partial,
		.has_whole_counts = figures->has_whole_counts,
	};
	VS_EACH(note, figures->notes)
		VS_PUSH(comparison->notes, vs_text(pool, "in %c, %s", 'A' + run, *note));
	add_rows(comparison, run, figures->tables);
}

static int by_growth(const void *a, const void *b)
{
	const struct change *p = VS_ITEM(struct change, a), *q = VS_ITEM(struct change, b);

	return VS_COMPARE(llabs(growth(q)), llabs(growth(p))) ?: VS_COMPARE(p->number, q->number);
}

/* A rank that only one run has did not change. */
static int by_growth_of_rank(const void *a, const void *b)
{
	const struct change *p = VS_ITEM(struct change, a), *q = VS_ITEM(struct change, b);

	return VS_COMPARE(is_in_both(q), is_in_both(p))
		       ?: is_in_both(p) ? by_growth(a, b)
					: VS_COMPARE(p->rank, q->rank);
}

static bool is_partial(const struct vs_run *run, enum vs_change_table table,
		       const struct vs_column *column)
{
	bool is_total = table == VS_RANK_CHANGES && column->unit != VS_AS_TIME;

	return run->is_partial && !(is_total && run->has_whole_counts);
}

static void mark_partial(struct vs_comparison *comparison, enum vs_change_table table)
{
	const struct vs_column *columns = forms[table].columns;

	for (unsigned i = 0; columns[i].key; i++) {
		const char *suffix = strrchr(columns[i].key, '_');
		bool is_change = !strcmp(columns[i].key, "change_ns");

		for (int run = 0; run < VS_RUNS; run++)
			if ((is_change || vs_same_text(suffix, run ? "_b" : "_a")) &&
			    is_partial(&comparison->runs[run], table, &columns[i]))
				comparison->tables[table].partial |= 1U << i;
	}
}

/* Time in MPI is mostly waiting for the time outside it, so a change there must be twice as large.
 */
static void find_largest(struct vs_comparison *comparison)
{
	const struct vs_table *tables = comparison->tables;
	const struct vs_run *runs = comparison->runs;
	struct vs_pool *pool = &comparison->pool;
	const struct change *between = NULL, *line = NULL, *largest;
	const char *place;

	VS_EACH(item, tables[VS_BETWEEN_CHANGES].items)
		between = between ?: *item;
	VS_EACH(item, tables[VS_LINE_CHANGES].items)
		line = line ?: *item;
	largest = between && (!line || llabs(growth(between)) >= llabs(growth(line)) / 2) ? between
											  : line;
	if (!largest ||
	    llabs(growth(largest)) <= MAX(runs[VS_RUN_A].duration, runs[VS_RUN_B].duration) / 20)
		return;
	if (largest == line)
		place = vs_text(pool, "in %s", vs_place_name(pool, line->names[0], line->names[1]));
	else
		place = vs_text(pool, "%s, on rank %d",
				vs_between_name(pool, between->names[0], between->names[1]),
				between->in[growth(between) > 0 ? VS_RUN_B : VS_RUN_A].rank);
	comparison->largest = vs_text(pool, "The largest change is %s: from %s to %s", place,
				      vs_duration(pool, largest->in[VS_RUN_A].ns),
				      vs_duration(pool, largest->in[VS_RUN_B].ns));
}

static bool share_a_line(const struct vs_comparison *comparison)
{
	VS_EACH_VALUE(struct change, change, comparison->changes[VS_LINE_CHANGES])
		if (is_in_both(change))
			return true;
	return false;
}

void vs_compare_runs(struct vs_comparison *comparison)
{
	const struct vs_run *runs = comparison->runs;

	for (enum vs_change_table id = 0; id < VS_CHANGE_TABLES; id++) {
		struct vs_table *table = &comparison->tables[id];

		table->form = &forms[id];
		VS_EACH_VALUE(struct change, change, comparison->changes[id])
			VS_PUSH(table->items, change);
		VS_SORT(table->items, id == VS_RANK_CHANGES ? by_growth_of_rank : by_growth);
		mark_partial(comparison, id);
		vs_allow_groups(table, table->items.len,
				MAX(runs[VS_RUN_A].duration, runs[VS_RUN_B].duration));
	}
	if (runs[VS_RUN_A].ranks != runs[VS_RUN_B].ranks)
		VS_PUSH(comparison->notes,
			"the runs have different numbers of ranks, so a rank may "
			"have another share of the work");
	if (!share_a_line(comparison))
		VS_PUSH(comparison->notes,
			"the runs have no line that calls MPI in common; they may "
			"be of different programs");
	else if (runs[VS_RUN_A].is_partial || runs[VS_RUN_B].is_partial)
		VS_PUSH(comparison->notes,
			"the traces may have kept different parts of their runs, "
			"so no change is singled out");
	else
		find_largest(comparison);
}

void vs_comparison_clear(struct vs_comparison *comparison)
{
	for (size_t i = 0; i < VS_CHANGE_TABLES; i++) {
		vs_map_clear(&comparison->changes[i], free);
		free(comparison->tables[i].items.at);
	}
	free(comparison->notes.at);
	vs_pool_clear(&comparison->pool);
}
