/* The tables of ranks, their waits, MPI's calls and communicators, and the matrix. */
#include "inspect/output.h"
#include "inspect/stats/figures.h"
#include "replay/layers/mpi/names.h"

#include <string.h>

static json_t *rank_row(struct vs_figures *figures, const void *item)
{
	const struct vs_party *party = item;
	const struct vs_process_tally *own = party->tally;

	return json_pack("[ooIIIIIIII]", vs_json_rank(party->process),
			 vs_json_text(party->process->host), own->events, own->mpi_calls,
			 own->mpi_ns, own->sent.count, own->sent.bytes, own->received.count,
			 own->received.bytes, own->collectives);
}

static const struct vs_table_form ranks = {
	"ranks", "Ranks",
	(const struct vs_column[]){ { "rank", "rank", VS_AS_NUMBER },
				    { "host", "host", VS_AS_TEXT },
				    { "events", "events", VS_AS_NUMBER },
				    { "mpi_calls", "MPI calls", VS_AS_NUMBER },
				    { "mpi_ns", "in MPI", VS_AS_TIME },
				    { "messages_sent", "sent", VS_AS_NUMBER },
				    { "bytes_sent", "bytes", VS_AS_BYTES },
				    { "messages_received", "received", VS_AS_NUMBER },
				    { "bytes_received", "bytes", VS_AS_BYTES },
				    { "collectives", "collectives", VS_AS_NUMBER },
				    { 0 } },
	rank_row
};

static json_t *waiting_row(struct vs_figures *figures, const void *item)
{
	const struct vs_party *party = item;

	return json_pack("[ooII]", vs_json_rank(party->process), vs_json_text(party->process->host),
			 party->tally->kept_waiting_ns, party->tally->waited_ns);
}

static const struct vs_table_form waiting = {
	"waiting", "Who keeps the others waiting",
	(const struct vs_column[]){ { "rank", "rank", VS_AS_NUMBER },
				    { "host", "host", VS_AS_TEXT },
				    { "kept_waiting_ns", "others waited for it", VS_AS_TIME },
				    { "waited_ns", "it waited for others", VS_AS_TIME },
				    { 0 } },
	waiting_row
};

static int by_blame(const void *a, const void *b)
{
	const struct vs_party *p = VS_ITEM(struct vs_party, a), *q = VS_ITEM(struct vs_party, b);

	return VS_COMPARE(q->tally->kept_waiting_ns, p->tally->kept_waiting_ns) ?: VS_COMPARE(p, q);
}

static json_t *call_row(struct vs_figures *figures, const void *item)
{
	const struct vs_call_tally *call = item;

	return json_pack("[sIIIII]", vs_mpi_info(call - figures->tally->calls)->name, call->calls,
			 call->unfinished, call->bytes, call->ns, call->longest);
}

static const struct vs_table_form calls = {
	"mpi_calls", "MPI calls",
	(const struct vs_column[]){ { "function", "function", VS_AS_TEXT },
				    { "calls", "calls", VS_AS_NUMBER },
				    { "unfinished", "never returned", VS_AS_NUMBER },
				    { "message_bytes", "message bytes", VS_AS_BYTES },
				    { "total_ns", "time", VS_AS_TIME },
				    { "longest_ns", "longest", VS_AS_TIME },
				    { 0 } },
	call_row
};

static int by_time(const void *a, const void *b)
{
	const struct vs_call_tally *p = VS_ITEM(struct vs_call_tally, a);
	const struct vs_call_tally *q = VS_ITEM(struct vs_call_tally, b);

	return VS_COMPARE(q->ns, p->ns) ?: VS_COMPARE(p, q);
}

/* All communicators from one line of the program. */
struct place {
	const char *name;
	int64_t messages, bytes, collectives;
};

static json_t *place_row(struct vs_figures *figures, const void *item)
{
	const struct place *place = item;

	return json_pack("[oIII]", vs_json_text(place->name), place->messages, place->bytes,
			 place->collectives);
}

static const struct vs_table_form communicators = {
	"communicators", "Communicators",
	(const struct vs_column[]){ { "name", "communicator", VS_AS_TEXT },
				    { "messages", "messages", VS_AS_NUMBER },
				    { "bytes", "bytes", VS_AS_BYTES },
				    { "collective_calls", "collective calls", VS_AS_NUMBER },
				    { 0 } },
	place_row
};

static int by_use(const void *a, const void *b)
{
	const struct place *p = VS_ITEM(struct place, a), *q = VS_ITEM(struct place, b);

	return VS_COMPARE(q->messages + q->collectives, p->messages + p->collectives)
		       ?: strcmp(p->name, q->name);
}

static void list_communicators(struct vs_figures *figures, struct vs_table *table)
{
	VS_EACH_VALUE(struct vs_comm_tally, each, figures->tally->comms) {
		struct vs_comm sample = { .builtin = each->builtin, .made = each->made };
		struct place *place;
		const char *name;

		sample.made.turn = 0;
		name = vs_comm_name(&figures->pool, &sample);
		place = vs_map_ensure(&figures->places, VS_KEY(vs_digest(name, strlen(name))),
				      sizeof(*place));
		place->name = name;
		vs_add(&place->messages, each->messages.count);
		vs_add(&place->bytes, each->messages.bytes);
		vs_add(&place->collectives, each->collectives);
	}
	VS_EACH_VALUE(struct place, place, figures->places)
		VS_PUSH(table->items, place);
	VS_SORT(table->items, by_use);
}

static json_t *pair_row(struct vs_figures *figures, const void *item)
{
	const struct vs_pair_tally *pair = item;

	return json_pack("[ooIIIIIIII]", vs_json_rank(pair->from), vs_json_rank(pair->to),
			 pair->mpi.count, pair->mpi.bytes, pair->one_sided.count,
			 pair->one_sided.bytes, pair->verbs.count, pair->verbs.bytes,
			 pair->library.count, pair->library.bytes);
}

static const struct vs_table_form matrix = {
	"matrix", "Rank to rank",
	(const struct vs_column[]){ { "from", "from", VS_AS_NUMBER },
				    { "to", "to", VS_AS_NUMBER },
				    { "messages", "MPI messages", VS_AS_NUMBER },
				    { "bytes", "bytes", VS_AS_BYTES },
				    { "accesses", "one-sided", VS_AS_NUMBER },
				    { "access_bytes", "bytes", VS_AS_BYTES },
				    { "work_requests", "work requests", VS_AS_NUMBER },
				    { "verbs_bytes", "bytes", VS_AS_BYTES },
				    { "operations", "UCX, libfabric", VS_AS_NUMBER },
				    { "operation_bytes", "bytes", VS_AS_BYTES },
				    { 0 } },
	pair_row
};

static int64_t weight_of(const struct vs_pair_tally *pair)
{
	int64_t bytes = pair->mpi.bytes;

	vs_add(&bytes, pair->one_sided.bytes);
	vs_add(&bytes, pair->verbs.bytes);
	vs_add(&bytes, pair->library.bytes);
	return bytes;
}

static int by_bytes(const void *a, const void *b)
{
	const struct vs_pair_tally *p = VS_ITEM(struct vs_pair_tally, a);
	const struct vs_pair_tally *q = VS_ITEM(struct vs_pair_tally, b);

	return VS_COMPARE(weight_of(q), weight_of(p))
		       ?: VS_COMPARE(p->from->rank, q->from->rank)
				  ?: VS_COMPARE(p->to->rank, q->to->rank);
}

void vs_list_mpi_tables(struct vs_figures *figures)
{
	struct vs_table *tables = figures->tables;
	struct vs_tally *tally = figures->tally;

	tables[VS_TABLE_RANKS].form = &ranks;
	tables[VS_TABLE_WAITING].form = &waiting;
	tables[VS_TABLE_CALLS].form = &calls;
	tables[VS_TABLE_COMMUNICATORS].form = &communicators;
	tables[VS_TABLE_MATRIX].form = &matrix;
	VS_EACH(party, figures->parties) {
		VS_PUSH(tables[VS_TABLE_RANKS].items, party);
		if (party->tally->kept_waiting_ns || party->tally->waited_ns)
			VS_PUSH(tables[VS_TABLE_WAITING].items, party);
	}
	for (size_t i = 0; i < VS_COUNT(tally->calls); i++)
		if (tally->calls[i].calls || tally->calls[i].ns)
			VS_PUSH(tables[VS_TABLE_CALLS].items, &tally->calls[i]);
	VS_EACH_VALUE(struct vs_pair_tally, pair, tally->pairs)
		VS_PUSH(tables[VS_TABLE_MATRIX].items, pair);
	list_communicators(figures, &tables[VS_TABLE_COMMUNICATORS]);
	VS_SORT(tables[VS_TABLE_WAITING].items, by_blame);
	VS_SORT(tables[VS_TABLE_CALLS].items, by_time);
	VS_SORT(tables[VS_TABLE_MATRIX].items, by_bytes);
}
