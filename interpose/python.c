#include "interpose/python.h"

#include "interpose/modules.h"
#include "interpose/process.h"
#include "interpose/sites.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Enough to get out of a framework, and the cost of each call grows with it. */
#define MOST_FRAMES 24

typedef struct python_object object;

/* The preload is built without Python's headers. All of these are public from 3.9 on. */
#define INTERFACE(X) \
	X(const char *, Py_GetVersion, (void)) \
	X(int, Py_IsInitialized, (void)) \
	X(void *, PyGILState_GetThisThreadState, (void)) \
	X(int, Py_AddPendingCall, (int (*)(void *), void *)) \
	X(int, PySys_AddAuditHook, (int (*)(const char *, object *, void *), void *)) \
	X(object *, PyTuple_GetItem, (object *, ssize_t)) \
	X(object *, PyObject_GetAttrString, (object *, const char *)) \
	X(const char *, PyUnicode_AsUTF8, (object *)) \
	X(long, PyLong_AsLong, (object *)) \
	X(void, Py_DecRef, (object *)) \
	X(void, PyErr_Clear, (void))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): they are types */
#define DECLARE(type, name, parameters) type(*name) parameters;
static struct {
	INTERFACE(DECLARE)
} api;

bool vs_has_python;
static struct vs_python python;
static struct vs_module interpreter;

bool vs_is_interpreter(uint64_t address)
{
	return vs_has_python && address >= interpreter.start && address < interpreter.end;
}

/* While the interpreter shuts down, it frees the states of threads that still run. */
static uint64_t own_state(void)
{
	return api.Py_IsInitialized() ? (uintptr_t)api.PyGILState_GetThisThreadState() : 0;
}

uint64_t vs_own_python_hash(void)
{
	return vs_python_stack_hash(&python, own_state(), MOST_FRAMES);
}

void vs_add_own_python_stack(struct vs_python_text *text, bool may_be_broken)
{
	struct vs_python reader = python;

	reader.pid = may_be_broken ? getpid() : 0;
	vs_add_python_stack(text, &reader, own_state(), MOST_FRAMES);
}

/* Borrowed from `of`, which holds each of those that are asked for. NULL if it has none. */
static object *member(object *of, const char *name)
{
	object *found = of ? api.PyObject_GetAttrString(of, name) : NULL;

	api.PyErr_Clear();
	api.Py_DecRef(found);
	return found;
}

/* A traceback leads from the outermost frame inwards, and ends with None. */
static void add_traceback(struct vs_python_text *text, object *entry)
{
	object *last[MOST_FRAMES];
	size_t count = 0;

	for (object *next; (next = member(entry, "tb_next")); entry = next)
		last[count++ % MOST_FRAMES] = entry;
	for (size_t i = count; i-- && count - i <= MOST_FRAMES;) {
		object *code = member(member(last[i % MOST_FRAMES], "tb_frame"), "f_code");
		object *line = api.PyObject_GetAttrString(last[i % MOST_FRAMES], "tb_lineno");

		if (code && line)
			vs_add_python_frame(text, &python, (uintptr_t)code,
					    (int)api.PyLong_AsLong(line));
		api.Py_DecRef(line);
		api.PyErr_Clear();
	}
}

/* Its message may hold the program's data, so only its type is recorded. */
static void record_exception(object *type, object *traceback)
{
	object *name = api.PyObject_GetAttrString(type, "__name__");
	const char *letters = name ? api.PyUnicode_AsUTF8(name) : NULL;
	char frames[VS_PYTHON_TEXT_SIZE] = "";

	api.PyErr_Clear();
	add_traceback(&(struct vs_python_text){ frames, sizeof(frames), 0 }, traceback);
	if (letters && strcmp(letters, "KeyboardInterrupt") != 0 && vs_enter_if_attached()) {
		VS_EMIT(uncaught_exception, .type = letters, .site = vs_python_site(frames));
		vs_leave();
	}
	api.Py_DecRef(name);
}

/* The arguments are the hook, and the exception's type, value and traceback. */
static int audit(const char *event, object *arguments, void *unused)
{
	if (!strcmp(event, "sys.excepthook"))
		record_exception(api.PyTuple_GetItem(arguments, 1),
				 api.PyTuple_GetItem(arguments, 3));
	return 0;
}

/* On the main thread, with the interpreter's lock. */
static int start_auditing(void *unused)
{
	if (api.PySys_AddAuditHook(audit, NULL))
		api.PyErr_Clear();
	return 0;
}

static bool find_interface(void)
{
	python.runtime = (uintptr_t)dlsym(RTLD_DEFAULT, VS_PYTHON_RUNTIME);
#define FIND(type, name, parameters) \
	api.name = python.runtime ? (__typeof__(api.name))dlsym(RTLD_DEFAULT, #name) : NULL; \
	python.runtime = api.name ? python.runtime : 0;
	INTERFACE(FIND)
	dlerror();
	return python.runtime;
}

void vs_find_python(void)
{
	static atomic_bool has_looked;
	const char *version;

	if (atomic_exchange(&has_looked, true) || !find_interface())
		return;
	version = api.Py_GetVersion();
	python.minor = strncmp(version, "3.", 2) ? 0 : (int)strtol(version + 2, NULL, 10);
	vs_has_python = vs_read_python_layout(&python) &&
			vs_find_module((uintptr_t)api.Py_GetVersion, &interpreter);
	if (vs_has_python && api.Py_IsInitialized())
		api.Py_AddPendingCall(start_auditing, NULL);
}
