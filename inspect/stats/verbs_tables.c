/* The tables of work requests, latencies, queues and registrations. */
#include "inspect/output.h"
#include "inspect/stats/figures.h"
#include "replay/layers/verbs/names.h"
#include "replay/symbols/sites.h"
#include "tracepoints/schema.h"

static json_t *rank_row(struct vs_figures *figures, const void *item)
{
	const struct vs_party *party = item;
	const struct vs_process_tally *own = party->tally;

	return json_pack("[oIIIIIII]", vs_json_rank(party->process), own->sends.count,
			 own->sends.bytes, own->receives, own->refused, own->completions,
			 own->errors, own->flushes);
}

static const struct vs_table_form verbs = { "verbs", "Verbs",
					    (const struct vs_column[]){
						    { "rank", "rank", VS_AS_NUMBER },
						    { "sends", "sends", VS_AS_NUMBER },
						    { "bytes", "bytes", VS_AS_BYTES },
						    { "receives", "receives", VS_AS_NUMBER },
						    { "refused", "refused", VS_AS_NUMBER },
						    { "completions", "completions", VS_AS_NUMBER },
						    { "errors", "errors", VS_AS_NUMBER },
						    { "flushed", "flushed", VS_AS_NUMBER },
						    { 0 } },
					    rank_row };

static json_t *direct_qp_row(struct vs_figures *figures, const void *item)
{
	const struct vs_qp *qp = item;
	const struct vs_connection *here = vs_last_connection(qp);
	const struct vs_connection *there = here->peer ?: here->former_peer;

	return json_pack("[oIso?oo]", vs_json_rank(qp->created.process), (json_int_t)qp->qpn,
			 vs_qp_type_name(qp->type), there ? vs_json_rank(there->rtr.process) : NULL,
			 vs_json_text(qp->device ? qp->device->name : NULL),
			 vs_json_text(here->failed.at.process
					      ? vs_wc_status_name(here->failed.status)
					      : NULL));
}

static const struct vs_table_form direct_qps = {
	"direct_qps", "QPs whose posts are unseen, as they go straight to mlx5 rings",
	(const struct vs_column[]){ { "rank", "rank", VS_AS_NUMBER },
				    { "qpn", "QP", VS_AS_QPN },
				    { "type", "type", VS_AS_TEXT },
				    { "peer", "peer", VS_AS_NUMBER },
				    { "device", "device", VS_AS_TEXT },
				    { "error", "first error", VS_AS_TEXT },
				    { 0 } },
	direct_qp_row
};

static int by_failure(const void *a, const void *b)
{
	const struct vs_qp *p = VS_ITEM(struct vs_qp, a), *q = VS_ITEM(struct vs_qp, b);

	return VS_COMPARE(!vs_last_connection(p)->failed.at.process, !vs_last_connection(q)->failed.at.process)
		       ?: VS_COMPARE(p->created.process->rank, q->created.process->rank)
				  ?: VS_COMPARE(p->id, q->id);
}

/* Libraries also make QPs only to try the device out. */
static void list_direct_qps(struct vs_table *table, const struct vs_job *job)
{
	table->form = &direct_qps;
	VS_EACH(process, job->processes) {
		VS_EACH_QP(qp, *process)
			if (vs_is_driven_directly(qp) && vs_last_connection(qp))
				VS_PUSH(table->items, qp);
	}
	VS_SORT(table->items, by_failure);
}

static json_t *request_row(struct vs_figures *figures, const void *item)
{
	const struct vs_volume *volume = item;

	return json_pack("[sII]", vs_wr_opcode_name(volume - figures->tally->requests),
			 volume->count, volume->bytes);
}

static const struct vs_table_form requests = { "work_requests", "Work requests",
					       (const struct vs_column[]){
						       { "opcode", "opcode", VS_AS_TEXT },
						       { "posts", "posts", VS_AS_NUMBER },
						       { "bytes", "bytes", VS_AS_BYTES },
						       { 0 } },
					       request_row };

static json_t *latency_row(struct vs_figures *figures, const void *item)
{
	const struct vs_histogram *times = item;
	const char *name = "delivery";

	for (unsigned opcode = 0; opcode < VS_OPCODES; opcode++)
		if (figures->tally->latencies[opcode] == times)
			name = vs_wc_opcode_name(opcode);
	return json_pack("[sIIIIII]", name, times->count, times->least, vs_quantile(times, 50),
			 vs_quantile(times, 90), vs_quantile(times, 99), times->most);
}

static const struct vs_table_form latencies = { "latencies", "From post to polled completion",
						(const struct vs_column[]){
							{ "completion", "completion", VS_AS_TEXT },
							{ "count", "count", VS_AS_NUMBER },
							{ "min_ns", "least", VS_AS_TIME },
							{ "p50_ns", "median", VS_AS_TIME },
							{ "p90_ns", "90%", VS_AS_TIME },
							{ "p99_ns", "99%", VS_AS_TIME },
							{ "max_ns", "most", VS_AS_TIME },
							{ 0 } },
						latency_row };

const char *vs_queue_kind_name(enum vs_queue_kind kind)
{
	static const char *const names[] = { "send", "receive", "shared receive", "completion" };

	return names[kind];
}

static json_t *queue_row(struct vs_figures *figures, const void *item)
{
	const struct vs_queue_tally *queue = item;

	return json_pack("[oso?Io?o?I]", vs_json_rank(queue->process),
			 vs_queue_kind_name(queue->kind),
			 queue->kind <= VS_RECEIVE_QUEUE ? json_integer(queue->qpn) : NULL,
			 queue->high_water, queue->capacity ? json_integer(queue->capacity) : NULL,
			 queue->kind != VS_COMPLETION_QUEUE ? json_integer(queue->posts) : NULL,
			 queue->refused);
}

static const struct vs_table_form queues = { "queues", "Queues",
					     (const struct vs_column[]){
						     { "rank", "rank", VS_AS_NUMBER },
						     { "kind", "queue", VS_AS_TEXT },
						     { "qpn", "QP", VS_AS_QPN },
						     { "high_water", "high water", VS_AS_NUMBER },
						     { "capacity", "capacity", VS_AS_NUMBER },
						     { "posts", "posts", VS_AS_NUMBER },
						     { "refused", "refused", VS_AS_NUMBER },
						     { 0 } },
					     queue_row };

/* Receive queues are kept full on purpose, so one that is counts as half full. */
static double pressure(const struct vs_queue_tally *queue)
{
	bool receives = queue->kind == VS_RECEIVE_QUEUE || queue->kind == VS_SHARED_QUEUE;

	return queue->capacity
		       ? (double)queue->high_water / (double)queue->capacity / (receives ? 2 : 1)
		       : 0;
}

static int by_pressure(const void *a, const void *b)
{
	const struct vs_queue_tally *p = VS_ITEM(struct vs_queue_tally, a);
	const struct vs_queue_tally *q = VS_ITEM(struct vs_queue_tally, b);

	if (p->refused != q->refused)
		return VS_COMPARE(q->refused, p->refused);
	if (pressure(p) != pressure(q))
		return VS_COMPARE(pressure(q), pressure(p));
	if (p->process->rank != q->process->rank)
		return VS_COMPARE(p->process->rank, q->process->rank);
	return VS_COMPARE(p->object, q->object) ?: VS_COMPARE(p->kind, q->kind);
}

static json_t *registration_row(struct vs_figures *figures, const void *item)
{
	const struct vs_party *party = item;
	const struct vs_registration_tally *own = &party->tally->registrations;

	return json_pack("[oIIIIIIo]", vs_json_rank(party->process), own->made.count,
			 own->made.bytes, own->released, own->failed, own->most_pinned,
			 own->repeated,
			 vs_json_text(own->repeated ? vs_site_of(&own->repeat).line : NULL));
}

static const struct vs_table_form registrations = {
	"registrations", "Memory registration",
	(const struct vs_column[]){ { "rank", "rank", VS_AS_NUMBER },
				    { "registered", "registered", VS_AS_NUMBER },
				    { "bytes", "bytes", VS_AS_BYTES },
				    { "deregistered", "deregistered", VS_AS_NUMBER },
				    { "failed", "failed", VS_AS_NUMBER },
				    { "most_pinned_bytes", "most pinned", VS_AS_BYTES },
				    { "repeated", "repeated", VS_AS_NUMBER },
				    { "repeated_at", "last repeated at", VS_AS_TEXT },
				    { 0 } },
	registration_row
};

static int by_churn(const void *a, const void *b)
{
	const struct vs_party *p = VS_ITEM(struct vs_party, a), *q = VS_ITEM(struct vs_party, b);
	const struct vs_registration_tally *x = &p->tally->registrations;
	const struct vs_registration_tally *y = &q->tally->registrations;

	if (x->failed != y->failed)
		return VS_COMPARE(y->failed, x->failed);
	return VS_COMPARE(y->made.count, x->made.count) ?: VS_COMPARE(p, q);
}

void vs_list_verbs_tables(struct vs_figures *figures)
{
	struct vs_table *tables = figures->tables;
	struct vs_tally *tally = figures->tally;

	tables[VS_TABLE_VERBS].form = &verbs;
	tables[VS_TABLE_REQUESTS].form = &requests;
	tables[VS_TABLE_LATENCIES].form = &latencies;
	tables[VS_TABLE_QUEUES].form = &queues;
	tables[VS_TABLE_REGISTRATIONS].form = &registrations;
	VS_EACH(party, figures->parties) {
		const struct vs_process_tally *own = party->tally;

		if (own->sends.count || own->receives || own->refused || own->completions)
			VS_PUSH(tables[VS_TABLE_VERBS].items, party);
		if (own->registrations.made.count || own->registrations.failed)
			VS_PUSH(tables[VS_TABLE_REGISTRATIONS].items, party);
	}
	for (size_t i = 0; i < VS_OPCODES; i++) {
		if (tally->requests[i].count)
			VS_PUSH(tables[VS_TABLE_REQUESTS].items, &tally->requests[i]);
		if (tally->latencies[i])
			VS_PUSH(tables[VS_TABLE_LATENCIES].items, tally->latencies[i]);
	}
	if (tally->delivery.count)
		VS_PUSH(tables[VS_TABLE_LATENCIES].items, &tally->delivery);
	VS_EACH_VALUE(struct vs_queue_tally, queue, tally->queues)
		if (queue->high_water || queue->refused)
			VS_PUSH(tables[VS_TABLE_QUEUES].items, queue);
	list_direct_qps(&tables[VS_TABLE_DIRECT_QPS], tally->job);
	VS_SORT(tables[VS_TABLE_QUEUES].items, by_pressure);
	VS_SORT(tables[VS_TABLE_REGISTRATIONS].items, by_churn);
}
