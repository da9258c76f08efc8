#include "base/log.h"
#include "replay/layers/mpi/mpi.h"

#include <utlist.h>

bool vs_has_entered(const struct vs_collective *collective, int member)
{
	return (int32_t)(collective->comm->entered[member] - collective->seq) >= 0;
}

struct vs_collective *vs_collective_get(struct vs_collective *collective)
{
	collective->refs++;
	return collective;
}

static void put_types(struct vs_part_types *types, int members)
{
	vs_type_put(types->all);
	for (int member = 0; types->each && member < members; member++)
		vs_type_put(types->each[member]);
	free(types->each);
}

void vs_collective_put(struct vs_collective *collective)
{
	if (!collective || --collective->refs)
		return;
	for (int member = 0; member < collective->comm->size; member++) {
		free(collective->parts[member].send_sizes);
		free(collective->parts[member].recv_sizes);
		put_types(&collective->parts[member].send_types, collective->comm->size);
		put_types(&collective->parts[member].recv_types, collective->comm->size);
	}
	vs_comm_put(collective->comm);
	free(collective);
}

static struct vs_collective *open_collective(struct vs_job *job, struct vs_comm *comm, uint32_t seq)
{
	struct vs_collective *collective =
		vs_map_ensure(&vs_mpi_job(job)->collectives, VS_KEY(comm->id, seq),
			      sizeof(*collective) + (size_t)comm->size * sizeof(struct vs_part));

	if (collective->refs)
		return collective;
	collective->refs = 1;
	collective->comm = vs_comm_get(comm);
	collective->seq = seq;
	DL_APPEND(comm->open, collective);
	for (int member = 0; member < comm->size; member++)
		collective->unseen += vs_has_entered(collective, member);
	return collective;
}

static void announce(struct vs_job *job, struct vs_collective *collective)
{
	if (!collective->announced)
		VS_NOTIFY(job, collective, collective);
	collective->announced = true;
}

static void close_collective(struct vs_job *job, struct vs_collective *collective)
{
	if (!collective->prev)
		return;
	DL_DELETE(collective->comm->open, collective);
	collective->prev = NULL;
	vs_collective_put(vs_map_take(&vs_mpi_job(job)->collectives,
				      VS_KEY(collective->comm->id, collective->seq)));
}

static void review(struct vs_job *job, struct vs_collective *collective)
{
	VS_ASSERT(collective->arrived <= collective->comm->size && collective->left >= 0);
	if (collective->arrived + collective->unseen < collective->comm->size)
		return;
	announce(job, collective);
	if (collective->left == collective->arrived)
		close_collective(job, collective);
}

/* The member went through all collectives before `seq` in a gap of its trace. */
static void skip_to(struct vs_job *job, const struct vs_op *op, uint32_t seq)
{
	for (struct vs_collective *open = op->comm->open, *next; open; open = next) {
		next = open->next;
		if (vs_has_entered(open, op->self) || (int32_t)(seq - open->seq) <= 0)
			continue;
		open->unseen++;
		review(job, open);
	}
}

/*
 * The member that the first entry of an array of `length` is for, or VS_NO_MEMBER if that is not
 * its length. A reduction's counts are for the caller's own group, and others for its peers.
 */
static int first_listed(const struct vs_op *op, size_t length)
{
	const struct vs_comm *comm = op->comm;
	bool is_own = vs_mpi_info(op->at.function)->variety == VS_IS_REDUCE;
	bool is_second =
		comm->first_group != comm->size && (op->self < comm->first_group) != is_own;

	if (length != (size_t)(is_second ? comm->size - comm->first_group : comm->first_group))
		return VS_NO_MEMBER;
	return is_second ? comm->first_group : 0;
}

static int64_t *sizes(const struct vs_op *op, const int64_t *from, size_t length)
{
	int first = length ? first_listed(op, length) : VS_NO_MEMBER;
	int64_t *all;

	if (first == VS_NO_MEMBER)
		return NULL;
	all = vs_alloc((size_t)op->comm->size, sizeof(*all));
	for (int member = 0; member < op->comm->size; member++)
		all[member] = (size_t)(member - first) < length ? from[member - first] : VS_NO_SIZE;
	return all;
}

static struct vs_part_types types(const struct vs_op *op, uint32_t all, const uint32_t *each,
				  size_t length)
{
	struct vs_part_types types = { vs_type_of(op->at.process, all), NULL };
	int first = length ? first_listed(op, length) : VS_NO_MEMBER;

	if (first == VS_NO_MEMBER)
		return types;
	types.each = vs_alloc((size_t)op->comm->size, sizeof(struct vs_datatype *));
	for (size_t i = 0; i < length; i++)
		types.each[(size_t)first + i] = vs_type_of(op->at.process, each[i]);
	return types;
}

/* The member had entered it before a gap, and turns out to be in it still. */
static void return_to(struct vs_job *job, struct vs_op *op, uint32_t seq)
{
	struct vs_collective *collective =
		vs_map_get(&vs_mpi_job(job)->collectives, VS_KEY(op->comm->id, seq));

	if (!collective || !collective->parts[op->self].left)
		return;
	collective->parts[op->self].left = false;
	collective->left--;
	op->collective = vs_collective_get(collective);
}

static struct vs_data stretch(const struct vs_op *op, uint32_t type, uint64_t buffer, int64_t first,
			      int64_t count)
{
	struct vs_data data = vs_data_of(op->at.process, type, buffer, count);

	if (data.type && first)
		data.address += (uint64_t)first * (uint64_t)vs_type_extent(data.type);
	return data;
}

void vs_read_collective_data(struct vs_op *op, const struct vs_ev_mpi_collective *entry)
{
	op->sent = stretch(op, entry->send_type, entry->send_buffer, entry->send_first,
			   entry->send_count);
	op->received = stretch(op, entry->recv_type, entry->recv_buffer, entry->recv_first,
			       entry->recv_count);
}

void vs_enter_collective(struct vs_op *op, const struct vs_ev_mpi_collective *entry)
{
	struct vs_job *job = op->at.process->job;
	int32_t step = (int32_t)(entry->coll_seq - op->comm->entered[op->self]);
	struct vs_collective *collective;

	if (step <= 0 && op->is_restated)
		return_to(job, op, entry->coll_seq);
	if (step <= 0)
		return;
	if (step > 1)
		skip_to(job, op, entry->coll_seq);
	collective = open_collective(job, op->comm, entry->coll_seq);
	op->comm->entered[op->self] = entry->coll_seq;
	op->collective = vs_collective_get(collective);
	if (collective->parts[op->self].at.process)
		return;
	collective->parts[op->self] = (struct vs_part){
		.at = op->at,
		.invalid = op->invalid != NULL,
		.root = entry->root,
		.op = entry->op,
		.send_bytes = entry->send_bytes,
		.recv_bytes = entry->recv_bytes,
		.send_sizes = sizes(op, entry->send_sizes, entry->send_sizes_len),
		.recv_sizes = sizes(op, entry->recv_sizes, entry->recv_sizes_len),
		.send_types = types(op, entry->send_type, entry->send_types, entry->send_types_len),
		.recv_types = types(op, entry->recv_type, entry->recv_types, entry->recv_types_len),
		.bad_displacement = entry->bad_displacement,
	};
	collective->arrived++;
	review(job, collective);
}

void vs_leave_collective(struct vs_op *op)
{
	if (!op->collective || op->collective->parts[op->self].left)
		return;
	op->collective->parts[op->self].left = true;
	op->collective->left++;
	review(op->at.process->job, op->collective);
}

void vs_finish_collectives(struct vs_job *job)
{
	VS_EACH_VALUE(struct vs_collective, open, vs_mpi_job(job)->collectives)
		announce(job, open);
}
