/*
 * Where the trace lacks events, a rank's own totals stand in for the counts. All other figures are
 * then marked as partial.
 */
#include "inspect/stats/figures.h"
#include "replay/model/processes.h"

#include <string.h>
#include <sys/param.h>

static const struct {
	enum vs_table_id table;
	const char *key;
} totalled[] = {
	{ VS_TABLE_RANKS, "mpi_calls" },      { VS_TABLE_RANKS, "messages_sent" },
	{ VS_TABLE_RANKS, "bytes_sent" },     { VS_TABLE_RANKS, "messages_received" },
	{ VS_TABLE_RANKS, "bytes_received" }, { VS_TABLE_RANKS, "collectives" },
	{ VS_TABLE_CALLS, "calls" },	      { VS_TABLE_CALLS, "message_bytes" },
	{ VS_TABLE_VERBS, "sends" },	      { VS_TABLE_VERBS, "bytes" },
	{ VS_TABLE_VERBS, "receives" },
};

void vs_totals_free(struct vs_process_totals *totals)
{
	if (totals)
		free(totals->functions.at);
	free(totals);
}

void vs_keep_totals(struct vs_tally *tally, const struct vs_ev_process_totals *event)
{
	const struct vs_process *process =
		vs_process_by_pid(tally->job->joined.at.process, event->pid);
	size_t count = MIN(event->functions_len, MIN(event->calls_len, event->message_bytes_len));
	struct vs_process_totals *totals;

	if (!process)
		return;
	vs_totals_free(vs_tally_of(tally, process)->totals);
	totals = vs_tally_of(tally, process)->totals = VS_NEW(struct vs_process_totals);
	vs_add_volume(&totals->sent, event->messages_sent, event->bytes_sent);
	vs_add_volume(&totals->received, event->messages_received, event->bytes_received);
	vs_add_volume(&totals->sends, event->sends, event->send_bytes);
	vs_add(&totals->collectives, event->collectives);
	vs_add(&totals->receives, event->receives);
	for (size_t i = 0; i < count; i++)
		VS_PUSH(totals->functions,
			(struct vs_function_total){ MIN(event->functions[i], VS_MPI_FUNCTIONS),
						    event->calls[i], event->message_bytes[i] });
}

/* Totals are of the whole run, and so are no use for a part of it. */
static bool takes_totals(const struct vs_figures *figures, const struct vs_process *process)
{
	return !figures->from && figures->to == figures->tally->job->now && vs_has_gaps(process) &&
	       vs_tally_of(figures->tally, process)->totals;
}

static void use_totals(struct vs_tally *tally, const struct vs_process *process)
{
	struct vs_process_tally *own = vs_tally_of(tally, process);
	const struct vs_process_totals *totals = own->totals;

	own->sent = totals->sent;
	own->received = totals->received;
	own->sends = totals->sends;
	own->collectives = totals->collectives;
	own->receives = totals->receives;
	own->mpi_calls = 0;
	VS_EACH(total, totals->functions) {
		vs_add(&own->mpi_calls, total->calls);
		if (!vs_is_chosen(tally, process))
			continue;
		vs_add(&tally->calls[total->function].calls, total->calls);
		vs_add(&tally->calls[total->function].bytes, total->bytes);
	}
}

void vs_sum_counts(struct vs_figures *figures)
{
	struct vs_tally *tally = figures->tally;

	VS_EACH_VALUE(struct vs_line_tally, line, tally->lines) {
		struct vs_call_tally *function =
			&tally->calls[MIN(line->at.function, VS_MPI_FUNCTIONS)];

		if (!vs_is_chosen(tally, line->at.process) ||
		    takes_totals(figures, line->at.process))
			continue;
		vs_add(&function->calls, line->calls);
		vs_add(&function->bytes, line->bytes);
	}
	VS_EACH(party, figures->parties) {
		if (!takes_totals(figures, party->process))
			continue;
		use_totals(tally, party->process);
		figures->has_totals = true;
	}
}

static bool is_figure(const struct vs_column *column)
{
	static const char *const labels[] = { "rank", "peer", "from", "to", "capacity", "members" };

	for (size_t i = 0; i < VS_COUNT(labels); i++)
		if (!strcmp(column->key, labels[i]))
			return false;
	return column->unit != VS_AS_TEXT && column->unit != VS_AS_QPN;
}

static bool is_totalled(enum vs_table_id table, const struct vs_column *column)
{
	for (size_t i = 0; i < VS_COUNT(totalled); i++)
		if (totalled[i].table == table && !strcmp(totalled[i].key, column->key))
			return true;
	return false;
}

static void mark_columns(struct vs_figures *figures)
{
	for (enum vs_table_id id = 0; id < VS_TABLES; id++) {
		const struct vs_column *columns = figures->tables[id].form->columns;

		for (unsigned i = 0; columns[i].key; i++)
			if (is_figure(&columns[i]) &&
			    !(figures->has_whole_counts && is_totalled(id, &columns[i])))
				figures->tables[id].partial |= 1U << i;
	}
}

static void note_gaps(struct vs_figures *figures)
{
	const struct vs_job *job = figures->tally->job;
	struct vs_pool *pool = &figures->pool;

	if (job->lost)
		vs_note(figures, "the figures lack %s",
			vs_counted(pool, (int64_t)job->lost, "lost event"));
	if (job->wrapped)
		vs_note(figures, "%s cover only what the trace kept, from %s on; %s came before",
			figures->has_totals ? "most figures" : "the figures",
			vs_duration(pool, figures->tally->kept_from),
			vs_counted(pool, (int64_t)job->wrapped, "event"));
}

void vs_mark_partial(struct vs_figures *figures)
{
	const struct vs_tally *tally = figures->tally;
	struct vs_processes lacking = { 0 };

	figures->is_partial = tally->whole_from > figures->from;
	VS_EACH(process, tally->job->processes)
		figures->is_partial |=
			!(*process)->is_recorder && (*process)->intact_since == VS_NEVER;
	if (!figures->is_partial)
		return;
	VS_EACH(party, figures->parties)
		if (vs_has_gaps(party->process) && !takes_totals(figures, party->process))
			vs_processes_add(&lacking, party->process);
	vs_processes_settle(&lacking);
	figures->has_whole_counts = figures->has_totals && !lacking.all.len;
	mark_columns(figures);
	note_gaps(figures);
	if (figures->has_totals && lacking.all.len)
		vs_note(figures, "counts lack the same for %s, whose totals are not in the trace",
			vs_ranks_name(&figures->pool, &lacking));
	else if (figures->has_totals)
		vs_note(figures, "counts of MPI calls, messages and verbs posts, by rank and by "
				 "function, cover the whole run");
	vs_processes_clear(&lacking);
}
