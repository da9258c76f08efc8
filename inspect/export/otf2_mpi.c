/* MPI's messages and collectives in OTF2's terms. */
#include "inspect/export/otf2.h"
#include "tracepoints/schema.h"

#include <string.h>
#include <sys/param.h>

#define NO_OPERATION UINT8_MAX

OTF2_RegionRole vs_otf2_role(unsigned function)
{
	const struct vs_mpi_info *info = vs_mpi_info(function);

	if (info->kind == VS_KIND_MESSAGE || info->kind == VS_KIND_PROBE)
		return OTF2_REGION_ROLE_POINT2POINT;
	switch (info->variety) {
	case VS_IS_BARRIER:
		return vs_mpi_takes(info, 'N') ? OTF2_REGION_ROLE_COLL_OTHER
					       : OTF2_REGION_ROLE_BARRIER;
	case VS_IS_BCAST:
	case VS_IS_SCATTER:
		return OTF2_REGION_ROLE_COLL_ONE2ALL;
	case VS_IS_GATHER:
	case VS_IS_REDUCE:
	case VS_IS_ALLGATHER:
	case VS_IS_ALLTOALL:
		if (strcasestr(info->name, "scan"))
			return OTF2_REGION_ROLE_COLL_OTHER;
		return vs_mpi_takes(info, 'r') ? OTF2_REGION_ROLE_COLL_ALL2ONE
					       : OTF2_REGION_ROLE_COLL_ALL2ALL;
	case VS_IS_NEIGHBOR:
		return OTF2_REGION_ROLE_COLL_OTHER;
	case VS_IS_RMA:
		return OTF2_REGION_ROLE_RMA;
	case VS_IS_IO:
		return OTF2_REGION_ROLE_FILE_IO;
	default:
		return OTF2_REGION_ROLE_FUNCTION;
	}
}

void vs_otf2_free_requests(void *requests)
{
	if (requests)
		vs_map_clear(requests, free);
	free(requests);
}

struct vs_map *vs_otf2_requests(struct vs_otf2 *otf2, const struct vs_lane *lane)
{
	return vs_map_ensure(&otf2->requests, VS_KEY(lane->process->number), sizeof(struct vs_map));
}

/* A blocking collective goes by its call's `seq`, which may also be some operation's id. */
static struct vs_key key_of(uint32_t id, enum vs_record_kind end)
{
	return VS_KEY(id, end == VS_R_COLLECTIVE_DONE || end == VS_R_RMA_COLLECTIVE_DONE);
}

void vs_otf2_open_request(struct vs_otf2 *otf2, struct vs_lane *lane, struct vs_otf2_record record,
			  enum vs_record_kind start, enum vs_record_kind end)
{
	record.kind = start;
	vs_otf2_add(otf2, lane, record);
	record.kind = end;
	free(vs_map_put(vs_otf2_requests(otf2, lane), key_of(record.request, end),
			vs_copy(&record, 1, sizeof(record))));
}

/* Does nothing unless the operation is open and ends in that way. */
static void close_request(struct vs_otf2 *otf2, struct vs_lane *lane, uint32_t id,
			  enum vs_record_kind end)
{
	struct vs_map *requests = vs_otf2_requests(otf2, lane);
	const struct vs_otf2_record *record = vs_map_get(requests, key_of(id, end));

	if (!record || record->kind != end)
		return;
	vs_otf2_add(otf2, lane, *record);
	free(vs_map_take(requests, key_of(id, end)));
}

static bool has_request(const struct vs_op *op)
{
	return vs_mpi_takes(vs_mpi_info(op->at.function), 'q');
}

static struct vs_otf2_record record_of(const struct vs_otf2 *otf2, const struct vs_op *op)
{
	return (struct vs_otf2_record){ .comm = vs_otf2_ref(otf2, op->comm), .request = op->id };
}

static void start_send(struct vs_otf2 *otf2, struct vs_lane *lane, const struct vs_op *op,
		       const struct vs_ev_mpi_send *send)
{
	struct vs_otf2_record record = record_of(otf2, op);

	record.kind = VS_R_SEND;
	record.peer = (uint32_t)send->peer;
	record.tag = (uint32_t)op->tag;
	record.bytes = (uint64_t)MAX(op->bytes, 0);
	if (has_request(op))
		vs_otf2_open_request(otf2, lane, record, VS_R_ISEND, VS_R_ISEND_DONE);
	else
		vs_otf2_add(otf2, lane, record);
}

/* Viewers pair messages by counting them, so a receive without its send would mislead them. */
static void end_receive(struct vs_otf2 *otf2, struct vs_lane *lane, const struct vs_op *op,
			const struct vs_ev_mpi_done *done, bool was_requested)
{
	struct vs_otf2_record record = record_of(otf2, op);

	if (vs_source_of(op->comm, op->self, done->source) == VS_NO_MEMBER || op->took_unseen ||
	    (op->partner.process && op->partner.time < otf2->window.from))
		return;
	record.kind = was_requested ? VS_R_IRECV_DONE : VS_R_RECV;
	record.peer = (uint32_t)done->source;
	record.tag = (uint32_t)done->tag;
	record.bytes = (uint64_t)MAX(done->bytes, 0);
	vs_otf2_add(otf2, lane, record);
}

static void end_operation(struct vs_otf2 *otf2, struct vs_lane *lane, const struct vs_op *op,
			  const struct vs_ev_mpi_done *done)
{
	struct vs_otf2_record *end = vs_map_take(vs_otf2_requests(otf2, lane), VS_KEY(op->id));

	if (end && done->cancelled && end->kind != VS_R_IO_DONE)
		end->kind = VS_R_CANCELLED;
	if (op->kind == VS_RECEIVE && !done->cancelled)
		end_receive(otf2, lane, op, done, end);
	else if (end)
		vs_otf2_add(otf2, lane, *end);
	free(end);
}

/* The first row that a call's name holds decides. OTF2 has no neighbourhood collectives. */
static uint8_t operation_of(const struct vs_mpi_info *info)
{
	static const struct {
		const char *part;
		uint8_t operation;
	} rows[] = {
		{ "neighbor", NO_OPERATION },
		{ "barrier", OTF2_COLLECTIVE_OP_BARRIER },
		{ "bcast", OTF2_COLLECTIVE_OP_BCAST },
		{ "allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE },
		{ "reduce_scatter_block", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK },
		{ "reduce_scatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER },
		{ "reduce", OTF2_COLLECTIVE_OP_REDUCE },
		{ "allgatherv", OTF2_COLLECTIVE_OP_ALLGATHERV },
		{ "allgather", OTF2_COLLECTIVE_OP_ALLGATHER },
		{ "gatherv", OTF2_COLLECTIVE_OP_GATHERV },
		{ "gather", OTF2_COLLECTIVE_OP_GATHER },
		{ "scatterv", OTF2_COLLECTIVE_OP_SCATTERV },
		{ "scatter", OTF2_COLLECTIVE_OP_SCATTER },
		{ "alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV },
		{ "alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW },
		{ "alltoall", OTF2_COLLECTIVE_OP_ALLTOALL },
		{ "exscan", OTF2_COLLECTIVE_OP_EXSCAN },
		{ "scan", OTF2_COLLECTIVE_OP_SCAN },
	};

	for (size_t i = 0; i < VS_COUNT(rows); i++)
		if (strcasestr(info->name, rows[i].part))
			return rows[i].operation;
	return vs_mpi_takes(info, 'N') && vs_mpi_subject(info) != VS_WINDOW
		       ? OTF2_COLLECTIVE_OP_CREATE_HANDLE
		       : NO_OPERATION;
}

static uint64_t total(int64_t each, int times, const int64_t *sizes, size_t count)
{
	uint64_t bytes = (uint64_t)MAX(each, 0) * (uint64_t)times;

	while (count--)
		bytes += (uint64_t)MAX(sizes[count], 0);
	return bytes;
}

/* What this rank's buffers give and get. */
static void set_sizes(struct vs_otf2_record *record, const struct vs_op *op,
		      const struct vs_ev_mpi_collective *entry)
{
	const struct vs_comm *comm = op->comm;
	enum vs_mpi_variety variety = vs_mpi_info(entry->function)->variety;
	bool is_inter = comm->first_group != comm->size, is_first = op->self < comm->first_group;
	int own = is_first ? comm->first_group : comm->size - comm->first_group;
	int peers = is_inter ? comm->size - own : own;
	size_t rank = (size_t)(is_first ? op->self : op->self - comm->first_group);
	bool is_root = entry->root == VS_ROOT || (!is_inter && entry->root == op->self);
	bool spreads = variety == VS_IS_SCATTER || variety == VS_IS_ALLTOALL;
	uint64_t sent = total(entry->send_bytes, spreads ? peers : 1, entry->send_sizes,
			      entry->send_sizes_len);

	record->bytes = sent;
	record->received = total(entry->recv_bytes, variety == VS_IS_SCATTER ? 1 : peers,
				 entry->recv_sizes, entry->recv_sizes_len);
	/* These have one count for both sides. */
	if (variety == VS_IS_BCAST) {
		record->bytes = is_root ? sent : 0;
		record->received = is_root ? 0 : sent;
	} else if (record->operation == OTF2_COLLECTIVE_OP_REDUCE_SCATTER) {
		record->received = rank < entry->send_sizes_len
					   ? total(entry->send_sizes[rank], 1, NULL, 0)
					   : 0;
	} else if (variety == VS_IS_REDUCE) {
		record->bytes *= record->operation == OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK
					 ? (uint64_t)own
					 : entry->root != VS_ROOT;
		record->received = is_root || entry->root == VS_NO_RANK ? sent : 0;
	}
}

static void start_collective(struct vs_otf2 *otf2, struct vs_lane *lane, const struct vs_op *op,
			     const struct vs_ev_mpi_collective *entry)
{
	const struct vs_mpi_info *info = vs_mpi_info(entry->function);
	struct vs_otf2_record record = record_of(otf2, op);

	record.operation = operation_of(info);
	if (record.operation == NO_OPERATION || op->comm->type != VS_COMMUNICATOR ||
	    info->kind != VS_KIND_COLLECTIVE)
		return;
	record.peer = entry->root == VS_ROOT	    ? OTF2_COLLECTIVE_ROOT_SELF
		      : entry->root == VS_PROC_NULL ? OTF2_COLLECTIVE_ROOT_THIS_GROUP
		      : entry->root < 0		    ? OTF2_COLLECTIVE_ROOT_NONE
						    : (uint32_t)entry->root;
	set_sizes(&record, op, entry);
	if (has_request(op))
		vs_otf2_open_request(otf2, lane, record, VS_R_ICOLLECTIVE, VS_R_ICOLLECTIVE_DONE);
	else if (lane->call.at.process && lane->call.at.seq == op->at.seq) {
		record.request = op->at.seq;
		vs_otf2_open_request(otf2, lane, record, VS_R_COLLECTIVE, VS_R_COLLECTIVE_DONE);
	}
}

void vs_otf2_end_call(struct vs_otf2 *otf2, struct vs_lane *lane, const struct vs_stay *call)
{
	close_request(otf2, lane, call->at.seq, VS_R_COLLECTIVE_DONE);
	close_request(otf2, lane, call->at.seq, VS_R_RMA_COLLECTIVE_DONE);
}

/* OTF2 takes a send whose request is freed for complete. */
static void free_requests(struct vs_otf2 *otf2, struct vs_lane *lane,
			  const struct vs_ev_mpi_wait *wait)
{
	for (size_t i = 0; i < wait->ops_len; i++) {
		close_request(otf2, lane, wait->ops[i], VS_R_ISEND_DONE);
		free(vs_map_take(vs_otf2_requests(otf2, lane), VS_KEY(wait->ops[i])));
	}
}

void vs_otf2_add_at_return(struct vs_otf2 *otf2, struct vs_lane *lane, struct vs_otf2_record record)
{
	struct vs_location *location = vs_otf2_location(otf2, lane->process, lane->tid);

	location->at_return = record;
	location->returning = lane->call.at.process ? lane->call.at.seq : 0;
}

/* A read or write that has failed is over too. */
static void add_return(struct vs_otf2 *otf2, struct vs_lane *lane,
		       const struct vs_ev_mpi_exit *exit)
{
	struct vs_location *location = lane->own;
	struct vs_otf2_record *record = location ? &location->at_return : NULL;

	if (!location || !location->returning || location->returning != lane->call.at.seq)
		return;
	location->returning = 0;
	if (exit->error && (record->kind == VS_R_IO_ISSUED || record->kind == VS_R_IO_DONE)) {
		record->kind = VS_R_IO_DONE;
		record->bytes = OTF2_UNDEFINED_UINT64;
	} else if (exit->error || exit->empty) {
		return;
	}
	vs_otf2_add(otf2, lane, *record);
}

void vs_otf2_follow_mpi(struct vs_otf2 *otf2, struct vs_lane *lane, const struct vs_event *event)
{
	const struct vs_op *op = vs_joined_op(otf2->job);
	const union vs_payload *as = &event->as;

	if (event->id == VS_EV_mpi_exit)
		otf2->result = vs_otf2_string(
			otf2, as->mpi_exit.error ? vs_mpi_error_name(as->mpi_exit.error) : NULL);
	if (event->id == VS_EV_mpi_wait && as->mpi_wait.function == VS_MPI_Request_free)
		free_requests(otf2, lane, &as->mpi_wait);
	vs_otf2_follow_windows(otf2, lane, event);
	vs_otf2_follow_files(otf2, lane, event);
	if (event->id == VS_EV_mpi_exit)
		add_return(otf2, lane, &as->mpi_exit);
	if (!op || !op->comm || op->invalid || op->peer == VS_PROC_NULL)
		return;
	if (event->id == VS_EV_mpi_send)
		start_send(otf2, lane, op, &as->mpi_send);
	else if (event->id == VS_EV_mpi_recv && op->kind == VS_RECEIVE && has_request(op))
		vs_otf2_open_request(otf2, lane, record_of(otf2, op), VS_R_IRECV, VS_R_IRECV_DONE);
	else if (event->id == VS_EV_mpi_collective)
		start_collective(otf2, lane, op, &as->mpi_collective);
	else if (event->id == VS_EV_mpi_done)
		end_operation(otf2, lane, op, &as->mpi_done);
}
