#include "analyzers/mpi/bad_arguments.h"

#include "analyzers/mpi/calls.h"

#include <inttypes.h>

struct buffers {
	const struct vs_data *sent, *received;
	struct vs_op *op;
	const struct vs_op *receive; /* whose message may be shorter; or NULL */
};

static bool find_buffers(const struct vs_call *call, struct buffers *found)
{
	struct vs_op *first, *last;

	if (!call->ops.len || call->ops.len > 2)
		return false;
	first = call->ops.at[0];
	last = call->ops.at[call->ops.len - 1];
	if (first == last) {
		*found = (struct buffers){ &first->sent, &first->received, first, NULL };
		return first->kind == VS_COLLECTIVE && first->at.seq == call->at.seq &&
		       first->sent.type && first->received.type;
	}
	if (call->at.function != VS_MPI_Sendrecv && call->at.function != VS_MPI_Isendrecv)
		return false;
	*found = first->kind == VS_SEND
			 ? (struct buffers){ &first->sent, &last->received, NULL, last }
			 : (struct buffers){ &last->sent, &first->received, NULL, first };
	return first->peer != VS_PROC_NULL && last->peer != VS_PROC_NULL;
}

/* Programs pass their own slot in place of MPI_IN_PLACE, and the copy onto itself does no harm. */
static bool may_be_own_slot(const struct buffers *buffers)
{
	const struct vs_op *op = buffers->op;
	const struct vs_mpi_info *info = op ? vs_mpi_info(op->at.function) : NULL;
	struct vs_bounds slot, all;
	bool scatters;

	if (!op || !op->comm || op->comm->size == 1)
		return op;
	scatters = info->variety == VS_IS_SCATTER;
	if (!scatters && info->variety != VS_IS_GATHER && info->variety != VS_IS_ALLGATHER)
		return false;
	if (!vs_data_bounds(scatters ? buffers->received : buffers->sent, &slot) ||
	    !vs_data_bounds(scatters ? buffers->sent : buffers->received, &all))
		return true;
	if (slot.from < all.from || slot.to > all.to)
		return false;
	if (vs_mpi_takes(info, scatters ? 'v' : 'V') ||
	    (uint64_t)all.to - (uint64_t)all.from !=
		    ((uint64_t)slot.to - (uint64_t)slot.from) * (uint64_t)op->comm->size)
		return true;
	return (uint64_t)slot.from - (uint64_t)all.from ==
	       ((uint64_t)slot.to - (uint64_t)slot.from) * (uint64_t)op->self;
}

static struct vs_bad_argument find_overlap(const struct vs_call *call)
{
	struct buffers buffers;
	struct vs_data filled;
	int64_t at;

	if (!find_buffers(call, &buffers))
		return (struct vs_bad_argument){ 0 };
	filled = buffers.receive ? vs_filled_part(buffers.receive) : *buffers.received;
	if (!vs_data_overlap(buffers.sent, &filled, &at))
		return (struct vs_bad_argument){ 0 };
	return (struct vs_bad_argument){ VS_OVERLAP, at, !may_be_own_slot(&buffers), buffers.op };
}

bool vs_overlaps_itself(const struct vs_call *call)
{
	return find_overlap(call).is_certain;
}

/* With MPI_BOTTOM, which is null too, the datatype has the addresses. */
static bool is_null(const struct vs_data *data)
{
	struct vs_bounds bounds;

	return data->type && !data->address && vs_data_bounds(data, &bounds) && !bounds.from;
}

static struct vs_bad_argument find_in_op(struct vs_op *op)
{
	const struct vs_data *null = is_null(&op->sent) ? &op->sent : &op->received;
	int64_t displacement =
		op->collective ? op->collective->parts[op->self].bad_displacement : 0;

	if (op->kind != VS_COLLECTIVE && op->peer == VS_PROC_NULL)
		return (struct vs_bad_argument){ 0 };
	/* A receive's may never be written. */
	if (is_null(null))
		return (struct vs_bad_argument){ VS_NULL_BUFFER, vs_data_bytes(null),
						 op->kind != VS_RECEIVE, op };
	return (struct vs_bad_argument){ displacement < 0 ? VS_DISPLACEMENT : VS_NONE_BAD,
					 displacement, false, op };
}

static bool is_null_handle(const struct vs_mpi_arguments *given, unsigned i)
{
	switch (given->constants[i]) {
	case VS_CONSTANT_COMM_NULL:
	case VS_CONSTANT_WIN_NULL:
	case VS_CONSTANT_FILE_NULL:
	case VS_CONSTANT_GROUP_NULL:
	case VS_CONSTANT_DATATYPE_NULL:
	case VS_CONSTANT_OP_NULL:
		return true;
	default:
		return !given->constants[i] && !given->values[i];
	}
}

/* In these, an argument may be insignificant on this rank, or have a meaning when it is null. */
static bool allows_null_handles(const struct vs_arguments *arguments)
{
	const struct vs_mpi_info *info = vs_mpi_info(arguments->function);

	return (vs_mpi_takes(info, 't') && vs_mpi_takes(info, 'T') &&
		info->kind != VS_KIND_MESSAGE) ||
	       arguments->function == VS_MPI_Intercomm_create ||
	       arguments->function == VS_MPI_File_set_errhandler ||
	       arguments->function == VS_MPI_File_get_errhandler;
}

static struct vs_bad_argument find_null_argument(const struct vs_arguments *arguments)
{
	struct vs_mpi_parameter each[VS_MAX_ARGUMENTS];
	unsigned count = arguments ? vs_mpi_parameters(arguments->function, each) : 0;

	for (unsigned i = 0; i < count && i < arguments->given.count; i++) {
		const struct vs_mpi_arguments *given = &arguments->given;

		if (strchr("ps", each[i].letter)
			    ? !given->values[i] && !given->constants[i]
			    : strchr("tmwfGO", each[i].letter) && is_null_handle(given, i) &&
				      !allows_null_handles(arguments))
			return (struct vs_bad_argument){ VS_NULL_ARGUMENT, .value = i };
	}
	return (struct vs_bad_argument){ 0 };
}

struct vs_bad_argument vs_find_bad_argument(const struct vs_call *call,
					    const struct vs_arguments *arguments)
{
	struct vs_bad_argument bad = find_overlap(call);

	if (!bad.what)
		bad = find_null_argument(arguments);
	for (size_t i = 0; !bad.what && i < call->ops.len; i++)
		bad = find_in_op(call->ops.at[i]);
	return bad.what ? bad : (struct vs_bad_argument){ 0 };
}

static const char *null_text(struct vs_pool *pool, const struct vs_arguments *arguments, size_t i)
{
	struct vs_mpi_parameter each[VS_MAX_ARGUMENTS];

	vs_mpi_parameters(arguments->function, each);
	return vs_text(pool, "%s as its %.*s",
		       vs_mpi_constant_name(arguments->given.constants[i]) ?: "NULL",
		       each[i].name_length, each[i].name);
}

const char *vs_bad_argument_text(struct vs_pool *pool, const struct vs_bad_argument *bad,
				 const struct vs_arguments *arguments)
{
	switch (bad->what) {
	case VS_OVERLAP:
		return vs_text(pool, "send and receive buffers that overlap at %#" PRIx64,
			       (uint64_t)bad->value);
	case VS_NULL_BUFFER:
		return vs_text(pool, "a null buffer for %s", vs_counted(pool, bad->value, "byte"));
	case VS_DISPLACEMENT:
		return vs_text(pool,
			       "the displacement %" PRId64 ", which may have overflowed an int",
			       bad->value);
	default:
		return null_text(pool, arguments, (size_t)bad->value);
	}
}

const char *vs_bad_argument_advice(const struct vs_bad_argument *bad)
{
	switch (bad->what) {
	case VS_OVERLAP:
		return bad->op ? "pass MPI_IN_PLACE, or give the result a buffer of its own"
			       : "call MPI_Sendrecv_replace, or receive into another buffer";
	case VS_NULL_BUFFER:
		return "find why the buffer was not allocated on this rank";
	case VS_DISPLACEMENT:
		return "count in elements of a larger datatype, or use the call's large-count form";
	default:
		return "find where that argument should have been set, or was freed";
	}
}
