/* Sessions. All share one start of the library, and any thread may call it. */
#include "transport/mpi/library.h"

#include <stdio.h>

struct vs_session {
	struct vs_object object;
};

static const struct {
	const char *name;
	MPI_Comm comm;
} sets[] = { { "mpi://WORLD", MPI_COMM_WORLD }, { "mpi://SELF", MPI_COMM_SELF } };

int vs_mpi_session_init(struct vs_info *info, struct vs_handler *handler, MPI_Session *handle)
{
	struct vs_session *session = VS_NEW(struct vs_session);
	int error;

	session->object = (struct vs_object){ .references = 1,
					      .destroy = free,
					      .handler = vs_handler_of(MPI_ERRORS_ARE_FATAL) };
	*handle = vs_publish(&session->object, VS_SESSION);
	error = vs_mpi_set_errhandler(&session->object, handler) ?: vs_start_library();
	/* After an error it is kept, for its handler. */
	if (error) {
		vs_blame(session);
		*handle = MPI_SESSION_NULL;
		return error;
	}
	vs_library.is_shared = true;
	vs_library.sessions++;
	return MPI_SUCCESS;
}

int vs_mpi_session_finalize(MPI_Session *handle)
{
	int error;

	vs_drop_buffer(vs_session_of(*handle));
	error = vs_free_handle(handle, VS_SESSION, MPI_ERR_SESSION, MPI_SESSION_NULL);
	if (!error) {
		vs_library.sessions--;
		vs_stop_library_if_unused();
	}
	return error;
}

int vs_mpi_session_get_info(struct vs_session *session, MPI_Info *handle)
{
	return vs_give_hints(NULL, (const char *[]){ "thread_level", "MPI_THREAD_MULTIPLE", NULL },
			     handle);
}

int vs_mpi_session_get_num_psets(struct vs_session *session, struct vs_info *info, int *count)
{
	*count = VS_COUNT(sets);
	return MPI_SUCCESS;
}

int vs_mpi_session_get_nth_pset(struct vs_session *session, struct vs_info *info, int n, int *room,
				char *name)
{
	if (n < 0 || n >= (int)VS_COUNT(sets))
		return vs_fail(MPI_ERR_ARG, "there is no process set number %d", n);
	if (*room < 0 || (*room && !name))
		return vs_fail(MPI_ERR_ARG, "there is no room of %d bytes for the name", *room);
	if (*room)
		vs_give_text(name, (size_t)*room, sets[n].name, NULL);
	*room = (int)strlen(sets[n].name) + 1;
	return MPI_SUCCESS;
}

static struct vs_comm *set_named(const char *name, int *error)
{
	for (size_t i = 0; i < VS_COUNT(sets); i++)
		if (!strcasecmp(name, sets[i].name))
			return vs_comm_of(sets[i].comm);
	*error = vs_fail(MPI_ERR_ARG, "there is no process set '%s'", name);
	return NULL;
}

int vs_mpi_session_get_pset_info(struct vs_session *session, const char *name, MPI_Info *handle)
{
	int error = MPI_SUCCESS;
	const struct vs_comm *set = set_named(name, &error);
	char size[16];

	if (!set)
		return error;
	snprintf(size, sizeof(size), "%d", set->group->size);
	return vs_give_hints(NULL, (const char *[]){ "mpi_size", size, NULL }, handle);
}

int vs_mpi_group_from_session_pset(struct vs_session *session, const char *name, MPI_Group *handle)
{
	int error = MPI_SUCCESS;
	struct vs_comm *set = set_named(name, &error);

	return set ? vs_mpi_comm_group(set, handle) : error;
}
