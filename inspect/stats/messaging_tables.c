/* The tables of UCX and libfabric. */
#include "inspect/output.h"
#include "inspect/stats/figures.h"

#include <string.h>

static json_t *library_row(struct vs_figures *figures, const void *item)
{
	const struct vs_library_tally *own = item;

	return json_pack("[osIIIIIIIIo?]", vs_json_rank(own->process), own->library->layer->name,
			 own->sends.count, own->sends.bytes, own->received.count,
			 own->received.bytes, own->one_sided.count, own->one_sided.bytes,
			 own->refused, own->errors,
			 own->counts_polls ? json_integer(own->empty_polls) : NULL);
}

static const struct vs_table_form libraries = {
	"libraries", "UCX and libfabric",
	(const struct vs_column[]){ { "rank", "rank", VS_AS_NUMBER },
				    { "library", "library", VS_AS_TEXT },
				    { "messages_sent", "sent", VS_AS_NUMBER },
				    { "bytes_sent", "bytes", VS_AS_BYTES },
				    { "messages_received", "received", VS_AS_NUMBER },
				    { "bytes_received", "bytes", VS_AS_BYTES },
				    { "one_sided", "one-sided", VS_AS_NUMBER },
				    { "one_sided_bytes", "bytes", VS_AS_BYTES },
				    { "refused", "no room", VS_AS_NUMBER },
				    { "errors", "errors", VS_AS_NUMBER },
				    { "empty_polls", "polls of long waits", VS_AS_NUMBER },
				    { 0 } },
	library_row
};

static int by_process(const struct vs_process *p, const struct vs_process *q)
{
	if (!p || !q)
		return VS_COMPARE(!p, !q);
	return VS_COMPARE(p->rank, q->rank) ?: VS_COMPARE(p->number, q->number);
}

static int by_rank(const void *a, const void *b)
{
	const struct vs_library_tally *p = VS_ITEM(struct vs_library_tally, a);
	const struct vs_library_tally *q = VS_ITEM(struct vs_library_tally, b);

	return by_process(p->process, q->process)
		       ?: VS_COMPARE(p->library->layer->number, q->library->layer->number);
}

static int64_t bytes_of(const struct vs_traffic *traffic)
{
	int64_t bytes = traffic->sent.bytes;

	vs_add(&bytes, traffic->fetched.bytes);
	return bytes;
}

/* libfabric keeps its protocols to itself. */
static json_t *protocol_count(const struct vs_transport_tally *row, int64_t count)
{
	return row->library->sees_arrivals ? json_integer(count) : json_null();
}

static json_t *transport_row(struct vs_figures *figures, const void *item)
{
	const struct vs_transport_tally *row = item;
	const struct vs_traffic *traffic = &row->traffic;

	return json_pack("[osooIIooIIII]", vs_json_rank(row->process), row->library->layer->name,
			 vs_json_text(row->transport), vs_json_text(row->device),
			 traffic->sent.count + traffic->fetched.count, bytes_of(traffic),
			 protocol_count(row, traffic->eager),
			 protocol_count(row, traffic->rendezvous), traffic->refused,
			 traffic->errors, traffic->addressed, traffic->arrivals);
}

static const struct vs_table_form transports = {
	"transports", "Transports",
	(const struct vs_column[]){ { "rank", "rank", VS_AS_NUMBER },
				    { "library", "library", VS_AS_TEXT },
				    { "transport", "transport", VS_AS_TEXT },
				    { "device", "device", VS_AS_TEXT },
				    { "posts", "posts", VS_AS_NUMBER },
				    { "bytes", "bytes", VS_AS_BYTES },
				    { "eager", "eager", VS_AS_NUMBER },
				    { "rendezvous", "rndv", VS_AS_NUMBER },
				    { "refused", "no room", VS_AS_NUMBER },
				    { "errors", "errors", VS_AS_NUMBER },
				    { "addressed", "sent to it", VS_AS_NUMBER },
				    { "arrived", "arrived", VS_AS_NUMBER },
				    { 0 } },
	transport_row
};

static json_t *route_row(struct vs_figures *figures, const void *item)
{
	const struct vs_transport_tally *row = item;
	const struct vs_traffic *traffic = &row->traffic;

	return json_pack("[oo?sooIIIooII]", vs_json_rank(row->process),
			 row->peer ? vs_json_rank(row->peer) : NULL, row->library->layer->name,
			 vs_json_text(row->transport), vs_json_text(row->device),
			 traffic->sent.count + traffic->fetched.count, traffic->sent.bytes,
			 traffic->fetched.bytes, protocol_count(row, traffic->eager),
			 protocol_count(row, traffic->rendezvous), traffic->refused,
			 traffic->errors);
}

static const struct vs_table_form routes = { "routes", "Transports, by peer",
					     (const struct vs_column[]){
						     { "rank", "rank", VS_AS_NUMBER },
						     { "peer", "peer", VS_AS_NUMBER },
						     { "library", "library", VS_AS_TEXT },
						     { "transport", "transport", VS_AS_TEXT },
						     { "device", "device", VS_AS_TEXT },
						     { "posts", "posts", VS_AS_NUMBER },
						     { "bytes_sent", "sent", VS_AS_BYTES },
						     { "bytes_fetched", "fetched", VS_AS_BYTES },
						     { "eager", "eager", VS_AS_NUMBER },
						     { "rendezvous", "rndv", VS_AS_NUMBER },
						     { "refused", "no room", VS_AS_NUMBER },
						     { "errors", "errors", VS_AS_NUMBER },
						     { 0 } },
					     route_row };

static int by_trouble_and_bytes(const void *a, const void *b)
{
	const struct vs_transport_tally *p = VS_ITEM(struct vs_transport_tally, a);
	const struct vs_transport_tally *q = VS_ITEM(struct vs_transport_tally, b);

	if (p->traffic.errors != q->traffic.errors)
		return VS_COMPARE(q->traffic.errors, p->traffic.errors);
	if (bytes_of(&p->traffic) != bytes_of(&q->traffic))
		return VS_COMPARE(bytes_of(&q->traffic), bytes_of(&p->traffic));
	if (p->process != q->process || p->peer != q->peer)
		return by_process(p->process, q->process) ?: by_process(p->peer, q->peer);
	return strcmp(p->transport ?: "", q->transport ?: "")
		       ?: strcmp(p->device ?: "", q->device ?: "");
}

static json_t *time_at(const struct vs_histogram *times, unsigned percent)
{
	if (!times->count)
		return json_null();
	return json_integer(percent < 100 ? vs_quantile(times, percent) : times->most);
}

static json_t *operation_row(struct vs_figures *figures, const void *item)
{
	const struct vs_operation_tally *operation = item;
	const struct vs_histogram *times = &operation->times;
	bool is_call = strcmp(operation->call, VS_DELIVERY) != 0;

	return json_pack("[sso?o?Ioooo]", operation->library->layer->name, operation->call,
			 is_call ? json_integer(operation->posts.count) : NULL,
			 is_call ? json_integer(operation->posts.bytes) : NULL, times->count,
			 time_at(times, 50), time_at(times, 90), time_at(times, 99),
			 time_at(times, 100));
}

static const struct vs_table_form operations = {
	"operations", "Operations of UCX and libfabric, from post to completion",
	(const struct vs_column[]){ { "library", "library", VS_AS_TEXT },
				    { "call", "call", VS_AS_TEXT },
				    { "posts", "posts", VS_AS_NUMBER },
				    { "bytes", "bytes", VS_AS_BYTES },
				    { "completed", "completed", VS_AS_NUMBER },
				    { "p50_ns", "median", VS_AS_TIME },
				    { "p90_ns", "90%", VS_AS_TIME },
				    { "p99_ns", "99%", VS_AS_TIME },
				    { "max_ns", "most", VS_AS_TIME },
				    { 0 } },
	operation_row
};

static int by_use(const void *a, const void *b)
{
	const struct vs_operation_tally *p = VS_ITEM(struct vs_operation_tally, a);
	const struct vs_operation_tally *q = VS_ITEM(struct vs_operation_tally, b);

	return VS_COMPARE(q->posts.count ?: (int64_t)q->times.count,
			  p->posts.count ?: (int64_t)p->times.count)
		       ?: strcmp(p->call, q->call);
}

void vs_list_messaging_tables(struct vs_figures *figures)
{
	struct vs_table *tables = figures->tables;
	struct vs_tally *tally = figures->tally;

	tables[VS_TABLE_LIBRARIES].form = &libraries;
	tables[VS_TABLE_TRANSPORTS].form = &transports;
	tables[VS_TABLE_ROUTES].form = &routes;
	tables[VS_TABLE_OPERATIONS].form = &operations;
	VS_EACH_VALUE(struct vs_library_tally, own, tally->libraries)
		if (own->sends.count || own->received.count || own->one_sided.count ||
		    own->refused || own->errors || own->empty_polls)
			VS_PUSH(tables[VS_TABLE_LIBRARIES].items, own);
	VS_EACH_VALUE(struct vs_transport_tally, row, tally->transports)
		if (memcmp(&row->traffic, &(struct vs_traffic){ 0 }, sizeof(row->traffic)) != 0)
			VS_PUSH(tables[VS_TABLE_TRANSPORTS].items, row);
	VS_EACH_VALUE(struct vs_transport_tally, row, tally->routes)
		VS_PUSH(tables[VS_TABLE_ROUTES].items, row);
	VS_EACH_VALUE(struct vs_operation_tally, operation, tally->operations)
		if (operation->posts.count || operation->times.count)
			VS_PUSH(tables[VS_TABLE_OPERATIONS].items, operation);
	VS_SORT(tables[VS_TABLE_LIBRARIES].items, by_rank);
	VS_SORT(tables[VS_TABLE_TRANSPORTS].items, by_trouble_and_bytes);
	VS_SORT(tables[VS_TABLE_ROUTES].items, by_trouble_and_bytes);
	VS_SORT(tables[VS_TABLE_OPERATIONS].items, by_use);
}
