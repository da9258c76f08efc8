/* Windows: their making, the memory of dynamic ones, and accesses to them. */
#include "interpose/mpi/call.h"

static void open_collective(struct vs_call *call)
{
	vs_collective_steps.open(call);
}

static void finish_collective(struct vs_call *call, enum vs_mpi_error error)
{
	const void *made = vs_pointer(call, 'N');

	vs_collective_steps.finish(call, error);
	if (error || !made)
		return;
	VS_EMIT(mpi_window,
		.comm = vs_comm_borrow(&call->comms, vs_handle_at(made, 0), call->hook->function,
				       call->site)
				->id,
		.size = (int64_t)vs_word(call, 'z'), .unit = vs_count(call, 'u'));
}

/* Memory counts as attached from before the one call until after the other. */
static void open_attach(struct vs_call *call)
{
	vs_call_emit_enter(call);
	if (vs_has(call, 'z'))
		VS_EMIT(mpi_attach, .comm = vs_call_comm(call)->id, .base = vs_word(call, 'A'),
			.size = (int64_t)vs_word(call, 'z'));
}

static void finish_attach(struct vs_call *call, enum vs_mpi_error error)
{
	if (!error && !vs_has(call, 'z'))
		VS_EMIT(mpi_attach, .comm = vs_call_comm(call)->id, .base = vs_word(call, 'A'),
			.size = VS_NO_SIZE);
}

/* A call without counts, such as MPI_Fetch_and_op, moves one element of the target's type. */
static int64_t count_of(const struct vs_call *call, char letter)
{
	return vs_has(call, letter) ? vs_count(call, letter) : 1;
}

static struct vs_type_use type_of(const struct vs_call *call, char letter)
{
	return vs_use_type(vs_handle(vs_word(call, vs_has(call, letter) ? letter : 'Y')));
}

static void read_data(const struct vs_call *call, struct vs_ev_mpi_access *event)
{
	struct vs_type_use type = type_of(call, 'Y');

	event->count = count_of(call, 'y');
	event->type = type.id;
	if (event->count < 0 || type.size < 0 ||
	    __builtin_mul_overflow(event->count, type.size, &event->bytes))
		event->bytes = VS_NO_SIZE;
	/* With MPI_NO_OP the origin's arguments are not significant. */
	if (vs_has(call, 'b') && event->op != VS_OP_NO_OP) {
		event->send_buffer = vs_word(call, 'b');
		event->send_count = count_of(call, 'c');
		event->send_type = type_of(call, 't').id;
	}
	if (vs_has(call, 'B')) {
		event->recv_buffer = vs_word(call, 'B');
		event->recv_count = count_of(call, 'C');
		event->recv_type = type_of(call, 'T').id;
	}
}

static void open_access(struct vs_call *call)
{
	int target = vs_int(call, 'd');
	struct vs_ev_mpi_access event = {
		VS_CALL_FIELDS(call),
		.comm = vs_call_comm(call)->id,
		.target = target == vs_abi.proc_null ? VS_PROC_NULL : target,
		.displacement = (int64_t)vs_word(call, 'a'),
	};

	if (vs_has(call, 'o'))
		event.op = vs_abi_op(vs_handle(vs_word(call, 'o')));
	if (vs_has(call, 'q'))
		call->work.op = event.op_id = vs_new_op(call);
	if (event.target != VS_PROC_NULL)
		read_data(call, &event);
	vs_self.call = vs_emit_mpi_access(vs_self.tid, VS_OPENS_CALL, &event);
	call->opening = vs_origin_of(vs_self.call);
}

static void finish_access(struct vs_call *call, enum vs_mpi_error error)
{
	if (!error)
		vs_call_add_request(call, false);
}

const struct vs_steps vs_window_steps = { NULL, open_collective, finish_collective };
const struct vs_steps vs_attach_steps = { NULL, open_attach, finish_attach };
const struct vs_steps vs_access_steps = { NULL, open_access, finish_access };
