/* The tables of windows and files. A row has all that one line of the program made. */
#include "inspect/output.h"
#include "inspect/stats/figures.h"
#include "replay/layers/mpi/names.h"

#include <string.h>

struct file_row {
	const struct line *line;
	const struct vs_io_tally *io;
};

struct line {
	const char *name;
	struct vs_site_tally sum;
	struct file_row rows[2];
};

static json_t *window_row(struct vs_figures *figures, const void *item)
{
	const struct line *line = item;
	const struct vs_site_tally *sum = &line->sum;

	return json_pack("[oIIIIIII]", vs_json_text(line->name), sum->made, sum->puts.count,
			 sum->puts.bytes, sum->gets.count, sum->gets.bytes, sum->atomics.count,
			 sum->atomics.bytes);
}

static const struct vs_table_form windows = { "windows", "Windows",
					      (const struct vs_column[]){
						      { "name", "made by", VS_AS_TEXT },
						      { "made", "windows", VS_AS_NUMBER },
						      { "puts", "puts", VS_AS_NUMBER },
						      { "put_bytes", "bytes", VS_AS_BYTES },
						      { "gets", "gets", VS_AS_NUMBER },
						      { "get_bytes", "bytes", VS_AS_BYTES },
						      { "atomics", "atomics", VS_AS_NUMBER },
						      { "atomic_bytes", "bytes", VS_AS_BYTES },
						      { 0 } },
					      window_row };

static json_t *epoch_row(struct vs_figures *figures, const void *item)
{
	const struct line *line = item;
	const struct vs_site_tally *sum = &line->sum;

	return json_pack("[oIIIIIII]", vs_json_text(line->name), sum->fences, sum->fence_ns,
			 sum->locks, sum->lock_ns, sum->held_ns, sum->flush_ns, sum->group_ns);
}

static const struct vs_table_form epochs = { "epochs", "Epochs",
					     (const struct vs_column[]){
						     { "name", "window made by", VS_AS_TEXT },
						     { "fences", "fences", VS_AS_NUMBER },
						     { "fence_ns", "time", VS_AS_TIME },
						     { "locks", "locks", VS_AS_NUMBER },
						     { "lock_wait_ns", "waiting", VS_AS_TIME },
						     { "lock_held_ns", "held", VS_AS_TIME },
						     { "flush_ns", "flush, unlock", VS_AS_TIME },
						     { "group_ns", "post to wait", VS_AS_TIME },
						     { 0 } },
					     epoch_row };

static json_t *file_row(struct vs_figures *figures, const void *item)
{
	const struct file_row *row = item;
	const struct vs_io_tally *io = row->io;

	return json_pack("[oIsIIIIIII]", vs_json_text(row->line->name), row->line->sum.made,
			 io == &row->line->sum.collective ? "collective" : "independent",
			 io->reads.count, io->reads.bytes, io->read_ns, io->writes.count,
			 io->writes.bytes, io->write_ns, io->other_ns);
}

static const struct vs_table_form files = { "files", "Files",
					    (const struct vs_column[]){
						    { "name", "opened by", VS_AS_TEXT },
						    { "opened", "files", VS_AS_NUMBER },
						    { "calls", "calls", VS_AS_TEXT },
						    { "reads", "reads", VS_AS_NUMBER },
						    { "read_bytes", "bytes", VS_AS_BYTES },
						    { "read_ns", "time", VS_AS_TIME },
						    { "writes", "writes", VS_AS_NUMBER },
						    { "write_bytes", "bytes", VS_AS_BYTES },
						    { "write_ns", "time", VS_AS_TIME },
						    { "other_ns", "other calls", VS_AS_TIME },
						    { 0 } },
					    file_row };

static int64_t total(int64_t a, int64_t b, int64_t c)
{
	vs_add(&a, b);
	vs_add(&a, c);
	return a;
}

static int64_t bytes_of(const struct vs_site_tally *sum)
{
	return total(sum->puts.bytes, sum->gets.bytes, sum->atomics.bytes);
}

static int64_t waiting_of(const struct vs_site_tally *sum)
{
	return total(sum->fence_ns, sum->group_ns, total(sum->lock_ns, sum->flush_ns, 0));
}

static int64_t time_of(const struct vs_io_tally *io)
{
	return total(io->read_ns, io->write_ns, io->other_ns);
}

static int by_bytes(const void *a, const void *b)
{
	const struct line *p = VS_ITEM(struct line, a), *q = VS_ITEM(struct line, b);

	return VS_COMPARE(bytes_of(&q->sum), bytes_of(&p->sum)) ?: strcmp(p->name, q->name);
}

static int by_waiting(const void *a, const void *b)
{
	const struct line *p = VS_ITEM(struct line, a), *q = VS_ITEM(struct line, b);

	return VS_COMPARE(waiting_of(&q->sum), waiting_of(&p->sum)) ?: strcmp(p->name, q->name);
}

static int by_time(const void *a, const void *b)
{
	const struct file_row *p = VS_ITEM(struct file_row, a), *q = VS_ITEM(struct file_row, b);

	return VS_COMPARE(time_of(q->io), time_of(p->io))
		       ?: strcmp(p->line->name, q->line->name) ?: VS_COMPARE(p, q);
}

static void merge_volume(struct vs_volume *sum, struct vs_volume more)
{
	vs_add_volume(sum, more.count, more.bytes);
}

static void merge_io(struct vs_io_tally *sum, const struct vs_io_tally *more)
{
	vs_add(&sum->calls, more->calls);
	merge_volume(&sum->reads, more->reads);
	merge_volume(&sum->writes, more->writes);
	vs_add(&sum->read_ns, more->read_ns);
	vs_add(&sum->write_ns, more->write_ns);
	vs_add(&sum->other_ns, more->other_ns);
}

static void merge(struct vs_site_tally *sum, const struct vs_site_tally *more)
{
	sum->type = more->type;
	vs_add(&sum->made, more->made);
	merge_volume(&sum->puts, more->puts);
	merge_volume(&sum->gets, more->gets);
	merge_volume(&sum->atomics, more->atomics);
	vs_add(&sum->fences, more->fences);
	vs_add(&sum->fence_ns, more->fence_ns);
	vs_add(&sum->locks, more->locks);
	vs_add(&sum->lock_ns, more->lock_ns);
	vs_add(&sum->held_ns, more->held_ns);
	vs_add(&sum->flush_ns, more->flush_ns);
	vs_add(&sum->group_ns, more->group_ns);
	merge_io(&sum->collective, &more->collective);
	merge_io(&sum->independent, &more->independent);
}

static void gather_lines(struct vs_figures *figures)
{
	VS_EACH_VALUE(struct vs_site_tally, site, figures->tally->sites) {
		struct vs_mark at = site->at;
		struct line *line;
		const char *name;

		at.turn = 0;
		name = vs_join(&figures->pool, vs_call_name(&figures->pool, &at), " at ",
			       vs_site_of(&at).line);
		line = vs_map_ensure(&figures->lines, VS_KEY(vs_digest(name, strlen(name))),
				     sizeof(*line));
		line->name = name;
		merge(&line->sum, site);
	}
}

/* A file that was only opened still gets a row. */
static void list_file(struct vs_table *table, struct line *line)
{
	line->rows[0] = (struct file_row){ line, &line->sum.collective };
	line->rows[1] = (struct file_row){ line, &line->sum.independent };
	if (line->sum.collective.calls || !line->sum.independent.calls)
		VS_PUSH(table->items, &line->rows[0]);
	if (line->sum.independent.calls)
		VS_PUSH(table->items, &line->rows[1]);
}

void vs_list_window_tables(struct vs_figures *figures)
{
	struct vs_table *tables = figures->tables;

	tables[VS_TABLE_WINDOWS].form = &windows;
	tables[VS_TABLE_EPOCHS].form = &epochs;
	tables[VS_TABLE_FILES].form = &files;
	gather_lines(figures);
	VS_EACH_VALUE(struct line, line, figures->lines) {
		if (line->sum.type == VS_FILE)
			list_file(&tables[VS_TABLE_FILES], line);
		else
			VS_PUSH(tables[VS_TABLE_WINDOWS].items, line);
		if (waiting_of(&line->sum) || line->sum.held_ns)
			VS_PUSH(tables[VS_TABLE_EPOCHS].items, line);
	}
	VS_SORT(tables[VS_TABLE_WINDOWS].items, by_bytes);
	VS_SORT(tables[VS_TABLE_EPOCHS].items, by_waiting);
	VS_SORT(tables[VS_TABLE_FILES].items, by_time);
}
