/* Calls on files. A file's name is not recorded. */
#include "interpose/mpi/persistent.h"

static bool moves_data(const struct vs_call *call)
{
	return vs_has(call, 'b') || vs_has(call, 'B');
}

static uint32_t emit_io(struct vs_call *call, uint32_t in_call)
{
	struct vs_ev_mpi_io event = { VS_CALL_FIELDS(call), .comm = vs_call_comm(call)->id,
				      .offset = vs_has(call, 'a') ? (int64_t)vs_word(call, 'a')
								  : VS_NO_SIZE,
				      .bytes = VS_NO_SIZE };
	bool reads = vs_has(call, 'B');

	if (moves_data(call)) {
		struct vs_type_use type = vs_use_type(vs_handle(vs_word(call, reads ? 'T' : 't')));

		event.buffer = vs_word(call, reads ? 'B' : 'b');
		event.count = vs_count(call, reads ? 'C' : 'c');
		event.type = type.id;
		if (event.count < 0 || type.size < 0 ||
		    __builtin_mul_overflow(event.count, type.size, &event.bytes))
			event.bytes = VS_NO_SIZE;
	}
	return vs_emit_mpi_io(vs_self.tid, in_call, &event);
}

static void open_alone(struct vs_call *call)
{
	vs_self.call = emit_io(call, VS_OPENS_CALL);
	call->opening = vs_origin_of(vs_self.call);
	if (vs_has(call, 'q'))
		vs_start_local(call, 0);
}

static void open_collective(struct vs_call *call)
{
	vs_collective_steps.open(call);
	if (moves_data(call))
		emit_io(call, vs_self.call);
}

static void finish_collective(struct vs_call *call, enum vs_mpi_error error)
{
	vs_collective_steps.finish(call, error);
}

const struct vs_steps vs_file_steps = { NULL, open_alone, vs_finish_local };
const struct vs_steps vs_file_collective_steps = { NULL, open_collective, finish_collective };
