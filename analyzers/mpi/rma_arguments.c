/* What one access gets wrong by itself: its range, the sizes and types of its ends, its epoch. */
#include "analyzers/mpi/calls.h"
#include "replay/layers/mpi/datatype.h"

#include <inttypes.h>

#define MAX_UNPLACED 1024

enum flaw { OUT_OF_RANGE, TOO_LONG, OTHER_TYPE, UNCLOSED, FLAWS };

struct notes {
	struct vs_map by_line[FLAWS]; /* the first access with each flaw */
	/* That ended before their targets were seen to have made the window. */
	VS_ARRAY(struct vs_rma *) unplaced;
};

static const struct vs_window_member *target_of(const struct vs_rma *access)
{
	return &access->comm->window->members[access->target];
}

/* Too far for its bytes to be worked out. */
static bool is_wild(const struct vs_rma *access)
{
	const struct vs_window_member *target = target_of(access);
	int64_t offset;

	return target->made.process && target->unit && access->bytes > 0 &&
	       (__builtin_mul_overflow(access->displacement, target->unit, &offset) ||
		!vs_is_near(offset));
}

/* Only freeing the window completed it. */
static bool is_unclosed(const struct vs_rma *access)
{
	const struct vs_process *origin = access->at.process;

	return access->ended.process && access->ended.function == VS_MPI_Win_free &&
	       !vs_has_gaps(origin) && !vs_has_called_back_since(&access->at);
}

static bool is_out_of_range(const struct vs_rma *access)
{
	const struct vs_window_member *target = target_of(access);
	struct vs_bounds bounds;
	struct vs_data place;

	if (!vs_rma_place(access, &place) || !vs_data_bounds(&place, &bounds))
		return is_wild(access);
	if (!target->unit)
		return access->is_unattached && target->made.process &&
		       !vs_has_gaps(target->made.process) &&
		       !vs_mpi(target->made.process)->callback.process;
	return bounds.from < 0 || bounds.to > target->size;
}

/* The side at the origin whose type is not the target's, or NULL. */
static const struct vs_data *odd_side(const struct vs_rma *access)
{
	if (vs_signatures_differ(&access->sent, &access->remote))
		return &access->sent;
	return vs_signatures_differ(&access->remote, &access->received) ? &access->received : NULL;
}

static bool exceeds(const struct vs_data *from, const struct vs_data *to)
{
	return vs_data_bytes(to) >= 0 && vs_data_bytes(from) > vs_data_bytes(to);
}

/* The side at the origin that holds more than the target takes, or less than it gives; or NULL. */
static const struct vs_data *misfit_side(const struct vs_rma *access)
{
	if (exceeds(&access->sent, &access->remote))
		return &access->sent;
	return exceeds(&access->remote, &access->received) ? &access->received : NULL;
}

static void note(struct notes *notes, enum flaw flaw, struct vs_rma *access)
{
	struct vs_key key = VS_KEY(access->at.process->number, access->at.site);

	if (!vs_map_get(&notes->by_line[flaw], key))
		vs_map_put(&notes->by_line[flaw], key, vs_rma_get(access));
}

static void access_ended(void *data, struct vs_rma *access)
{
	struct notes *notes = data;

	if (!target_of(access)->made.process && notes->unplaced.len < MAX_UNPLACED)
		VS_PUSH(notes->unplaced, vs_rma_get(access));
	if (is_out_of_range(access))
		note(notes, OUT_OF_RANGE, access);
	else if (misfit_side(access))
		note(notes, TOO_LONG, access);
	else if (odd_side(access))
		note(notes, OTHER_TYPE, access);
	else if (is_unclosed(access))
		note(notes, UNCLOSED, access);
}

/* What a stray access hits is anyone's guess: the target's heap, or the library's own state. */
static void link_damage(struct vs_node *fault, const struct vs_rma *access)
{
	const char *reason = "the access reached memory that is not the window's";
	const struct vs_process *target = vs_member(access->comm, access->target);
	const struct vs_process *both[] = { access->at.process, target };

	if (access->is_refused) {
		vs_link(fault, vs_death_node(both[0]), VS_GUESS, "the library refused the access");
		return;
	}
	for (size_t i = 0; i < VS_COUNT(both); i++) {
		const struct vs_rank *rank = vs_rank_of(both[i]);

		if (!rank)
			continue;
		vs_link(fault, vs_death_node(both[i]),
			vs_fatal_signal(both[i]) || rank->waits.all.len ? VS_FACT : VS_GUESS,
			reason);
		if (!access->ended.process && rank->stuck)
			vs_link(fault, rank->node, i ? VS_GUESS : VS_FACT,
				"the access never completed");
	}
}

static void report_range(struct vs_graph *graph, const struct vs_rma *access)
{
	struct vs_node *fault = vs_add_fault(graph, VS_RMA_OUT_OF_RANGE, access->at.time);
	const struct vs_window_member *target = target_of(access);
	const char *who = access->at.process->name, *call = vs_function_name(&access->at);
	const char *whose = target->made.process->name;
	struct vs_bounds bounds = { 0 };
	struct vs_data place;

	if (vs_rma_place(access, &place))
		vs_data_bounds(&place, &bounds);
	vs_blame(fault, access->at.process);
	vs_cite_call(fault, &access->at, vs_rma_details(fault->pool, access));
	link_damage(fault, access);
	if (!target->unit) {
		VS_SAY(fault,
		       "%s called %s for 0x%" PRIx64 " to 0x%" PRIx64
		       ", which %s has not attached to the window",
		       who, call, bounds.from, bounds.to - 1, whose);
		fault->advice =
			"in a dynamic window the displacement is the target's address, from "
			"MPI_Get_address; attach the memory before it is used, and detach it after";
		return;
	}
	vs_cite_call(fault, &target->made,
		     vs_text(fault->pool, "exposes %s, in units of %" PRId64,
			     VS_COUNTED(fault, target->size, "byte"), target->unit));
	VS_SAY(fault, "%s called %s for %s of the window of %s, which has %s", who, call,
	       is_wild(access) ? vs_text(fault->pool, "displacement %" PRId64, access->displacement)
			       : vs_text(fault->pool, "bytes %" PRId64 " to %" PRId64, bounds.from,
					 bounds.to - 1),
	       whose, VS_COUNTED(fault, target->size, "byte"));
	fault->advice = "check the count and the displacement, which is in the target's units; a "
			"window's size is in bytes, and may differ from rank to rank";
}

static void report_ends(struct vs_graph *graph, enum vs_kind kind, const struct vs_rma *access,
			const struct vs_data *origin)
{
	struct vs_node *fault = vs_add_fault(graph, kind, access->at.time);

	vs_blame(fault, access->at.process);
	vs_cite_call(fault, &access->at, vs_rma_details(fault->pool, access));
	VS_SAY(fault, "%s called %s with %s at the origin, but %s at the target",
	       access->at.process->name, vs_function_name(&access->at),
	       vs_data_text(fault->pool, origin), vs_data_text(fault->pool, &access->remote));
	fault->advice =
		kind == VS_TRUNCATED
			? "give the origin and the target the same amount of data"
			: "MPI does not convert between types; name the same ones on both sides";
	vs_link(fault, vs_death_node(access->at.process), VS_GUESS, "the library may refuse that");
}

static void report_unclosed(struct vs_graph *graph, const struct vs_rma *access)
{
	struct vs_node *fault = vs_add_fault(graph, VS_WRONG_EPOCH, access->ended.time);

	vs_blame(fault, access->at.process);
	vs_cite_call(fault, &access->at, vs_rma_details(fault->pool, access));
	vs_cite_call(fault, &access->ended, "with that access open");
	VS_SAY(fault, "%s freed the window before anything had completed its %s",
	       access->at.process->name, vs_function_name(&access->at));
	fault->advice = "end the epoch with a fence, an unlock or a complete before MPI_Win_free";
}

static void conclude(void *data, const struct vs_state *state, struct vs_graph *graph)
{
	struct notes *notes = data;

	VS_EACH(access, notes->unplaced)
		if (is_out_of_range(*access))
			note(notes, OUT_OF_RANGE, *access);
	VS_EACH_VALUE(struct vs_rma, access, notes->by_line[OUT_OF_RANGE])
		report_range(graph, access);
	VS_EACH_VALUE(struct vs_rma, access, notes->by_line[TOO_LONG])
		report_ends(graph, VS_TRUNCATED, access, misfit_side(access));
	VS_EACH_VALUE(struct vs_rma, access, notes->by_line[OTHER_TYPE])
		report_ends(graph, VS_TYPE_MISMATCH, access, odd_side(access));
	VS_EACH_VALUE(struct vs_rma, access, notes->by_line[UNCLOSED])
		report_unclosed(graph, access);
}

static void put_access(void *access)
{
	vs_rma_put(access);
}

static void release(void *data)
{
	struct notes *notes = data;

	for (int flaw = 0; flaw < FLAWS; flaw++)
		vs_map_clear(&notes->by_line[flaw], put_access);
	VS_EACH(access, notes->unplaced)
		vs_rma_put(*access);
	free(notes->unplaced.at);
}

VS_MPI_ANALYZER(rma_arguments, .access_ended = access_ended);
