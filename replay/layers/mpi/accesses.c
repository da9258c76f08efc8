/* The life of a put, get or atomic operation: begun, released at its origin, ended at its target.
 */
#include "replay/layers/mpi/mpi.h"

#include <search.h>
#include <string.h>

/* From one origin to one target. Beyond that the older half is taken for complete. */
#define MAX_PENDING 8192

/* Its accesses keep no reference to the window, which owns it. */
struct pending {
	VS_ARRAY(struct vs_rma *) all;
	size_t released; /* so many of the first are */
	int target;
};

struct vs_rma *vs_rma_get(struct vs_rma *access)
{
	if (access) {
		access->refs++;
		vs_comm_get(access->comm);
	}
	return access;
}

static void drop(struct vs_rma *access)
{
	if (--access->refs)
		return;
	vs_data_put(&access->sent);
	vs_data_put(&access->received);
	vs_data_put(&access->remote);
	free(access);
}

void vs_rma_put(struct vs_rma *access)
{
	struct vs_comm *comm = access ? access->comm : NULL;

	if (access)
		drop(access);
	vs_comm_put(comm);
}

bool vs_rma_place(const struct vs_rma *access, struct vs_data *place)
{
	const struct vs_window_member *target = &access->comm->window->members[access->target];
	int64_t offset;

	if (!target->made.process || !access->remote.type ||
	    __builtin_mul_overflow(access->displacement, target->unit ?: 1, &offset))
		return false;
	*place = access->remote;
	place->address = (uint64_t)offset;
	return true;
}

/* Regions that overlap count as equal, so that a byte finds the one that holds it. */
static int by_address(const void *a, const void *b)
{
	const struct vs_bounds *p = a, *q = b;

	return p->to <= q->from ? -1 : q->to <= p->from;
}

static struct vs_bounds *region_at(const struct vs_window_member *member, int64_t address)
{
	struct vs_bounds **found = address == INT64_MAX
					   ? NULL
					   : tfind(&(struct vs_bounds){ address, address + 1 },
						   &member->regions, by_address);

	return found ? *found : NULL;
}

void vs_attach(struct vs_window_member *member, const struct vs_ev_mpi_attach *event)
{
	struct vs_bounds given = { .from = (int64_t)event->base }, *region, **place;

	if (event->size == VS_NO_SIZE) {
		region = region_at(member, given.from);
		if (region)
			tdelete(region, &member->regions, by_address);
		free(region);
	} else if (!event->size) {
		/* Its detaching could not be told from that of a region around it. */
		member->has_tangled_regions |= given.from != 0;
	} else if (event->size > 0 && !__builtin_add_overflow(given.from, event->size, &given.to)) {
		region = vs_copy(&given, 1, sizeof(given));
		place = tsearch(region, &member->regions, by_address);
		if (!place)
			vs_out_of_memory();
		if (*place == region)
			return;
		/* MPI forbids that they overlap, and some libraries let it pass. */
		member->has_tangled_regions = true;
		free(region);
	}
}

/* A derived type may reach into several regions, so only its first and last byte are looked at. */
static bool misses_regions(const struct vs_rma *access)
{
	const struct vs_window_member *target = &access->comm->window->members[access->target];
	struct vs_bounds bounds;
	struct vs_data place;

	return !target->unit && !target->has_tangled_regions && vs_rma_place(access, &place) &&
	       vs_data_bounds(&place, &bounds) &&
	       !(region_at(target, bounds.from) && region_at(target, bounds.to - 1));
}

static void release(struct vs_rma *access)
{
	if (access->is_released)
		return;
	access->is_released = true;
	VS_NOTIFY(access->at.process->job, access_released, access);
}

/* The target's post is known by now, though perhaps not when the access began. */
static uint32_t exposure_of(const struct vs_rma *access)
{
	const struct vs_epoch_pair *pair =
		vs_map_get(&access->comm->window->pairs, VS_KEY(access->origin, access->target));

	return pair && pair->posted - pair->started <= 1 ? pair->post_seqs[pair->started % 2] : 0;
}

static void end(struct vs_rma *access, const struct vs_mark *in)
{
	struct vs_lock *lock;

	release(access);
	if (access->is_ended)
		return;
	access->is_ended = true;
	lock = in ? vs_map_get(&access->comm->window->locks, VS_KEY(access->origin, access->target))
		  : NULL;
	if (lock)
		lock->is_granted |= access->bytes > 0;
	if (in)
		access->ended = *in;
	if (access->mode == VS_STARTED)
		access->epoch = exposure_of(access);
	/* The clocks of two hosts may disagree about which came first. */
	access->is_unattached = access->is_unattached && misses_regions(access);
	VS_NOTIFY(access->at.process->job, access_ended, access);
}

/* What has fetched its result is complete at the target too. */
static void complete_locally(struct vs_rma *access, const struct vs_mark *in)
{
	if (vs_mpi_takes(vs_mpi_info(access->at.function), 'B'))
		end(access, in);
	release(access);
}

void vs_rma_request_done(struct vs_rma *access, const struct vs_mark *in)
{
	complete_locally(access, in);
}

void vs_refuse_access(struct vs_rma *access)
{
	access->is_refused = true;
	end(access, NULL);
}

static void end_oldest(struct pending *pending, size_t count, const struct vs_mark *in)
{
	for (size_t i = 0; i < count; i++) {
		end(pending->all.at[i], in);
		drop(pending->all.at[i]);
	}
	pending->all.len -= count;
	pending->released = 0;
	if (pending->all.len)
		memmove(pending->all.at, pending->all.at + count,
			pending->all.len * sizeof(struct vs_rma *));
}

static void free_pending(void *value)
{
	struct pending *pending = value;

	VS_EACH(access, pending->all)
		drop(*access);
	free(pending->all.at);
	free(pending);
}

static void end_all(struct vs_window_member *member, struct pending *pending,
		    const struct vs_mark *in)
{
	end_oldest(pending, pending->all.len, in);
	free_pending(vs_map_take(&member->pending, VS_KEY(pending->target)));
}

static void release_all(struct vs_window_member *member, struct pending *pending,
			const struct vs_mark *in)
{
	for (; pending->released < pending->all.len; pending->released++)
		complete_locally(pending->all.at[pending->released], in);
	VS_EACH(access, pending->all)
		if (!(*access)->is_ended)
			return;
	end_all(member, pending, in);
}

static void for_target(struct vs_window_member *member, int target, const struct vs_mark *in,
		       void (*act)(struct vs_window_member *, struct pending *,
				   const struct vs_mark *))
{
	struct pending *only = vs_map_get(&member->pending, VS_KEY(target));

	if (only) {
		act(member, only, in);
	} else if (target == VS_ANY) {
		VS_EACH_VALUE(struct pending, each, member->pending)
			act(member, each, in);
	}
}

void vs_release_accesses(struct vs_window_member *member, int target, const struct vs_mark *in)
{
	for_target(member, target, in, release_all);
}

void vs_end_accesses(struct vs_window_member *member, int target, const struct vs_mark *in)
{
	for_target(member, target, in, end_all);
}

void vs_give_up_accesses(struct vs_window_member *member)
{
	VS_EACH_VALUE(struct pending, pending, member->pending) {
		VS_EACH(access, pending->all)
			end(*access, NULL);
	}
}

void vs_drop_accesses(struct vs_window_member *member)
{
	vs_map_clear(&member->pending, free_pending);
	tdestroy(member->regions, free);
}

bool vs_has_pending(const struct vs_window_member *member, int target)
{
	return vs_map_get(&member->pending, VS_KEY(target));
}

void vs_each_pending(const struct vs_window_member *member,
		     void (*visit)(void *data, const struct vs_rma *access), void *data)
{
	VS_EACH_VALUE(struct pending, pending, member->pending) {
		VS_EACH(access, pending->all)
			if (!(*access)->ended.process && !(*access)->is_refused)
				visit(data, *access);
	}
}

static enum vs_rma_effect effect_of(const struct vs_ev_mpi_access *event)
{
	const struct vs_mpi_info *info = vs_mpi_info(event->function);

	if (!vs_mpi_takes(info, 'b'))
		return VS_RMA_READS;
	if (!vs_mpi_takes(info, 'B') && !vs_mpi_takes(info, 'o'))
		return VS_RMA_WRITES;
	return event->op == VS_OP_NO_OP ? VS_RMA_FETCHES : VS_RMA_UPDATES;
}

static void find_epoch(struct vs_rma *access, const struct vs_window_member *origin)
{
	const struct vs_lock *lock =
		vs_lock_on(access->comm->window, access->origin, access->target);

	if (lock) {
		access->mode = lock->exclusive ? VS_EXCLUSIVE : VS_SHARED;
	} else if (origin->access.at.process) {
		access->mode = VS_STARTED;
	} else if (origin->fence) {
		access->mode = VS_FENCED;
		access->epoch = origin->fence;
	}
}

struct vs_rma *vs_start_access(const struct vs_window_call *call,
			       const struct vs_ev_mpi_access *event, const struct vs_mark *at)
{
	struct vs_window_member *origin = &call->comm->window->members[call->self];
	struct pending *pending =
		vs_map_ensure(&origin->pending, VS_KEY(call->target), sizeof(*pending));
	struct vs_rma *access = VS_NEW(struct vs_rma);

	*access = (struct vs_rma){
		.refs = 1,
		.at = *at,
		.comm = call->comm,
		.origin = call->self,
		.target = call->target,
		.sent = vs_data_of(at->process, event->send_type, event->send_buffer,
				   event->send_count),
		.received = vs_data_of(at->process, event->recv_type, event->recv_buffer,
				       event->recv_count),
		.remote = vs_data_of(at->process, event->type, 0, event->count),
		.displacement = event->displacement,
		.bytes = event->bytes,
		.op = event->op,
		.effect = effect_of(event),
	};
	find_epoch(access, origin);
	access->is_unattached = misses_regions(access);
	if (pending->all.len == MAX_PENDING)
		end_oldest(pending, MAX_PENDING / 2, NULL);
	pending->target = call->target;
	VS_PUSH(pending->all, access);
	VS_NOTIFY(at->process->job, access_started, access);
	return access;
}
