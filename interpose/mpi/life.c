/* The start and end of MPI and of communicators, and the calls that are not modelled. */
#include "interpose/mpi/meetings.h"
#include "interpose/mpi/sessions.h"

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
	uintptr_t handle;

	if (!vs_pointer(call, 'N'))
		return;
	if (vs_has(call, 'm'))
		event.parent = vs_call_comm(call)->id;
	if (event.parent && event.parent_seq && vs_call_comm(call)->lineage)
		event.lineage = vs_mix(vs_mix(0, vs_call_comm(call)->lineage), event.parent_seq);
	handle = vs_comm_handle_at(call, vs_pointer(call, 'N'));
	if (call->work.comm && duplicates(call))
		vs_comm_duplicated(handle, call->work.comm, &event);
	else
		vs_comm_created(handle, call->work.comm, &event);
}

static void add_predefined(const struct vs_call *call, uintptr_t handle, int first, int size,
			   int rank)
{
	int32_t run[] = { first, size, 1 };
	const struct vs_comm model = {
		.rank = rank, .local = { .runs = run, .length = VS_COUNT(run), .size = size }
	};

	vs_comm_created_as(handle, &model,
			   &(struct vs_ev_mpi_comm){ .function = VS_MPI_Init, .site = call->site });
}

static void become_rank(struct vs_ev_mpi_init *event)
{
	char *version;

	event->rank = vs_page->rank;
	event->ranks = vs_page->ranks;
	vs_library_describe(event, &version);
	vs_page->rank = event->rank;
	vs_page->ranks = event->ranks;
	vs_emit(VS_EV_mpi_init, &event->head);
	free(version);
}

static void open_life(struct vs_call *call)
{
	vs_call_emit_enter(call);
	vs_expect_parent();
	vs_sessions_enter(call);
}

static void finish_init(struct vs_call *call, enum vs_mpi_error error)
{
	struct vs_ev_mpi_init event = { 0 };

	if (error)
		return;
	vs_library_opened(true, 1);
	become_rank(&event);
	if (vs_abi.name == VS_ABI_UNKNOWN)
		return;
	add_predefined(call, vs_abi.comm_world, 0, event.ranks, event.rank);
	add_predefined(call, vs_abi.comm_self, event.rank, 1, 0);
	vs_meet_parent(call);
}

static void finish_session(struct vs_call *call, enum vs_mpi_error error)
{
	static atomic_flag is_described = ATOMIC_FLAG_INIT;
	bool opens = call->hook->function == VS_MPI_Session_init;

	vs_sessions_leave(call, error);
	if (error)
		return;
	vs_library_opened(false, opens ? 1 : -1);
	if (opens && !atomic_flag_test_and_set(&is_described))
		become_rank(&(struct vs_ev_mpi_init){ .by_session = true });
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
	if (call->info->variety == VS_IS_SESSION)
		vs_sessions_enter(call);
	if (vs_pointer(call, 'F'))
		vs_call_comm(call);
}

static void finish_opaque(struct vs_call *call, enum vs_mpi_error error)
{
	if (call->info->variety == VS_IS_SESSION)
		finish_session(call, error);
	if (error)
		return;
	if (vs_pointer(call, 'F'))
		vs_comm_freed(call->work.comm);
	vs_call_add_comm(call);
	vs_call_add_request(call, false);
}

const struct vs_steps vs_plain_steps = { .open = vs_call_emit_enter };
const struct vs_steps vs_init_steps = { .open = open_life, .finish = finish_init };
const struct vs_steps vs_finalize_steps = { .open = open_life, .finish = finish_finalize };
const struct vs_steps vs_abort_steps = { .open = open_abort };
const struct vs_steps vs_opaque_steps = { .open = open_opaque, .finish = finish_opaque };
