#include "inspect/stats/figures.h"

#include "inspect/stats/groups.h"
#include "replay/layers/nccl/nccl.h"

#include <string.h>
#include <sys/param.h>

static void find_parties(struct vs_figures *figures)
{
	struct vs_tally *tally = figures->tally;
	struct vs_processes set = { 0 };

	VS_EACH(process, tally->job->processes) {
		const struct vs_process_tally *own = vs_tally_of(tally, *process);

		if ((*process)->is_rank || own->mpi_calls || own->sends.count || own->receives ||
		    own->completions || own->uses_library || own->totals)
			vs_processes_add(&set, *process);
	}
	vs_processes_settle(&set);
	VS_EACH(process, set.all)
		VS_PUSH(figures->parties,
			(struct vs_party){ *process, vs_tally_of(tally, *process) });
	vs_processes_clear(&set);
}

static int64_t counted_span(const struct vs_figures *figures)
{
	return figures->to - MAX(figures->from, figures->tally->kept_from);
}

/* One stands out with twice the next one's share, and a twentieth of the run. */
static void find_straggler(struct vs_figures *figures)
{
	const struct vs_table *table = &figures->tables[VS_TABLE_WAITING];
	struct vs_pool *pool = &figures->pool;
	const struct vs_party *first, *second;
	int64_t total = 0;

	if (!table->items.len)
		return;
	first = table->items.at[0];
	second = table->items.len > 1 ? table->items.at[1] : NULL;
	VS_EACH(party, figures->parties)
		vs_add(&total, party->tally->kept_waiting_ns);
	figures->waiting = vs_text(pool,
				   "No one rank keeps the others waiting; together they "
				   "waited %s for each other",
				   vs_duration(pool, total));
	if (first->tally->kept_waiting_ns < counted_span(figures) / 20 ||
	    (second && first->tally->kept_waiting_ns / 2 < second->tally->kept_waiting_ns))
		return;
	figures->straggler = first;
	figures->waiting =
		vs_text(pool, "The others wait for %s, on %s: %s of the %s that they waited in all",
			first->process->name, first->process->host,
			vs_duration(pool, first->tally->kept_waiting_ns), vs_duration(pool, total));
}

void vs_note(struct vs_figures *figures, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	VS_PUSH(figures->notes, vs_vtext(&figures->pool, format, arguments));
	va_end(arguments);
}

/* What a library says that it has left unrecorded, once for each way of saying it. */
static void note_unhooked(struct vs_figures *figures, const struct vs_messaging_library *library)
{
	VS_LOCAL_MAP(told);

	VS_EACH(process, figures->tally->job->processes) {
		const char *unseen = vs_messaging(library, *process)->unseen;

		if (unseen && *unseen && !vs_map_put(&told, VS_KEY(vs_digest_of(unseen)), *process))
			vs_note(figures, "%s: %s", library->layer->title, unseen);
	}
}

static void note_unseen_layers(struct vs_figures *figures)
{
	const struct vs_table *tables = figures->tables;

	VS_EACH_LIBRARY(library)
		note_unhooked(figures, library);
	VS_EACH(process, figures->tally->job->processes) {
		if (vs_nccl(*process)->unknown_version) {
			vs_note(figures, "NCCL %s is not recorded",
				vs_nccl(*process)->unknown_version);
			break;
		}
	}
	if (tables[VS_TABLE_DIRECT_QPS].items.len)
		vs_note(figures, "the figures of verbs lack the traffic of %s with unseen posts",
			vs_counted(&figures->pool, (int64_t)tables[VS_TABLE_DIRECT_QPS].items.len,
				   "QP"));
	else if (!tables[VS_TABLE_VERBS].items.len && !tables[VS_TABLE_OPERATIONS].items.len)
		vs_note(figures, "no traffic through verbs, UCX or libfabric was seen");
}

static void add_notes(struct vs_figures *figures)
{
	const struct vs_job *job = figures->tally->job;
	struct vs_pool *pool = &figures->pool;
	struct vs_processes unseen = { 0 };

	if (job->live)
		vs_note(figures, "the job is still running");
	if (figures->state->is_troubled)
		vs_note(figures,
			"ranks were stuck or died, and one that is waited for need not be at "
			"fault; the verdict of 'verbscope diagnose' names the cause");
	vs_mark_partial(figures);
	if (figures->tally->unsure_ns > MAX(counted_span(figures) / 20, 0))
		vs_note(figures,
			"%s in loops of tests do not count as waiting: the ranks were not seen to "
			"spin",
			vs_duration(pool, figures->tally->unsure_ns));
	VS_EACH(rank, figures->state->ranks)
		if (rank->unseen)
			vs_processes_add(&unseen, rank->process);
	if (unseen.all.len)
		vs_note(figures, "the trace lacks all or the last events of %s",
			vs_ranks_name(pool, &unseen));
	vs_processes_clear(&unseen);
	if (figures->tally->unplaced)
		vs_note(figures, "the matrix lacks %s whose other end is not known",
			vs_counted(pool, figures->tally->unplaced, "work request"));
	if (figures->tally->unaddressed)
		vs_note(figures, "the matrix lacks %s whose receiver was not seen to start MPI",
			vs_counted(pool, figures->tally->unaddressed, "message"));
	if (figures->tally->unplaced_accesses)
		vs_note(figures, "the matrix lacks %s whose target left no trace",
			vs_counted(pool, figures->tally->unplaced_accesses, "one-sided operation"));
	if (figures->tally->unplaced_operations)
		vs_note(figures, "the matrix lacks %s of UCX or libfabric whose peer is not known",
			vs_counted(pool, figures->tally->unplaced_operations, "operation"));
	note_unseen_layers(figures);
}

static bool is_chosen(const struct vs_figures *figures, const json_t *rank)
{
	return json_is_integer(rank) &&
	       vs_has_rank(&figures->tally->selection.ranks, json_integer_value(rank));
}

/* Of the tables that begin with a rank, and of the matrix. */
static void keep_chosen_rows(struct vs_figures *figures, struct vs_table *table)
{
	bool is_matrix = table == &figures->tables[VS_TABLE_MATRIX];
	size_t kept = 0;

	if (!is_matrix && strcmp(table->form->columns->key, "rank") != 0)
		return;
	for (size_t i = 0; i < table->items.len; i++) {
		json_t *row = vs_table_row(figures, table, i);

		if (is_chosen(figures, json_array_get(row, 0)) ||
		    (is_matrix && is_chosen(figures, json_array_get(row, 1))))
			table->items.at[kept++] = table->items.at[i];
		json_decref(row);
	}
	table->items.len = kept;
}

struct vs_figures *vs_figures_new(struct vs_tally *tally)
{
	struct vs_figures *figures = VS_NEW(struct vs_figures);

	figures->tally = tally;
	figures->state = vs_state_new(tally->job);
	vs_tally_finish(tally);
	vs_count_unfinished(tally, figures->state);
	figures->to = MIN(tally->selection.to, tally->job->now);
	figures->from = MIN(tally->selection.from, figures->to);
	find_parties(figures);
	vs_sum_counts(figures);
	vs_list_mpi_tables(figures);
	vs_list_line_tables(figures);
	vs_list_window_tables(figures);
	vs_list_nccl_table(figures);
	vs_list_messaging_tables(figures);
	vs_list_verbs_tables(figures);
	find_straggler(figures);
	vs_find_slow_part(figures);
	add_notes(figures);
	for (size_t i = 0; i < VS_TABLES; i++)
		vs_allow_groups(&figures->tables[i], figures->parties.len, counted_span(figures));
	for (size_t i = 0; tally->selection.ranks.len && i < VS_TABLES; i++)
		keep_chosen_rows(figures, &figures->tables[i]);
	return figures;
}

void vs_figures_free(struct vs_figures *figures)
{
	for (size_t i = 0; i < VS_TABLES; i++)
		free(figures->tables[i].items.at);
	vs_map_clear(&figures->places, free);
	vs_map_clear(&figures->lines, free);
	vs_map_clear(&figures->nccl_rows, free);
	vs_map_clear(&figures->line_rows, free);
	vs_map_clear(&figures->between_rows, free);
	vs_state_free(figures->state);
	vs_tally_free(figures->tally);
	vs_pool_clear(&figures->pool);
	free(figures->parties.at);
	free(figures->notes.at);
	free(figures);
}

json_t *vs_table_row(struct vs_figures *figures, const struct vs_table *table, size_t index)
{
	return table->form->row(figures, table->items.at[index]);
}
