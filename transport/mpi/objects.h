/*
 * The objects behind handles. Each is counted: its handle holds one reference, and so does each
 * object or operation that uses it. A handle stays valid until the last reference goes.
 */
#ifndef VS_TRANSPORT_MPI_OBJECTS_H
#define VS_TRANSPORT_MPI_OBJECTS_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* Any handle but a file's has this type, and so has that in the standard ABI. */
typedef MPI_Comm vs_handle;

/* As in bits 26 to 29 of one of MPICH's handles. */
enum vs_kind {
	VS_COMM = 1,
	VS_GROUP = 2,
	VS_TYPE = 3,
	VS_FILE = 4,
	VS_HANDLER = 5,
	VS_OP = 6,
	VS_INFO = 7,
	VS_WIN = 8,
	VS_KEYVAL = 9,
	VS_REQUEST = 11,
	VS_SESSION = 14,
	VS_KINDS = 16
};

/* The first member of every object. */
struct vs_object {
	vs_handle handle; /* or 0 */
	int references;
	void (*destroy)(void *object); /* NULL for the predefined ones, which stay */
	enum vs_kind kind;
	int requests; /* that are under way on it */
	/* Of the kinds that have them. */
	struct vs_handler *handler;
	struct vs_attribute *attributes;
};

/* Gives the object a new handle, and returns that. */
vs_handle vs_publish(struct vs_object *object, enum vs_kind kind);
void vs_predefine(struct vs_object *object, enum vs_kind kind, vs_handle handle);
/* NULL for a null handle, and for anything else that names no such object. */
void *vs_object_of(vs_handle handle, enum vs_kind kind);
/* How many have handles. */
size_t vs_census(enum vs_kind kind);

/* Both take NULL. */
static inline void *vs_hold(void *object)
{
	if (object)
		((struct vs_object *)object)->references++;
	return object;
}
void vs_release(void *object);

#define VS_LOOK_UP(name, kind) \
	struct vs_##name; \
	static inline struct vs_##name *vs_##name##_of(vs_handle handle) \
	{ \
		return vs_object_of(handle, kind); \
	}
VS_LOOK_UP(comm, VS_COMM)
VS_LOOK_UP(group, VS_GROUP)
VS_LOOK_UP(type, VS_TYPE)
VS_LOOK_UP(handler, VS_HANDLER)
VS_LOOK_UP(op, VS_OP)
VS_LOOK_UP(info, VS_INFO)
VS_LOOK_UP(request, VS_REQUEST)
VS_LOOK_UP(win, VS_WIN)
VS_LOOK_UP(file, VS_FILE)
VS_LOOK_UP(session, VS_SESSION)

#endif
