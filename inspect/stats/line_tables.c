/* The tables by source line: MPI's calls, and the time between them. */
#include "inspect/output.h"
#include "inspect/stats/figures.h"

#include <string.h>

/* All ranks' time between the same two places. */
struct sum {
	int64_t ns;
};

static json_t *line_row(struct vs_figures *figures, const void *item)
{
	const struct vs_line_row *row = item;

	return json_pack("[soIIII]", row->function, vs_json_text(row->line), row->ranks, row->calls,
			 row->bytes, row->ns);
}

static const struct vs_table_form lines = {
	"lines", "MPI calls by source line",
	(const struct vs_column[]){ { "function", "function", VS_AS_TEXT },
				    { "line", "line", VS_AS_TEXT },
				    { "ranks", "ranks", VS_AS_NUMBER },
				    { "calls", "calls", VS_AS_NUMBER },
				    { "message_bytes", "message bytes", VS_AS_BYTES },
				    { "total_ns", "time", VS_AS_TIME },
				    { 0 } },
	line_row
};

static json_t *between_row(struct vs_figures *figures, const void *item)
{
	const struct vs_between_row *row = item;

	return json_pack("[oooIII]", vs_json_rank(row->process), vs_json_text(row->after),
			 vs_json_text(row->before), row->times, row->ns, row->others_ns);
}

static const struct vs_table_form between = { "between", "Time outside MPI",
					      (const struct vs_column[]){
						      { "rank", "rank", VS_AS_NUMBER },
						      { "after", "after", VS_AS_TEXT },
						      { "before", "before", VS_AS_TEXT },
						      { "times", "times", VS_AS_NUMBER },
						      { "total_ns", "time", VS_AS_TIME },
						      { "others_ns", "other ranks", VS_AS_TIME },
						      { 0 } },
					      between_row };

static int by_time_in_calls(const void *a, const void *b)
{
	const struct vs_line_row *p = VS_ITEM(struct vs_line_row, a);
	const struct vs_line_row *q = VS_ITEM(struct vs_line_row, b);

	return VS_COMPARE(q->ns, p->ns)
		       ?: strcmp(p->function, q->function) ?: strcmp(p->line ?: "", q->line ?: "");
}

static int by_time_between(const void *a, const void *b)
{
	const struct vs_between_row *p = VS_ITEM(struct vs_between_row, a);
	const struct vs_between_row *q = VS_ITEM(struct vs_between_row, b);

	return VS_COMPARE(q->ns, p->ns)
		       ?: VS_COMPARE(p->process->rank, q->process->rank)
				  ?: strcmp(p->after, q->after)
					     ?: strcmp(p->before ?: "", q->before ?: "");
}

/* By their texts, as each process numbers its own sites, and one line may have several. */
static void list_lines(struct vs_figures *figures, struct vs_table *table)
{
	VS_LOCAL_MAP(callers);

	VS_EACH_VALUE(struct vs_line_tally, each, figures->tally->lines) {
		const char *line;
		struct vs_line_row *row;

		if (!vs_is_chosen(figures->tally, each->at.process))
			continue;
		line = vs_site_of(&each->at).line;
		row = vs_map_ensure(&figures->line_rows,
				    VS_KEY(each->at.function, vs_digest_of(line)), sizeof(*row));
		row->function = vs_mpi_info(each->at.function)->name;
		row->line = line;
		row->ranks += !vs_map_put(&callers,
					  VS_KEY((uintptr_t)row, each->at.process->number), row);
		vs_add(&row->calls, each->calls);
		vs_add(&row->bytes, each->bytes);
		vs_add(&row->ns, each->ns);
	}
	VS_EACH_VALUE(struct vs_line_row, row, figures->line_rows)
		VS_PUSH(table->items, row);
	VS_SORT(table->items, by_time_in_calls);
}

const char *vs_place_name(struct vs_pool *pool, const char *function, const char *line)
{
	return vs_join(pool, function, " at ", line);
}

static const char *place_of(struct vs_pool *pool, const struct vs_mark *call)
{
	return call->process ? vs_place_name(pool, vs_mpi_info(call->function)->name,
					     vs_site_of(call).line)
			     : NULL;
}

static struct sum *sum_of(struct vs_map *sums, const struct vs_between_row *row)
{
	return vs_map_ensure(sums, VS_KEY(vs_digest_of(row->after), vs_digest_of(row->before)),
			     sizeof(struct sum));
}

static void list_betweens(struct vs_figures *figures, struct vs_table *table)
{
	struct vs_map sums = { 0 };
	int64_t others = -1;

	VS_EACH(party, figures->parties)
		others += party->process->runtime.layer != NULL;
	VS_EACH_VALUE(struct vs_between_tally, each, figures->tally->betweens) {
		const char *after = place_of(&figures->pool, &each->after);
		const char *before = place_of(&figures->pool, &each->before);
		struct vs_between_row *row =
			vs_map_ensure(&figures->between_rows,
				      VS_KEY(each->after.process->number, vs_digest_of(after),
					     vs_digest_of(before)),
				      sizeof(*row));

		*row = (struct vs_between_row){ each->after.process, after, before,
						row->times + each->times, .ns = row->ns };
		vs_add(&row->ns, each->ns);
		vs_add(&sum_of(&sums, row)->ns, each->ns);
	}
	VS_EACH_VALUE(struct vs_between_row, row, figures->between_rows) {
		row->others_ns = others > 0 ? (sum_of(&sums, row)->ns - row->ns) / others : 0;
		if (row->ns)
			VS_PUSH(table->items, row);
	}
	vs_map_clear(&sums, free);
	VS_SORT(table->items, by_time_between);
}

void vs_list_line_tables(struct vs_figures *figures)
{
	figures->tables[VS_TABLE_LINES].form = &lines;
	figures->tables[VS_TABLE_BETWEEN].form = &between;
	list_lines(figures, &figures->tables[VS_TABLE_LINES]);
	list_betweens(figures, &figures->tables[VS_TABLE_BETWEEN]);
}

const char *vs_between_name(struct vs_pool *pool, const char *after, const char *before)
{
	return before ? vs_text(pool, "between %s and %s", after, before)
		      : vs_text(pool, "after %s", after);
}

/* Not where it spends most: all ranks may share that. It must explain a tenth of a rank's wait. */
void vs_find_slow_part(struct vs_figures *figures)
{
	const struct vs_party *slow = figures->straggler;
	struct vs_pool *pool = &figures->pool;
	const struct vs_between_row *part = NULL;
	int64_t most;

	if (!slow)
		return;
	most = slow->tally->kept_waiting_ns / (int64_t)figures->parties.len / 10;
	VS_EACH_VALUE(struct vs_between_row, row, figures->between_rows) {
		if (row->process != slow->process || row->ns - row->others_ns <= most)
			continue;
		most = row->ns - row->others_ns;
		part = row;
	}
	if (!part)
		return;
	figures->slow_part = part;
	figures->where = vs_text(pool, "It spends %s %s; the others, %s on average",
				 vs_duration(pool, part->ns),
				 vs_between_name(pool, part->after, part->before),
				 vs_duration(pool, part->others_ns));
}
