/* What a rank has open on its windows, for `replay --at`. */
#include "replay/layers/mpi/window_state.h"

#include "replay/layers/mpi/names.h"
#include "tracepoints/schema.h"

static void add_item(struct vs_open_items *items, const char *kind, const struct vs_mark *at,
		     const char *details)
{
	struct vs_pool *pool = items->pool;
	const char *site = vs_site_of(at).line;
	const char *text = vs_text(pool, "%s %s", vs_mpi_function_name(at->function), details);

	VS_PUSH(items->all,
		(struct vs_open_item){
			vs_text(pool, "%s: %s", kind, vs_join(pool, text, "  ", site)),
			json_pack("{s:s, s:I, s:s, s:s?}", "kind", kind, "time_ns",
				  (json_int_t)at->time, "text", vs_printable(pool, text), "site",
				  site ? vs_printable(pool, site) : NULL) });
}

static void list_locks(struct vs_open_items *items, const struct vs_handle *handle)
{
	struct vs_pool *pool = items->pool;

	VS_EACH_VALUE(struct vs_lock, lock, handle->comm->window->locks)
		if (lock->origin == handle->self)
			add_item(items, "lock", &lock->at,
				 vs_text(pool, "%s%s, on %s",
					 vs_lock_text(pool, handle->comm, lock->target,
						      lock->exclusive),
					 lock->is_granted ? ", granted" : "",
					 vs_comm_name(pool, handle->comm)));
}

static void list_epoch(struct vs_open_items *items, const struct vs_comm *window,
		       const struct vs_window_member *member, const struct vs_group_epoch *epoch)
{
	struct vs_pool *pool = items->pool;
	const char *group = "no rank";
	VS_LOCAL_SET(ranks);

	if (!epoch->at.process)
		return;
	VS_EACH(peer, epoch->peers)
		vs_processes_add(&ranks, vs_member(window, *peer));
	if (ranks.all.len < epoch->peers.len || (!ranks.all.len && member->has_unlisted_group))
		group = "an unknown group";
	else if (ranks.all.len)
		group = vs_ranks_name(pool, &ranks);
	add_item(items, "epoch", &epoch->at,
		 vs_text(pool, "for %s, on %s", group, vs_comm_name(pool, window)));
}

static void list_access(void *data, const struct vs_rma *access)
{
	struct vs_open_items *items = data;
	const char *text = vs_rma_details(items->pool, access);

	if (access->mode == VS_FENCED)
		text = vs_text(items->pool, "%s, after MPI_Win_fence #%u", text, access->epoch);
	add_item(items, "access", &access->at, text);
}

void vs_list_windows(struct vs_open_items *items, const struct vs_process *process)
{
	VS_LOCAL_ARRAY(const struct vs_window_member *, members);

	VS_EACH_VALUE(struct vs_handle, handle, vs_mpi(process)->handles) {
		const struct vs_window_member *member;

		if (!handle->comm || !handle->comm->window)
			continue;
		member = &handle->comm->window->members[handle->self];
		list_locks(items, handle);
		list_epoch(items, handle->comm, member, &member->exposure);
		list_epoch(items, handle->comm, member, &member->access);
		VS_PUSH(members, member);
	}
	/* They come last, as the text shows only the first lines. */
	VS_EACH(member, members)
		vs_each_pending(*member, list_access, items);
}
