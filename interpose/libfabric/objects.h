/*
 * The objects of libfabric. All their calls are inline and go through tables, so each object gets
 * private copies of its tables with hooks in them. The program keeps the provider's own object.
 */
#ifndef VS_INTERPOSE_LIBFABRIC_OBJECTS_H
#define VS_INTERPOSE_LIBFABRIC_OBJECTS_H

#include "interpose/libfabric/library.h"
#include "interpose/messaging/handles.h"

#include <rdma/fabric.h>

/* An object's pointers to its tables follow each other, from that in its `struct fid` on. */
enum vs_fi_table {
	VS_FID_TABLE,
	VS_OPS_TABLE,
	VS_CM_TABLE,
	VS_MSG_TABLE,
	VS_RMA_TABLE,
	VS_TAGGED_TABLE,
	VS_ATOMIC_TABLE,
	VS_FI_TABLES
};

/* A table with hooks in some slots, and NULL in the others. */
struct vs_fi_hooks {
	const void *table;
	size_t size;
	size_t least; /* so much of the real table is called whatever its `size` says */
};

#define VS_FI_HOOKS(hooks, last_unchecked) \
	{ \
		&(hooks), sizeof(hooks), \
			offsetof(__typeof__(hooks), last_unchecked) + sizeof(void *) \
	}

struct vs_fi_object;

/* The functions may be NULL. They run after vs_enter(). */
struct vs_fi_class {
	size_t size; /* of its records */
	const struct vs_fi_hooks *hooks[VS_FI_TABLES];
	void (*closing)(struct vs_fi_object *object, const void *caller);
	void (*captured)(struct vs_fi_object *object);
	void (*bound)(struct vs_fi_object *object, struct vs_fi_object *other, uint64_t flags);
	void (*controlled)(struct vs_fi_object *object, int command, void *arg, int result,
			   const void *caller);
};

/* A record begins with this. The next object of its class at that address takes it over. */
struct vs_fi_object {
	struct vs_handle handle;
	const struct vs_fi_class *class;
	const void *_Atomic real[VS_FI_TABLES];
	_Atomic bool is_open;
	bool is_library; /* it is an MPI library's */

	/* These change under vs_objects_lock. */
	struct vs_fi_copy *copies[VS_FI_TABLES];
	unsigned uncovered;
	struct vs_fi_object *next;
};

struct vs_fi_copy {
	size_t room;
	struct vs_fi_object *object;
	uintptr_t slots[];
};

int vs_fi_close(struct fid *fid);
/* The latest record at that address, even if it is closed; or NULL. `fid` is not read. */
struct vs_fi_object *vs_fi_look_up(const void *fid);

/* For a hook that was reached through one of the object's tables. */
static inline void *vs_fi_record_of(const struct fid *fid)
{
	const struct fi_ops *ops = fid->ops;

	if (VS_UNLIKELY(ops->close != vs_fi_close))
		return vs_fi_look_up(fid);
	return ((const struct vs_fi_copy *)ops - 1)->object;
}

/* NULL unless it is open and of that class. */
void *vs_fi_find(const struct vs_fi_class *class, const void *fid);

#define VS_FI_REAL(record, table, type) \
	((const struct type *)atomic_load_explicit(&(record)->object.real[table], \
						   memory_order_relaxed))

/*
 * While it sets an object up, a provider may swap, change, copy or free its tables. So it gets its
 * own back for such a call, and they are copied anew afterwards.
 */
void vs_fi_uncover(struct vs_fi_object *object);
void vs_fi_cover(struct vs_fi_object *object);

/* VS_FI_CALL() for such a call. */
#define VS_FI_UNCOVERED(object, call) \
	({ \
		int status; \
\
		vs_fi_uncover(object); \
		status = VS_FI_CALL(call); \
		vs_fi_cover(object); \
		status; \
	})

/* The rest is for use after vs_enter(). */

/* As an earlier object left it, or zeroed; NULL without memory. vs_fi_open() follows. */
void *vs_fi_new_record(const struct vs_fi_class *class, struct fid *fid, bool is_library);
void vs_fi_open(struct vs_fi_object *object);

/* After a call that may have swapped them, while other threads may be using the object. */
void vs_fi_follow_swaps(struct vs_fi_object *object);

/* Puts the hooks into the slots that the table has and fills. */
void vs_fi_put_hooks(void *table, size_t size, const struct vs_fi_hooks *hooks);
size_t vs_fi_table_size(const void *table, const struct vs_fi_hooks *hooks);

/* The open ones of a class, under vs_objects_lock. */
void vs_fi_each_object(const struct vs_fi_class *class,
		       void (*visit)(struct vs_fi_object *object, void *data), void *data);

/* For the agent: says what of the trace cannot be trusted. */
void vs_fi_capture(void);

#endif
