/* Error codes, their texts, and error handlers. */
#include "transport/mpi/library.h"

#include <stdarg.h>
#include <stdio.h>

/* A code is a class, and above it a serial number, under which its text is kept for a while. */
#define CLASS_MASK 0x7f
#define SERIAL_SHIFT 8
#define SERIALS 0xffff
#define TEXTS 64

struct vs_handler {
	struct vs_object object;
	MPI_Comm_errhandler_function *function;
};

static struct {
	int code;
	char text[MPI_MAX_ERROR_STRING];
} texts[TEXTS];

/* Those that the program adds follow MPI_ERR_LASTCODE. */
static struct added {
	int class;
	char text[MPI_MAX_ERROR_STRING];
} * added;
int vs_last_used_code = MPI_ERR_LASTCODE;

static VS_THREAD_LOCAL MPI_Comm blamed;

void vs_predefine_handlers(void)
{
	static struct vs_handler fatal, aborts, returns;

	vs_predefine(&fatal.object, MPI_ERRORS_ARE_FATAL);
	vs_predefine(&aborts.object, MPI_ERRORS_ABORT);
	vs_predefine(&returns.object, MPI_ERRORS_RETURN);
}

static const char *class_name(int class)
{
#define NAME(class) [class] = #class,
	static const char *const names[CLASS_MASK + 1] = { VS_ERROR_CLASSES(NAME) };

	return names[class & CLASS_MASK];
}

int vs_new_error(int class, const char *format, ...)
{
	static int serial;
	va_list arguments;
	char *text;
	int used;

	serial = serial % SERIALS + 1;
	text = texts[serial % TEXTS].text;
	used = snprintf(text, MPI_MAX_ERROR_STRING, "%s: ", class_name(class));
	va_start(arguments, format);
	vsnprintf(text + used, MPI_MAX_ERROR_STRING - (size_t)used, format, arguments);
	va_end(arguments);
	return texts[serial % TEXTS].code = class | serial << SERIAL_SHIFT;
}

static struct added *added_as(int code)
{
	return code > MPI_ERR_LASTCODE && code <= vs_last_used_code
		       ? &added[code - MPI_ERR_LASTCODE - 1]
		       : NULL;
}

/* NULL if it is no error code. */
static const char *text_of(int code)
{
	if (code < 0 || code > MPI_ERR_LASTCODE)
		return added_as(code) ? added_as(code)->text : NULL;
	if (code && texts[(code >> SERIAL_SHIFT) % TEXTS].code == code)
		return texts[(code >> SERIAL_SHIFT) % TEXTS].text;
	return class_name(code);
}

static int check_code(int code)
{
	return text_of(code) ? MPI_SUCCESS : vs_fail(MPI_ERR_ARG, "%d is no error code", code);
}

int vs_missing(void)
{
	return vs_fail(MPI_ERR_UNSUPPORTED_OPERATION, "%s is not implemented in this library",
		       vs_call_name);
}

void vs_blame(struct vs_comm *comm)
{
	blamed = comm ? comm->object.handle : 0;
}

/* MPI 3 gives the errors of no communicator to MPI_COMM_WORLD, and MPI 4 to MPI_COMM_SELF. */
static struct vs_comm *default_comm(void)
{
	struct vs_comm *world = vs_comm_of(MPI_COMM_WORLD);

	if (world && world->handler->object.handle == MPI_ERRORS_ARE_FATAL)
		return vs_comm_of(MPI_COMM_SELF);
	return world;
}

int vs_raise(struct vs_comm *comm, int error)
{
	comm = comm ?: vs_comm_of(blamed) ?: default_comm();
	blamed = 0;
	if (comm && comm->handler->function) {
		comm->handler->function(&(MPI_Comm){ comm->object.handle }, &error);
	} else if (!comm || comm->handler->object.handle != MPI_ERRORS_RETURN) {
		vs_complain("%s", text_of(error) ?: "an error of the program's own");
		vs_end_job(error & CLASS_MASK ? error : 1);
	}
	return error;
}

int vs_mpi_error_class(int code, int *class)
{
	int error = check_code(code);

	if (!error)
		*class = added_as(code) ? added_as(code)->class : code & CLASS_MASK;
	return error;
}

int vs_mpi_error_string(int code, char *text, int *length)
{
	return check_code(code) ?: vs_give_text(text, MPI_MAX_ERROR_STRING, text_of(code), length);
}

int vs_mpi_add_error_code(int class, int *code)
{
	size_t count = (size_t)(++vs_last_used_code - MPI_ERR_LASTCODE);

	added = vs_resize(added, count, sizeof(*added));
	added[count - 1] = (struct added){ .class = class };
	*code = vs_last_used_code;
	return MPI_SUCCESS;
}

int vs_mpi_add_error_class(int *class)
{
	return vs_mpi_add_error_code(vs_last_used_code + 1, class);
}

int vs_mpi_add_error_string(int code, const char *text)
{
	if (!added_as(code))
		return vs_fail(MPI_ERR_ARG, "%d is no code that the program has added", code);
	return vs_give_text(added_as(code)->text, MPI_MAX_ERROR_STRING, text, NULL);
}

int vs_mpi_comm_create_errhandler(MPI_Comm_errhandler_function *function, MPI_Errhandler *handle)
{
	struct vs_handler *handler;

	if (!function)
		return vs_check_given(NULL, "the function");
	handler = VS_NEW(struct vs_handler);
	*handler = (struct vs_handler){ { .references = 1, .destroy = free }, function };
	*handle = vs_publish(&handler->object, VS_HANDLER);
	return MPI_SUCCESS;
}

int vs_mpi_comm_set_errhandler(struct vs_comm *comm, struct vs_handler *handler)
{
	vs_hold(handler);
	vs_release(comm->handler);
	comm->handler = handler;
	return MPI_SUCCESS;
}

int vs_mpi_comm_get_errhandler(struct vs_comm *comm, MPI_Errhandler *handle)
{
	vs_hold(comm->handler);
	*handle = comm->handler->object.handle;
	return MPI_SUCCESS;
}

int vs_mpi_comm_call_errhandler(struct vs_comm *comm, int code)
{
	vs_raise(comm, code);
	return MPI_SUCCESS;
}

int vs_mpi_errhandler_free(MPI_Errhandler *handle)
{
	return vs_free_handle(handle, VS_HANDLER, MPI_ERR_ARG, MPI_ERRHANDLER_NULL);
}
