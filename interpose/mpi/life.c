/* The start and end of MPI and of communicators, and the calls that are not modelled. */
#include "interpose/mpi/call.h"

#include <stdlib.h>

void vs_call_emit_enter(struct vs_call *call)
{
	vs_self.call = vs_emit_mpi_enter(vs_self.tid, VS_OPENS_CALL,
					 &(struct vs_ev_mpi_enter){ VS_CALL_FIELDS(call) });
	call->opening = vs_origin_of(vs_self.call);
}

void vs_call_add_request(struct vs_call *call, bool persistent)
{
	if (vs_pointer(call, 'q'))
		vs_request_add(VS_REQUESTS, vs_pointer(call, 'q'), &call->work, persistent);
}

static bool duplicates(const struct vs_call *call)
{
	enum vs_mpi_function function = call->hook->function;

	/* The result of a non-blocking duplication must not be touched yet. */
	return vs_has(call, 'q') || vs_mpi_subject(call->info) != VS_COMMUNICATOR ||
	       (call->work.comm && call->work.comm->rank >= 0 &&
		(function == VS_MPI_Comm_dup || function == VS_MPI_Comm_dup_with_info));
}

void vs_call_add_comm(struct vs_call *call)
{
	struct vs_ev_mpi_comm event = { VS_CALL_FIELDS(call), .parent_seq = call->coll_seq,
					.tag = vs_int(call, 'g') };

	if (!vs_pointer(call, 'N'))
		return;
	if (vs_has(call, 'm'))
		event.parent = vs_call_comm(call)->id;
	if (event.parent && event.parent_seq && vs_call_comm(call)->lineage)
		event.lineage = vs_mix(vs_mix(0, vs_call_comm(call)->lineage), event.parent_seq);
	vs_comm_created(vs_comm_handle_at(call, vs_pointer(call, 'N')),
			duplicates(call) ? call->work.comm : NULL, &event);
}

static void add_predefined(const struct vs_call *call, uintptr_t handle, int first, int size,
			   int rank)
{
	int32_t run[] = { first, size, 1 };
	const struct vs_comm model = {
		.rank = rank, .local = { .runs = run, .length = VS_COUNT(run), .size = size }
	};

	vs_comm_created(handle, &model,
			&(struct vs_ev_mpi_comm){ .function = VS_MPI_Init, .site = call->site });
}

static void finish_init(struct vs_call *call, enum vs_mpi_error error)
{
	struct vs_ev_mpi_init event = { .rank = vs_page->rank, .ranks = vs_page->ranks };
	char *version;

	if (error)
		return;
	vs_library_opened(true, 1);
	vs_library_describe(&event, &version);
	vs_page->rank = event.rank;
	vs_page->ranks = event.ranks;
	vs_emit(VS_EV_mpi_init, &event.head);
	free(version);
	if (vs_abi.name == VS_ABI_UNKNOWN)
		return;
	add_predefined(call, vs_abi.comm_world, 0, event.ranks, event.rank);
	add_predefined(call, vs_abi.comm_self, event.rank, 1, 0);
}

static void finish_finalize(struct vs_call *call, enum vs_mpi_error error)
{
	if (!error)
		vs_library_opened(true, -1);
}

static void open_abort(struct vs_call *call)
{
	vs_call_emit_enter(call);
	VS_EMIT(process_exit, .how = VS_ENDING_ABORT_JOB, .code = vs_int(call, 'x'),
		.site = call->site);
}

static void open_opaque(struct vs_call *call)
{
	vs_call_emit_enter(call);
	if (vs_pointer(call, 'F'))
		vs_call_comm(call);
}

static void finish_opaque(struct vs_call *call, enum vs_mpi_error error)
{
	if (error)
		return;
	if (call->info->variety == VS_IS_SESSION)
		vs_library_opened(false, call->hook->function == VS_MPI_Session_init ? 1 : -1);
	if (vs_pointer(call, 'F'))
		vs_comm_freed(call->work.comm);
	vs_call_add_comm(call);
	vs_call_add_request(call, call->info->variety == VS_IS_PARTITIONED);
}

const struct vs_steps vs_plain_steps = { .open = vs_call_emit_enter };
const struct vs_steps vs_init_steps = { .open = vs_call_emit_enter, .finish = finish_init };
const struct vs_steps vs_finalize_steps = { .open = vs_call_emit_enter, .finish = finish_finalize };
const struct vs_steps vs_abort_steps = { .open = open_abort };
const struct vs_steps vs_opaque_steps = { .open = open_opaque, .finish = finish_opaque };
