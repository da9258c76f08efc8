/* The tally's counts of NCCL's operations, and their table. */
#include "replay/layers/nccl/nccl.h"
#include "inspect/output.h"
#include "inspect/stats/figures.h"
#include "tracepoints/schema.h"

#include <sys/param.h>

/* One member's calls of one function. Its communicator may not be known until later. */
struct calls {
	const struct vs_nccl_member *member;
	enum vs_nccl_function function;
	struct vs_volume volume;
	struct vs_volume before; /* the latest, which may yet fail */
};

/* Those of all members. */
struct row {
	const struct vs_nccl_comm *comm; /* or NULL */
	enum vs_nccl_function function;
	struct vs_volume volume;
	size_t callers;
	int64_t fewest, most;
};

/* NCCL discards an empty collective, so the members need not agree on those. */
static void count_post(struct vs_tally *tally, const struct vs_process *process,
		       const struct vs_ev_nccl_post *post)
{
	const struct vs_nccl_member *member = vs_nccl_member(process, post->comm);
	struct calls *calls =
		vs_map_ensure(&tally->nccl_calls,
			      VS_KEY(process->number, post->comm, post->function), sizeof(*calls));

	*calls = (struct calls){ member, post->function, calls->volume, calls->volume };
	if (post->number)
		vs_add_volume(
			&calls->volume, 1,
			(int64_t)vs_nccl_bytes(&(struct vs_nccl_op){ .function = post->function,
								     .datatype = post->datatype,
								     .count = post->count }));
	vs_tally_of(tally, process)->uses_library = true;
}

void vs_tally_nccl(struct vs_tally *tally, const struct vs_event *event)
{
	const struct vs_process *process = tally->job->joined.at.process;
	const struct vs_ev_nccl_error *error = &event->as.nccl_error;
	struct calls *calls;

	if (event->id == VS_EV_nccl_post) {
		count_post(tally, process, &event->as.nccl_post);
		return;
	}
	calls = vs_map_get(&tally->nccl_calls,
			   VS_KEY(process->number, error->comm, error->function));
	if (calls)
		calls->volume = calls->before;
}

static json_t *nccl_row(struct vs_figures *figures, const void *item)
{
	const struct row *row = item;
	const struct vs_nccl_comm *comm = row->comm;

	return json_pack(
		"[o?oo?sIIII]", comm ? json_integer((json_int_t)comm->number) : NULL,
		vs_json_text(comm ? comm->name : NULL), comm ? json_integer(comm->size) : NULL,
		vs_nccl_function_name(row->function), row->volume.count, row->volume.bytes,
		comm && row->callers < vs_map_count(&comm->members) ? 0 : row->fewest, row->most);
}

static const struct vs_table_form nccl = { "nccl", "NCCL",
					   (const struct vs_column[]){
						   { "communicator", "communicator", VS_AS_NUMBER },
						   { "name", "name", VS_AS_TEXT },
						   { "members", "members", VS_AS_NUMBER },
						   { "function", "function", VS_AS_TEXT },
						   { "calls", "calls", VS_AS_NUMBER },
						   { "bytes", "bytes", VS_AS_BYTES },
						   { "fewest", "fewest by a member", VS_AS_NUMBER },
						   { "most", "most", VS_AS_NUMBER },
						   { 0 } },
					   nccl_row };

static size_t number_of(const struct vs_nccl_comm *comm)
{
	return comm ? comm->number : SIZE_MAX;
}

static int by_communicator(const void *a, const void *b)
{
	const struct row *p = VS_ITEM(struct row, a), *q = VS_ITEM(struct row, b);

	return VS_COMPARE(number_of(p->comm), number_of(q->comm))
		       ?: VS_COMPARE(p->function, q->function);
}

void vs_list_nccl_table(struct vs_figures *figures)
{
	struct vs_table *table = &figures->tables[VS_TABLE_NCCL];

	table->form = &nccl;
	VS_EACH_VALUE(struct calls, calls, figures->tally->nccl_calls) {
		const struct vs_nccl_comm *comm = calls->member ? calls->member->comm : NULL;
		struct row *row;

		if (!calls->volume.count)
			continue;
		row = vs_map_ensure(&figures->nccl_rows, VS_KEY(number_of(comm), calls->function),
				    sizeof(*row));
		if (!row->callers++) {
			*row = (struct row){ comm, calls->function, .callers = 1,
					     .fewest = INT64_MAX };
			VS_PUSH(table->items, row);
		}
		vs_add_volume(&row->volume, calls->volume.count, calls->volume.bytes);
		row->fewest = MIN(row->fewest, calls->volume.count);
		row->most = MAX(row->most, calls->volume.count);
	}
	VS_SORT(table->items, by_communicator);
}
