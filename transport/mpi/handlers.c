/* Error handlers, and which of them gets an error. */
#include "transport/mpi/library.h"

#define STATUS_MASK 0x7f

struct vs_handler {
	struct vs_object object;
	int owner; /* the kind of object that it is for; 0 for any */
	/* The handle is as wide as a file's, and a narrower one is its low half. */
	void (*function)(intptr_t *handle, int *code, ...);
};

static VS_THREAD_LOCAL struct vs_object blamed;

void vs_predefine_handlers(void)
{
	static struct vs_handler fatal, aborts, returns;

	vs_predefine(&fatal.object, VS_HANDLER, MPI_ERRORS_ARE_FATAL);
	vs_predefine(&aborts.object, VS_HANDLER, MPI_ERRORS_ABORT);
	vs_predefine(&returns.object, VS_HANDLER, MPI_ERRORS_RETURN);
}

void vs_blame(const void *owner)
{
	blamed = owner ? *(const struct vs_object *)owner : (struct vs_object){ 0 };
}

/* MPI 3 gives the errors of no communicator to MPI_COMM_WORLD, and MPI 4 to MPI_COMM_SELF. */
static const void *usual_owner(enum vs_kind kind)
{
	struct vs_comm *world = vs_comm_of(MPI_COMM_WORLD);

	if (kind == VS_FILE)
		return vs_file_of(MPI_FILE_NULL);
	if (world && world->object.handler->object.handle == MPI_ERRORS_ARE_FATAL)
		return vs_comm_of(MPI_COMM_SELF);
	return world;
}

int vs_raise(const void *given, enum vs_kind usual, int error)
{
	const struct vs_object *owner = given ?: vs_object_of(blamed.handle, blamed.kind) ?: usual_owner(usual);
	char text[MPI_MAX_ERROR_STRING];

	vs_blame(NULL);
	if (owner && owner->handler->function) {
		owner->handler->function(&(intptr_t){ owner->handle }, &error);
	} else if (!owner || owner->handler->object.handle != MPI_ERRORS_RETURN) {
		vs_complain("%s", vs_mpi_error_string(error, text, NULL)
					  ? "an error of the program's own"
					  : text);
		vs_end_job(error & STATUS_MASK ? error : 1);
	}
	return error;
}

int vs_mpi_create_errhandler(int owner, void *function, MPI_Errhandler *handle)
{
	struct vs_handler *handler;

	if (!function)
		return vs_check_given(NULL, "the function");
	handler = VS_NEW(struct vs_handler);
	*handler = (struct vs_handler){ { .references = 1, .destroy = free }, owner, function };
	*handle = vs_publish(&handler->object, VS_HANDLER);
	return MPI_SUCCESS;
}

int vs_mpi_set_errhandler(struct vs_object *owner, struct vs_handler *handler)
{
	if (handler->owner && handler->owner != (int)owner->kind)
		return vs_fail(MPI_ERR_ARG, "the handler was made for another kind of object");
	vs_hold(handler);
	vs_release(owner->handler);
	owner->handler = handler;
	return MPI_SUCCESS;
}

int vs_mpi_get_errhandler(struct vs_object *owner, MPI_Errhandler *handle)
{
	vs_hold(owner->handler);
	*handle = owner->handler->object.handle;
	return MPI_SUCCESS;
}

int vs_mpi_call_errhandler(struct vs_object *owner, int code)
{
	vs_raise(owner, owner->kind, code);
	return MPI_SUCCESS;
}

int vs_mpi_errhandler_free(MPI_Errhandler *handle)
{
	return vs_free_handle(handle, VS_HANDLER, MPI_ERR_ARG, MPI_ERRHANDLER_NULL);
}
