/* Error codes and their texts. */
#include "transport/mpi/library.h"

#include <stdarg.h>
#include <stdio.h>

/* A code is a class, and above it a serial number, under which its text is kept for a while. */
#define CLASS_MASK 0x7f
#define SERIAL_SHIFT 8
#define SERIALS MIN(MPI_ERR_LASTCODE >> SERIAL_SHIFT, 0xffff)
#define TEXTS 64

static struct {
	int code;
	char text[MPI_MAX_ERROR_STRING];
} texts[TEXTS];

/* Those that the program adds follow MPI_ERR_LASTCODE. */
static struct added {
	int class; /* 0 once it is removed */
	char text[MPI_MAX_ERROR_STRING];
} * added;
int vs_last_used_code = MPI_ERR_LASTCODE;

/* NULL if it is no class. */
static const char *class_name(int class)
{
#define NAME(class) [class] = #class,
	static const char *const names[] = { VS_ERROR_CLASSES(NAME) };

	return (unsigned)class < VS_COUNT(names) ? names[class] : NULL;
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
	return code > MPI_ERR_LASTCODE && code <= vs_last_used_code &&
			       added[code - MPI_ERR_LASTCODE - 1].class
		       ? &added[code - MPI_ERR_LASTCODE - 1]
		       : NULL;
}

int vs_class_of(int code)
{
	return added_as(code) ? added_as(code)->class : class_name(code) ? code : code & CLASS_MASK;
}

/* NULL if it is no error code. */
static const char *text_of(int code)
{
	if (code < 0 || code > MPI_ERR_LASTCODE)
		return added_as(code) ? added_as(code)->text : NULL;
	if (code && texts[(code >> SERIAL_SHIFT) % TEXTS].code == code)
		return texts[(code >> SERIAL_SHIFT) % TEXTS].text;
	return class_name(vs_class_of(code));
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

int vs_mpi_error_class(int code, int *class)
{
	int error = check_code(code);

	if (!error)
		*class = vs_class_of(code);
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

static int check_added(int code)
{
	return added_as(code)
		       ? MPI_SUCCESS
		       : vs_fail(MPI_ERR_ARG, "%d is no code that the program has added", code);
}

int vs_mpi_add_error_string(int code, const char *text)
{
	return check_added(code)
		       ?: vs_give_text(added_as(code)->text, MPI_MAX_ERROR_STRING, text, NULL);
}

int vs_mpi_remove_error_string(int code)
{
	return vs_mpi_add_error_string(code, "");
}

int vs_mpi_remove_error_code(int code)
{
	int error = check_added(code);

	if (!error)
		added_as(code)->class = 0;
	return error;
}
