#include "replay/layers/mpi/wait_lists.h"

/* After a gap, `ids` are those that have been named since: some of the true list, and no others. */
struct list {
	struct vs_map ids;
	bool is_whole;
	bool is_polled; /* in the present run of empty polls */
};

struct vs_waited_lists {
	struct list each[VS_WAIT_LISTS];
	struct vs_map polled_before; /* what has left a list since that was polled */
	struct vs_call whole_call, whole_polling;
};

/* A map's values are the ids again, as only they can be visited. */
static void add_id(struct vs_map *ids, uint32_t id)
{
	vs_map_put(ids, VS_KEY(id), (void *)((uintptr_t)id + 1));
}

static uint32_t id_of(const void *value)
{
	return (uint32_t)((uintptr_t)value - 1);
}

static void drop(struct vs_waited_lists *lists, struct list *list, uint32_t id)
{
	if (vs_map_take(&list->ids, VS_KEY(id)) && list->is_polled)
		add_id(&lists->polled_before, id);
}

void vs_change_wait_list(struct vs_thread *thread, const struct vs_ev_mpi_wait *wait)
{
	struct vs_waited_lists *lists;
	struct list *list;

	vs_mpi_thread(thread)->call.hidden = true;
	if (wait->list > VS_WAIT_LISTS)
		return;
	lists = vs_mpi_thread(thread)->lists =
		vs_mpi_thread(thread)->lists ?: VS_NEW(struct vs_waited_lists);
	list = &lists->each[wait->list - 1];
	/* What was polled and could not be named may be about to leave. */
	if (list->is_polled && !list->is_whole && wait->dropped_len)
		vs_mpi_thread(thread)->polled.hidden = true;
	for (size_t i = 0; i < wait->dropped_len; i++)
		drop(lists, list, wait->dropped[i]);
	/* It begins anew, or what we have of it cannot be true. */
	if (vs_map_count(&list->ids) > wait->kept) {
		VS_EACH_VALUE(void, value, list->ids)
			drop(lists, list, id_of(value));
	}
	for (size_t i = 0; i < wait->ops_len; i++)
		add_id(&list->ids, wait->ops[i]);
	list->is_whole =
		!wait->unknown && vs_map_count(&list->ids) == (size_t)wait->kept + wait->ops_len;
	vs_mpi_thread(thread)->call.list = wait->list;
	vs_mpi_thread(thread)->call.hidden = !list->is_whole;
}

void vs_poll_wait_list(struct vs_thread *thread)
{
	vs_mpi_thread(thread)->lists->each[vs_mpi_thread(thread)->call.list - 1].is_polled = true;
}

void vs_end_polling_wait_lists(struct vs_thread *thread)
{
	if (!vs_mpi_thread(thread)->lists)
		return;
	for (size_t i = 0; i < VS_WAIT_LISTS; i++)
		vs_mpi_thread(thread)->lists->each[i].is_polled = false;
	vs_map_clear(&vs_mpi_thread(thread)->lists->polled_before, NULL);
}

static void put_ops(struct vs_call *call)
{
	while (call->ops.len)
		vs_op_put(call->ops.at[--call->ops.len]);
	free(call->ops.at);
}

void vs_forget_wait_lists(struct vs_thread *thread)
{
	struct vs_waited_lists *lists = vs_mpi_thread(thread)->lists;

	if (!lists)
		return;
	for (size_t i = 0; i < VS_WAIT_LISTS; i++)
		vs_map_clear(&lists->each[i].ids, NULL);
	vs_map_clear(&lists->polled_before, NULL);
	put_ops(&lists->whole_call);
	put_ops(&lists->whole_polling);
	free(lists);
	vs_mpi_thread(thread)->lists = NULL;
	vs_mpi_thread(thread)->call.list = 0;
}

static void add_op(struct vs_call *whole, struct vs_map *added, struct vs_op *op)
{
	if (!vs_map_put(added, VS_KEY((uintptr_t)op), op))
		VS_PUSH(whole->ops, vs_op_get(op));
}

static void copy_call(struct vs_call *whole, struct vs_map *added, const struct vs_call *call)
{
	put_ops(whole);
	*whole = (struct vs_call){ .at = call->at, .hidden = call->hidden };
	VS_EACH(op, call->ops)
		add_op(whole, added, *op);
}

static void add_ops(struct vs_call *whole, struct vs_map *added, const struct vs_map *ids)
{
	VS_EACH_VALUE(void, value, *ids) {
		struct vs_op *op =
			vs_map_get(&vs_mpi(whole->at.process)->ops, VS_KEY(id_of(value)));

		if (op)
			add_op(whole, added, op);
		else
			whole->hidden = true;
	}
}

const struct vs_call *vs_whole_call(const struct vs_thread *thread)
{
	struct vs_waited_lists *lists = vs_mpi_thread(thread)->lists;
	struct vs_map added = { 0 };

	if (!vs_mpi_thread(thread)->call.list || !vs_mpi_thread(thread)->call.at.process)
		return &vs_mpi_thread(thread)->call;
	copy_call(&lists->whole_call, &added, &vs_mpi_thread(thread)->call);
	add_ops(&lists->whole_call, &added, &lists->each[vs_mpi_thread(thread)->call.list - 1].ids);
	vs_map_clear(&added, NULL);
	return &lists->whole_call;
}

const struct vs_call *vs_whole_polling(const struct vs_thread *thread)
{
	struct vs_waited_lists *lists = vs_mpi_thread(thread)->lists;
	struct vs_map added = { 0 };

	if (!lists || !vs_mpi_thread(thread)->polled.at.process)
		return &vs_mpi_thread(thread)->polled;
	copy_call(&lists->whole_polling, &added, &vs_mpi_thread(thread)->polled);
	for (const struct list *list = lists->each; list < lists->each + VS_WAIT_LISTS; list++) {
		if (!list->is_polled)
			continue;
		add_ops(&lists->whole_polling, &added, &list->ids);
		lists->whole_polling.hidden |= !list->is_whole;
	}
	add_ops(&lists->whole_polling, &added, &lists->polled_before);
	vs_map_clear(&added, NULL);
	return &lists->whole_polling;
}
