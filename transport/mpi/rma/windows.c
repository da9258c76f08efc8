/* A window's life, and the calls that only ask about one. */
#include "transport/mpi/library.h"

#include <unistd.h>

/* The standard gives these usual values, and the library meets all that they may promise. */
static const char *const hints[] = { "no_locks",
				     "false",
				     "accumulate_ordering",
				     "rar,raw,war,waw",
				     "accumulate_ops",
				     "same_op_no_op",
				     "same_size",
				     "false",
				     "same_disp_unit",
				     "false",
				     "alloc_shared_noncontig",
				     "false",
				     NULL };

static void close_memory(struct vs_win *win)
{
	vs_detach_all(win);
	vs_net_conceal(win->region);
	vs_net_conceal(win->control_region);
	vs_unshare_memory(win);
	if (win->flavor == MPI_WIN_FLAVOR_ALLOCATE)
		free(win->base);
	free(win->control);
}

static void destroy(void *object)
{
	struct vs_win *win = object;

	for (int rank = 0; rank < win->comm->group->size; rank++)
		free(win->members[rank].attached.at);
	free(win->members);
	free(win->spare.at);
	vs_release(win->hints);
	vs_release(win->comm);
	free(win);
}

static int offer_memory(struct vs_win *win, MPI_Aint unit, int error)
{
	size_t size = (size_t)win->comm->group->size,
	       bytes = sizeof(*win->control) + size * sizeof(struct vs_mailbox);
	struct vs_offer own = { { (uintptr_t)win->base, (uint64_t)win->size, 0 },
				.unit = unit,
				.has_atomics = size > 1 && vs_net_has_atomics() };
	struct vs_offer *all = vs_new(size, sizeof(*all));

	win->control = vs_new_pages(bytes);
	own.control = (struct vs_span){ (uintptr_t)win->control, bytes, 0 };
	error = error ?: vs_expose(&own.control, win->comm, &win->control_region) ?: vs_expose(&own.memory, win->comm, &win->region);
	vs_tell_each(win->comm, &own, all, sizeof(own));
	win->has_atomics = true;
	for (size_t rank = 0; rank < size; rank++) {
		win->members[rank].offer = all[rank];
		win->has_atomics &= all[rank].has_atomics;
	}
	free(all);
	return vs_agree(win->comm, error);
}

static int find_memory(struct vs_win *win, const struct vs_info *info)
{
	if (win->flavor == MPI_WIN_FLAVOR_SHARED)
		return vs_share_memory(win, vs_is_hinted(info, "alloc_shared_noncontig"));
	if (win->flavor == MPI_WIN_FLAVOR_ALLOCATE && win->size)
		win->base = vs_allocate((size_t)win->size, info, (size_t)getpagesize());
	if (win->base || !win->size)
		return MPI_SUCCESS;
	if (win->flavor == MPI_WIN_FLAVOR_ALLOCATE)
		return vs_fail(MPI_ERR_NO_MEM, "%ld bytes", win->size);
	return vs_fail(MPI_ERR_ARG, "base is a null pointer, and the size is not 0");
}

/* `*base` is given or returned, by the flavor. */
static int create(int flavor, void **base, MPI_Aint size, MPI_Aint unit, struct vs_info *info,
		  struct vs_comm *comm, MPI_Win *handle)
{
	int error = vs_check_inter(comm, false);
	struct vs_win *win;

	*handle = MPI_WIN_NULL;
	if (error || size < 0)
		return error ?: vs_fail(MPI_ERR_SIZE, "the size is negative: %ld", size);
	if (unit < 1)
		return vs_fail(MPI_ERR_DISP, "disp_unit is %ld, and must be above 0", unit);
	win = VS_NEW(struct vs_win);
	*win = (struct vs_win){ { .references = 1,
				  .destroy = destroy,
				  .handler = vs_handler_of(MPI_ERRORS_ARE_FATAL) },
				vs_private_copy(comm),
				flavor == MPI_WIN_FLAVOR_CREATE ? *base : NULL,
				size,
				vs_narrow(unit),
				flavor,
				.members = vs_new((size_t)comm->group->size,
						  sizeof(struct vs_member)) };
	vs_take_hints(&win->hints, hints, info);
	error = offer_memory(win, unit, find_memory(win, info));
	if (error) {
		close_memory(win);
		vs_release(win);
		return error;
	}
	*base = win->base;
	*handle = vs_publish(&win->object, VS_WIN);
	return MPI_SUCCESS;
}

int vs_mpi_win_create(void *base, MPI_Aint size, MPI_Aint unit, struct vs_info *info,
		      struct vs_comm *comm, MPI_Win *handle)
{
	return create(MPI_WIN_FLAVOR_CREATE, &base, size, unit, info, comm, handle);
}

int vs_mpi_win_allocate(MPI_Aint size, MPI_Aint unit, struct vs_info *info, struct vs_comm *comm,
			void *base, MPI_Win *handle)
{
	return create(MPI_WIN_FLAVOR_ALLOCATE, base, size, unit, info, comm, handle);
}

int vs_mpi_win_allocate_shared(MPI_Aint size, MPI_Aint unit, struct vs_info *info,
			       struct vs_comm *comm, void *base, MPI_Win *handle)
{
	return create(MPI_WIN_FLAVOR_SHARED, base, size, unit, info, comm, handle);
}

int vs_mpi_win_create_dynamic(struct vs_info *info, struct vs_comm *comm, MPI_Win *handle)
{
	return create(MPI_WIN_FLAVOR_DYNAMIC, &(void *){ NULL }, 0, 1, info, comm, handle);
}

int vs_mpi_win_free(MPI_Win *handle)
{
	struct vs_win *win = vs_win_of(*handle);
	int error;

	if (!win)
		return vs_check_found(NULL, MPI_ERR_WIN, "the window");
	error = win->posted ? vs_fail(MPI_ERR_RMA_SYNC, "MPI_Win_post has had no MPI_Win_wait")
			    : vs_check_no_access(win) ?: vs_delete_attributes(&win->object);
	if (error) {
		vs_blame(win);
		return error;
	}
	vs_meet(win->comm, VS_ENDING);
	close_memory(win);
	return vs_free_handle(handle, VS_WIN, MPI_ERR_WIN, MPI_WIN_NULL);
}

int vs_mpi_win_get_group(struct vs_win *win, MPI_Group *handle)
{
	return vs_mpi_comm_group(win->comm, handle);
}

int vs_mpi_win_set_name(struct vs_win *win, const char *name)
{
	return vs_give_text(win->name, sizeof(win->name), name, NULL);
}

int vs_mpi_win_get_name(struct vs_win *win, char *name, int *length)
{
	return vs_give_text(name, MPI_MAX_OBJECT_NAME, win->name, length);
}

int vs_mpi_win_set_info(struct vs_win *win, struct vs_info *info)
{
	vs_take_hints(&win->hints, hints, info);
	return MPI_SUCCESS;
}

int vs_mpi_win_get_info(struct vs_win *win, MPI_Info *handle)
{
	return vs_give_hints(win->hints, hints, handle);
}
