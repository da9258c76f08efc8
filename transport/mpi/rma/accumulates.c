/*
 * Accumulates and the other atomic calls. Each takes the target's update lock, reads, combines and
 * writes back, and is complete when it returns. So they are atomic among all operations and types,
 * and keep their order. On one word, a sum or a swap is the device's own atomic, under that lock.
 */
#include "transport/mpi/library.h"

#define MOST_KEPT (32 << 20)

struct update {
	struct vs_win *win;
	int rank;
	struct vs_spans spans;
	struct vs_type *base; /* of the elements; NULL for a mix */
	MPI_Op op;
	/* All packed. `bytes` are read, of which the first `changed` are combined with `operand`.
	 */
	MPI_Count bytes, changed;
	const char *operand, *expected; /* the second may be NULL */
	char *old, *values;		/* one place, unless the old ones are wanted */
};

/* values = operand op values. A pair has gaps in memory, and none when packed. */
static void combine(const struct update *update)
{
	char *values = update->values;
	struct vs_type *base = update->base;
	struct vs_data in = { NULL, update->changed / base->size, base }, inout = in;

	if (base->size == vs_extent(base)) {
		base->combine(update->op, update->operand, values, in.count);
		return;
	}
	in.at = vs_new(2 * (size_t)in.count, (size_t)vs_extent(base));
	inout.at = vs_slice(in, in.count, 0).at;
	vs_unpack(update->operand, update->changed, in);
	vs_unpack(values, update->changed, inout);
	base->combine(update->op, in.at, inout.at, in.count);
	vs_pack(inout, values);
	free(in.at);
}

static bool suits_device(const struct update *update)
{
	const struct vs_span *word = update->spans.at;
	const struct vs_type *base = update->base;

	return update->win->has_atomics && update->rank != update->win->comm->rank &&
	       update->spans.count == 1 && word->bytes == sizeof(uint64_t) &&
	       !(word->address % word->bytes) && update->changed == update->bytes && base &&
	       base->size == update->bytes &&
	       (update->expected ||
		(update->op == MPI_SUM && base->combine(MPI_BAND, NULL, NULL, 0)));
}

/* Leaves the last access under way in `remote`, so that the lock's release can follow it at once.
 */
static void carry_out(const struct update *update, struct vs_remote *remote)
{
	struct vs_access access = { vs_peer_of(update->win, update->rank), VS_RMA_READ, update->old,
				    update->spans.at, .span_count = update->spans.count };
	bool replaces = update->op == MPI_REPLACE, wants_old = update->old != update->values;

	if (suits_device(update)) {
		access.verb = update->expected ? VS_RMA_SWAP : VS_RMA_ADD;
		memcpy(&access.operand, update->operand, sizeof(access.operand));
		memcpy(&access.expected, update->expected ?: update->operand,
		       sizeof(access.expected));
		vs_start_remote(remote, access, true);
		return;
	}
	if (wants_old || !replaces) {
		vs_start_remote(remote, access, true);
		vs_await_remote(remote);
	}
	if (!update->changed ||
	    (update->expected && memcmp(update->expected, update->old, (size_t)update->bytes)))
		return;
	if (wants_old)
		memcpy(update->values, update->old, (size_t)update->bytes);
	if (replaces)
		memcpy(update->values, update->operand, (size_t)update->changed);
	else
		combine(update);
	access.verb = VS_RMA_WRITE;
	access.data = update->values;
	vs_start_remote(remote, access, true);
}

static void carry_out_locked(const struct update *update)
{
	struct vs_member *member = &update->win->members[update->rank];
	bool needs_lock = member->lock != MPI_LOCK_EXCLUSIVE, writes = update->changed;
	struct vs_remote remote = { .is_done = true };

	/* A process has one place among the lock's waiters. */
	VS_WAIT_UNTIL(!member->is_being_updated);
	member->is_being_updated = true;
	if (needs_lock)
		vs_acquire(update->win, update->rank, VS_UPDATE_LOCK, writes);
	carry_out(update, &remote);
	if (needs_lock)
		vs_relinquish(update->win, update->rank, VS_UPDATE_LOCK, writes);
	vs_await_remote(&remote);
	member->is_being_updated = false;
	vs_wake_waiters();
}

/* The memory is kept for the next call, as fresh pages would each be faulted in and registered. */
static void carry_out_with(struct update *update, struct vs_data origin,
			   const struct vs_data *result)
{
	size_t room = roundup((size_t)update->bytes, sizeof(max_align_t));
	struct vs_spare spare = update->win->spare;

	update->win->spare = (struct vs_spare){ 0 };
	if (spare.size < 3 * room) {
		free(spare.at);
		spare = (struct vs_spare){ vs_resize(NULL, 3, room), 3 * room };
	}
	update->values = spare.at;
	update->old = result ? spare.at + room : spare.at;
	update->operand = vs_first_byte(origin);
	if (!vs_is_flat(origin) || (uintptr_t)update->operand % origin.type->alignment) {
		vs_pack(origin, spare.at + 2 * room);
		update->operand = spare.at + 2 * room;
	}
	carry_out_locked(update);
	if (result)
		vs_unpack(update->old, update->bytes, *result);
	if (spare.size > MOST_KEPT || update->win->spare.at)
		free(spare.at);
	else
		update->win->spare = spare;
}

static int check_operation(const struct vs_op *op, struct vs_data origin, struct vs_type *target)
{
	if (op->function)
		return vs_fail(MPI_ERR_OP, "a window takes only predefined operations");
	if (op->object.handle == MPI_REPLACE || op->object.handle == MPI_NO_OP || !vs_size(origin))
		return MPI_SUCCESS;
	if (target->base && origin.type->base &&
	    (origin.type->base->combine != target->base->combine))
		return vs_fail(MPI_ERR_TYPE, "the origin is of %s, and the target of %s",
			       origin.type->base->name, target->base->name);
	return vs_check_op(op, origin.type) ?: vs_check_op(op, target);
}

/* `result` and `expected` may be NULL. */
static int update_target(struct vs_request *request, struct vs_data origin,
			 const struct vs_data *result, const void *expected,
			 struct vs_target target, const struct vs_op *op, struct vs_win *win)
{
	MPI_Count theirs = target.count * target.type->size;
	struct update update = { win,
				 target.rank,
				 .base = target.type->base,
				 .op = op->object.handle,
				 .bytes = result ? theirs : vs_size(origin),
				 .changed = vs_size(origin),
				 .expected = expected };
	int error = vs_check_target(win, target, request != NULL)
			    ?: check_operation(op, origin, target.type);

	if (request)
		vs_describe_done(request);
	if (error || target.rank == MPI_PROC_NULL)
		return error;
	error = vs_truncated(update.changed, theirs) ?: (result ? vs_truncated(theirs, vs_size(*result)) : 0) ?: vs_locate(win, target, update.bytes, &update.spans);
	if (!error && update.bytes)
		carry_out_with(&update, origin, result);
	free(update.spans.at);
	vs_progress();
	return error;
}

int vs_mpi_accumulate(struct vs_request *request, struct vs_data origin, struct vs_target target,
		      struct vs_op *op, struct vs_win *win)
{
	if (op->object.handle == MPI_NO_OP)
		return vs_fail(MPI_ERR_OP, "MPI_NO_OP is only for the calls that fetch");
	return update_target(request, origin, NULL, NULL, target, op, win);
}

int vs_mpi_get_accumulate(struct vs_request *request, struct vs_data origin, struct vs_data result,
			  struct vs_target target, struct vs_op *op, struct vs_win *win)
{
	if (op->object.handle == MPI_NO_OP)
		origin = vs_bytes(NULL, 0);
	return vs_check_count("origin_count", origin.count) ?: vs_check_type(origin.type) ?: vs_check_buffer(origin)
		?: update_target(request, origin, &result, NULL, target, op, win);
}

static int check_element(const void *buffer, struct vs_type *type)
{
	if (type->object.destroy)
		return vs_fail(MPI_ERR_TYPE, "the call takes only predefined datatypes");
	return vs_check_buffer((struct vs_data){ (char *)buffer, 1, type });
}

int vs_mpi_fetch_and_op(const void *origin, void *result, struct vs_type *type, int rank,
			MPI_Aint disp, struct vs_op *op, struct vs_win *win)
{
	return check_element(result, type)
		       ?: vs_mpi_get_accumulate(NULL, (struct vs_data){ (char *)origin, 1, type },
						(struct vs_data){ result, 1, type },
						(struct vs_target){ rank, disp, 1, type }, op, win);
}

int vs_mpi_compare_and_swap(const void *origin, const void *expected, void *result,
			    struct vs_type *type, int rank, MPI_Aint disp, struct vs_win *win)
{
	if (!type->is_unbroken)
		return vs_fail(MPI_ERR_TYPE, "the call takes only integers, logicals and bytes");
	return check_element(origin, type) ?: check_element(expected, type) ?: check_element(result, type)
		?: update_target(NULL, (struct vs_data){ (char *)origin, 1, type }, &(struct vs_data){ result, 1, type }, expected,
				 (struct vs_target){ rank, disp, 1, type }, vs_op_of(MPI_REPLACE), win);
}
