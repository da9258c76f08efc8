#include "interpose/libfabric/objects.h"

#include "interpose/exports/names.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A table that claims more has not set its size. */
#define LARGEST_TABLE 1024

/* Objects of several classes may have had one address. */
struct latest {
	struct vs_handle handle;
	struct vs_fi_object *_Atomic object;
};

static const char latest_kind;
static struct vs_fi_object *objects;

static int bind_fid(struct fid *fid, struct fid *other, uint64_t flags);
static int control(struct fid *fid, int command, void *arg);

static const struct fi_ops fid_table = { .close = vs_fi_close,
					 .bind = bind_fid,
					 .control = control };
static const struct vs_fi_hooks fid_hooks = VS_FI_HOOKS(fid_table, ops_open);

struct vs_fi_object *vs_fi_look_up(const void *fid)
{
	const struct latest *latest = vs_handle_find(&latest_kind, fid);

	return latest ? latest->object : NULL;
}

void *vs_fi_find(const struct vs_fi_class *class, const void *fid)
{
	struct vs_fi_object *object = vs_handle_find(class, fid);

	return object && object->is_open ? object : NULL;
}

static const struct vs_fi_hooks *hooks_of(const struct vs_fi_object *object, enum vs_fi_table table)
{
	return table == VS_FID_TABLE ? &fid_hooks : object->class->hooks[table];
}

static const void **pointer_to(const struct vs_fi_object *object, enum vs_fi_table table)
{
	return (const void **)((const char *)object->handle.address + offsetof(struct fid, ops)) +
	       table;
}

static bool is_covered(const struct vs_fi_object *object, enum vs_fi_table table)
{
	return object->copies[table] && *pointer_to(object, table) == object->copies[table]->slots;
}

size_t vs_fi_table_size(const void *table, const struct vs_fi_hooks *hooks)
{
	return MAX(*(const size_t *)table, hooks->least);
}

void vs_fi_put_hooks(void *table, size_t size, const struct vs_fi_hooks *hooks)
{
	for (size_t at = sizeof(size_t); at + sizeof(void *) <= MIN(size, hooks->size);
	     at += sizeof(void *)) {
		uintptr_t hook, *slot = (uintptr_t *)((char *)table + at);

		memcpy(&hook, (const char *)hooks->table + at, sizeof(hook));
		if (hook && *slot)
			__atomic_store_n(slot, hook, __ATOMIC_RELEASE);
	}
}

/* A copy is never freed, and no slot of it is ever torn: another thread may be about to call it. */
static bool cover_table(struct vs_fi_object *object, enum vs_fi_table table)
{
	const void *real = *pointer_to(object, table);
	size_t size = vs_fi_table_size(real, hooks_of(object, table));
	struct vs_fi_copy *copy = object->copies[table];
	uintptr_t slots[LARGEST_TABLE / sizeof(uintptr_t)] = { 0 };
	size_t room = roundup(MAX(size, hooks_of(object, table)->size), sizeof(*slots));

	if (size > LARGEST_TABLE)
		return false;
	if (!copy || copy->room < room) {
		copy = calloc(1, sizeof(*copy) + room);
		if (!copy)
			return false;
		copy->room = room;
		copy->object = object;
		object->copies[table] = copy;
	}
	memcpy(slots, real, size);
	vs_fi_put_hooks(slots, size, hooks_of(object, table));
	object->real[table] = real;
	for (size_t i = 0; i < copy->room / sizeof(*slots); i++)
		if (copy->slots[i] != slots[i])
			__atomic_store_n(&copy->slots[i], slots[i], __ATOMIC_RELAXED);
	__atomic_store_n(pointer_to(object, table), copy->slots, __ATOMIC_RELEASE);
	return true;
}

void vs_fi_follow_swaps(struct vs_fi_object *object)
{
	pthread_mutex_lock(&vs_objects_lock);
	for (int table = 0; table < VS_FI_TABLES && !object->uncovered; table++) {
		if (!hooks_of(object, table) || !*pointer_to(object, table) ||
		    is_covered(object, table) || cover_table(object, table))
			continue;
		vs_fi_note_partial("a provider's table of calls could not be copied");
		/* Without the first, its end would not be seen. */
		object->is_open = table != VS_FID_TABLE;
		if (!object->is_open)
			break;
	}
	pthread_mutex_unlock(&vs_objects_lock);
}

static void check_tables(const struct vs_fi_object *object)
{
	for (int table = 0; table < VS_FI_TABLES && !object->uncovered; table++)
		if (hooks_of(object, table) && *pointer_to(object, table) &&
		    !is_covered(object, table))
			vs_fi_note_partial("a provider swapped a table of calls while it was in "
					   "use, and later calls are not recorded");
}

void vs_fi_uncover(struct vs_fi_object *object)
{
	bool is_recorded = vs_enter();

	pthread_mutex_lock(&vs_objects_lock);
	if (is_recorded)
		check_tables(object);
	object->uncovered++;
	for (int table = 0; table < VS_FI_TABLES; table++)
		if (is_covered(object, table))
			__atomic_store_n(pointer_to(object, table), object->real[table],
					 __ATOMIC_RELEASE);
	pthread_mutex_unlock(&vs_objects_lock);
	if (is_recorded)
		vs_leave();
}

static void cover(struct vs_fi_object *object)
{
	pthread_mutex_lock(&vs_objects_lock);
	object->uncovered--;
	vs_fi_follow_swaps(object);
	pthread_mutex_unlock(&vs_objects_lock);
}

/* If nothing is recorded any more, it stays as the provider has it. */
void vs_fi_cover(struct vs_fi_object *object)
{
	if (vs_enter()) {
		cover(object);
		vs_leave();
	}
}

void *vs_fi_new_record(const struct vs_fi_class *class, struct fid *fid, bool is_library)
{
	struct latest *latest = vs_handle_ensure(&latest_kind, fid, sizeof(*latest));
	struct vs_fi_object *object = latest ? vs_handle_ensure(class, fid, class->size) : NULL;

	if (!object) {
		vs_fi_note_partial("memory ran out, and some objects are not recorded");
		return NULL;
	}
	/* A provider may hand out one fabric or domain again. */
	if (object->is_open && fid->ops->close == vs_fi_close)
		return NULL;
	pthread_mutex_lock(&vs_objects_lock);
	if (!object->class) {
		object->class = class;
		object->next = objects;
		objects = object;
	}
	object->is_library = is_library;
	object->uncovered = 1;
	latest->object = object;
	pthread_mutex_unlock(&vs_objects_lock);
	return object;
}

void vs_fi_open(struct vs_fi_object *object)
{
	object->is_open = true;
	cover(object);
}

static void check_copies(void)
{
	if (vs_name_has_copies("fi_fabric"))
		vs_fi_note_partial("a second copy of it was loaded, and fabrics that were opened "
				   "since may not be recorded");
}

/* All is done before the call: another thread may get the address as soon as it is free. */
int vs_fi_close(struct fid *fid)
{
	struct vs_fi_object *object = vs_fi_record_of(fid);
	const struct fi_ops *real = object->real[VS_FID_TABLE];
	int result;

	vs_fi_uncover(object);
	object->is_open = false;
	if (vs_enter()) {
		check_copies();
		if (object->class->closing)
			object->class->closing(object, VS_CALLER);
		vs_leave();
	}
	result = VS_FI_CALL(real->close(fid));
	if (result != -FI_EBUSY || !vs_enter())
		return result;
	if (object->class->bound)
		vs_fi_note_partial("an endpoint could not be closed, but is recorded as closed");
	vs_fi_open(object);
	vs_leave();
	return result;
}

static int bind_fid(struct fid *fid, struct fid *other, uint64_t flags)
{
	struct vs_fi_object *object = vs_fi_record_of(fid), *bound = vs_fi_look_up(other);
	const struct fi_ops *real = object->real[VS_FID_TABLE];
	int result = object->class->bound ? VS_FI_UNCOVERED(object, real->bind(fid, other, flags))
					  : VS_FI_CALL(real->bind(fid, other, flags));

	if (!vs_fi_enter())
		return result;
	vs_fi_follow_swaps(object);
	if (bound && bound->is_open) {
		vs_fi_follow_swaps(bound);
		if (!result && object->class->bound)
			object->class->bound(object, bound, flags);
	}
	vs_leave();
	return result;
}

static int control(struct fid *fid, int command, void *arg)
{
	struct vs_fi_object *object = vs_fi_record_of(fid);
	const struct fi_ops *real = object->real[VS_FID_TABLE];
	int result = command == FI_ENABLE || command == FI_ALIAS
			     ? VS_FI_UNCOVERED(object, real->control(fid, command, arg))
			     : VS_FI_CALL(real->control(fid, command, arg));

	if (!vs_fi_enter())
		return result;
	vs_fi_follow_swaps(object);
	if (command == FI_QUEUE_WORK && !result)
		vs_fi_note_partial("deferred work is not recorded");
	if (object->class->controlled)
		object->class->controlled(object, command, arg, result, VS_CALLER);
	vs_leave();
	return result;
}

void vs_fi_each_object(const struct vs_fi_class *class,
		       void (*visit)(struct vs_fi_object *object, void *data), void *data)
{
	pthread_mutex_lock(&vs_objects_lock);
	for (struct vs_fi_object *object = objects; object; object = object->next)
		if (object->is_open && object->class == class)
			visit(object, data);
	pthread_mutex_unlock(&vs_objects_lock);
}

void vs_fi_capture(void)
{
	pthread_mutex_lock(&vs_objects_lock);
	if (objects)
		check_copies();
	for (struct vs_fi_object *object = objects; object; object = object->next) {
		if (!object->is_open || object->uncovered)
			continue;
		check_tables(object);
		if (object->class->captured)
			object->class->captured(object);
	}
	pthread_mutex_unlock(&vs_objects_lock);
}
