/*
 * The objects behind handles. Each is counted: its handle holds one reference, and so does each
 * object or operation that uses it. A handle stays valid until the last reference goes.
 */
#ifndef VS_TRANSPORT_MPI_OBJECTS_H
#define VS_TRANSPORT_MPI_OBJECTS_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* As in bits 26 to 29 of a handle. */
enum vs_kind {
	VS_COMM = 1,
	VS_GROUP = 2,
	VS_TYPE = 3,
	VS_HANDLER = 5,
	VS_OP = 6,
	VS_INFO = 7,
	VS_KEYVAL = 9,
	VS_REQUEST = 11,
	VS_KINDS = 16
};

/* The first member of every object. */
struct vs_object {
	int handle; /* or 0 */
	int references;
	void (*destroy)(void *object); /* NULL for the predefined ones, which stay */
};

/* Gives the object a new handle, and returns that. */
int vs_publish(struct vs_object *object, enum vs_kind kind);
void vs_predefine(struct vs_object *object, int handle);
/* NULL for a null handle, and for anything else that names no such object. */
void *vs_object_of(int handle, enum vs_kind kind);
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
	static inline struct vs_##name *vs_##name##_of(int handle) \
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

#endif
