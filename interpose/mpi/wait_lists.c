#include "interpose/mpi/wait_lists.h"

#include "interpose/mpi/restating.h"

#include <stdlib.h>
#include <string.h>

/* For one event, so that it fits the smallest ring. */
#define MAX_IDS 512
/* Handles are compared so many at a time. */
#define BLOCK 512
#define SMALL_BLOCK 32

/* A request may have a send and a receive. */
enum { SEND, RECEIVE, SIDES };

/* Emits a change to a list, in as many events as that takes. */
struct naming {
	struct vs_ev_mpi_wait event;
	uint32_t unknown;
	size_t left;			  /* of the ids to drop and to add */
	struct vs_origin *opening;	  /* is filled in; or NULL */
	const struct vs_origin *restated; /* or NULL */
};

static void set_handle(struct vs_wait_list *list, size_t index, uintptr_t handle)
{
	if (vs_abi.handle_size == sizeof(uint32_t))
		((uint32_t *)list->handles)[index] = (uint32_t)handle;
	else
		((uintptr_t *)list->handles)[index] = handle;
}

static bool resize(void *pointer, size_t size)
{
	void *memory;

	memcpy(&memory, pointer, sizeof(memory));
	memory = realloc(memory, size);
	if (memory)
		memcpy(pointer, &memory, sizeof(memory));
	return memory != NULL;
}

static bool make_room(struct vs_wait_list *list, size_t count)
{
	struct vs_watcher *watcher = &list->watcher;
	size_t room = MAX(count, list->room + list->room / 2);

	if (count <= list->room)
		return true;
	if (!resize(&list->handles, room * vs_abi.handle_size) ||
	    !resize(&watcher->slots, room * sizeof(*watcher->slots)) ||
	    !resize(&watcher->stale, room * sizeof(*watcher->stale)) ||
	    !resize(&list->dropped, SIDES * room * sizeof(*list->dropped)) ||
	    !resize(&list->added, SIDES * room * sizeof(*list->added)))
		return false;
	for (; list->room < room; list->room++) {
		set_handle(list, list->room, vs_abi.request_null);
		watcher->slots[list->room] = (struct vs_slot){ 0 };
	}
	return true;
}

/* An array that has moved, as one does that grows, is known by its requests. */
static struct vs_wait_list *choose(struct vs_wait_lists *lists, const void *array, size_t count)
{
	struct vs_wait_list *end = lists->each + VS_WAIT_LISTS, *oldest = lists->each;
	const struct vs_watcher *watcher = NULL;

	for (struct vs_wait_list *list = lists->each; list < end; list++)
		if (list->array == array)
			return list;
	for (size_t i = 0; i < count && !watcher; i++)
		if (vs_handle_at(array, i) != vs_abi.request_null)
			watcher = vs_watcher_of(vs_handle_at(array, i));
	for (struct vs_wait_list *list = lists->each; list < end; list++) {
		if (&list->watcher == watcher)
			return list;
		if (list->last_use < oldest->last_use)
			oldest = list;
	}
	return oldest;
}

/* Takes over the handles from `from` up to `to`. Without an array they are null. */
static void copy_handles(struct vs_wait_list *list, const void *array, size_t from, size_t to)
{
	bool alone = vs_lock_requests();

	for (size_t i = from; i < to; i++) {
		uintptr_t former = vs_handle_at(list->handles, i);
		uintptr_t handle = array ? vs_handle_at(array, i) : vs_abi.request_null;

		if (handle == former)
			continue;
		list->digest += vs_mix(0, handle) - vs_mix(0, former);
		set_handle(list, i, handle);
		vs_mark_stale(&list->watcher, (uint32_t)i);
	}
	vs_unlock_requests(alone);
}

/* Narrows a change down with memcmp, which is many times faster than a look at each handle. */
static void copy_changes(struct vs_wait_list *list, size_t from, size_t count)
{
	size_t size = vs_abi.handle_size;

	if (!memcmp(list->array + from * size, list->handles + from * size, count * size))
		return;
	for (size_t at = from, end = from + count; at < end; at += SMALL_BLOCK)
		if (memcmp(list->array + at * size, list->handles + at * size,
			   MIN(SMALL_BLOCK, end - at) * size))
			copy_handles(list, list->array, at, MIN(at + SMALL_BLOCK, end));
}

struct vs_wait_list *vs_wait_list_for(struct vs_wait_lists *lists, const void *array, size_t count)
{
	bool alone = vs_lock_requests();
	struct vs_wait_list *list = choose(lists, array, count);
	bool has_room = make_room(list, count);

	vs_unlock_requests(alone);
	if (!has_room)
		return NULL;
	list->array = array;
	list->last_use = ++lists->uses;
	for (size_t at = 0; at < count; at += BLOCK)
		copy_changes(list, at, MIN(BLOCK, count - at));
	if (count < list->count)
		copy_handles(list, NULL, count, list->count);
	list->count = count;
	return list;
}

/* The ids of the nth stale slot go to the nth pair of `dropped`. */
static void empty_stale_slots(struct vs_wait_list *list)
{
	struct vs_watcher *watcher = &list->watcher;

	for (size_t n = 0; n < watcher->stale_count; n++) {
		struct vs_slot *slot = &watcher->slots[watcher->stale[n]];

		list->dropped[SIDES * n + SEND] = slot->op;
		list->dropped[SIDES * n + RECEIVE] = slot->recv_op;
		list->named -= !!slot->op + !!slot->recv_op;
		list->unknown -= slot->is_unknown;
		if (slot->request) {
			slot->request->watchers_note = (uint32_t)n;
			vs_unwatch(slot->request);
		}
		*slot = (struct vs_slot){ 0 };
	}
}

/* Takes back the dropping of the nth pair, if that is what `slot` has now. */
static bool keep(struct vs_wait_list *list, size_t n, const struct vs_slot *slot)
{
	uint32_t *pair;

	if (n >= list->watcher.stale_count)
		return false;
	pair = list->dropped + SIDES * n;
	if (pair[SEND] != slot->op || pair[RECEIVE] != slot->recv_op)
		return false;
	pair[SEND] = pair[RECEIVE] = 0;
	return true;
}

/* Returns how many ids are new. A request that has only moved to another slot is no change. */
static size_t fill_stale_slots(struct vs_wait_list *list)
{
	struct vs_watcher *watcher = &list->watcher;
	size_t added = 0;

	for (size_t n = 0; n < watcher->stale_count; n++) {
		uint32_t index = watcher->stale[n];
		struct vs_slot *slot = &watcher->slots[index];
		uintptr_t handle = vs_handle_at(list->handles, index);
		const struct vs_request *request;

		if (handle == vs_abi.request_null)
			continue;
		request =
			vs_watch(watcher, index, handle, list->array + index * vs_abi.handle_size);
		if (request && !request->active) {
			list->has_inactive |= request->persistent;
			list->has_unstarted |= request->persistent && !request->history.starts;
			continue;
		}
		slot->is_unknown = !request || (!request->work.op && !request->work.recv_op);
		list->unknown += slot->is_unknown;
		if (slot->is_unknown)
			continue;
		slot->op = request->work.op;
		slot->recv_op = request->work.recv_op;
		list->named += !!slot->op + !!slot->recv_op;
		if (keep(list, n, slot) || keep(list, request->watchers_note, slot))
			continue;
		if (slot->op)
			list->added[added++] = slot->op;
		if (slot->recv_op)
			list->added[added++] = slot->recv_op;
	}
	return added;
}

static size_t close_up(uint32_t *ids, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (ids[i])
			ids[kept++] = ids[i];
	return kept;
}

static void emit_part(struct naming *naming, const uint32_t *dropped, size_t dropped_count,
		      const uint32_t *added, size_t added_count)
{
	struct vs_ev_mpi_wait *event = &naming->event;

	naming->left -= dropped_count + added_count;
	event->kept += event->ops_len - (uint32_t)dropped_count;
	event->dropped = dropped;
	event->dropped_len = (uint16_t)dropped_count;
	event->ops = added;
	event->ops_len = (uint16_t)added_count;
	/* If the rank is killed now, the trace must not seem to have the whole list. */
	event->unknown = naming->unknown + (uint32_t)naming->left;
	if (naming->restated) {
		vs_restate(naming->restated, VS_EV_mpi_wait, &event->head);
		return;
	}
	vs_emit_in_call(VS_EV_mpi_wait, &event->head);
	if (naming->opening)
		*naming->opening = vs_origin_of(vs_self.call);
	naming->opening = NULL;
}

static void emit_changes(struct naming *naming, const struct vs_wait_list *list, size_t dropped,
			 size_t added)
{
	size_t dropped_so_far = 0, added_so_far = 0;

	naming->event.kept = (uint32_t)(list->named + dropped - added);
	naming->left = dropped + added;
	do {
		size_t to_drop = MIN(dropped - dropped_so_far, MAX_IDS);
		size_t to_add = MIN(added - added_so_far, MAX_IDS - to_drop);

		emit_part(naming, list->dropped + dropped_so_far, to_drop,
			  list->added + added_so_far, to_add);
		dropped_so_far += to_drop;
		added_so_far += to_add;
	} while (naming->left);
}

static void emit_all(struct naming *naming, const struct vs_wait_list *list)
{
	uint32_t ids[MAX_IDS];
	size_t index = 0;

	naming->left = list->named;
	do {
		size_t count = 0;

		for (; index < list->count && count + SIDES <= MAX_IDS; index++) {
			const struct vs_slot *slot = &list->watcher.slots[index];

			if (slot->op)
				ids[count++] = slot->op;
			if (slot->recv_op)
				ids[count++] = slot->recv_op;
		}
		emit_part(naming, NULL, 0, ids, count);
	} while (naming->left && index < list->count);
}

void vs_wait_list_emit(struct vs_wait_list *list, const struct vs_ev_mpi_wait *event,
		       struct vs_origin *opening)
{
	struct naming naming = { .event = *event, .opening = opening };
	bool alone = vs_lock_requests();
	uint32_t checkpoint = VS_PEEK(vs_checkpoints);
	size_t added, dropped;

	empty_stale_slots(list);
	added = fill_stale_slots(list);
	dropped = close_up(list->dropped, SIDES * list->watcher.stale_count);
	list->watcher.stale_count = 0;
	vs_unlock_requests(alone);

	naming.unknown = list->unknown;
	if (list->checkpoint != checkpoint || dropped + added >= list->named)
		emit_all(&naming, list);
	else
		emit_changes(&naming, list, dropped, added);
	list->checkpoint = checkpoint;
}

void vs_wait_list_restate(const struct vs_wait_list *list, const struct vs_ev_mpi_wait *event,
			  const struct vs_origin *opening)
{
	emit_all(&(struct naming){ .event = *event, .unknown = list->unknown, .restated = opening },
		 list);
}

struct vs_request *vs_wait_list_get(struct vs_wait_list *list, size_t index)
{
	bool alone = vs_lock_requests();
	const struct vs_slot *slot = &list->watcher.slots[index];
	struct vs_request *request = slot->is_stale ? NULL : slot->request;
	size_t offset = index * vs_abi.handle_size;

	if (request)
		request->holders++;
	else
		vs_mark_stale(&list->watcher, (uint32_t)index);
	vs_unlock_requests(alone);
	if (!request)
		vs_requests_get(VS_REQUESTS, list->handles + offset, list->array + offset, 1,
				&request);
	return request;
}

void vs_wait_lists_free(struct vs_wait_lists *lists)
{
	bool alone;

	if (!lists)
		return;
	alone = vs_lock_requests();
	for (struct vs_wait_list *list = lists->each; list < lists->each + VS_WAIT_LISTS; list++) {
		for (size_t i = 0; i < list->room; i++)
			if (list->watcher.slots[i].request)
				vs_unwatch(list->watcher.slots[i].request);
		free(list->handles);
		free(list->watcher.slots);
		free(list->watcher.stale);
		free(list->dropped);
		free(list->added);
	}
	vs_unlock_requests(alone);
	free(lists);
}
