#include "transport/mpi/objects.h"

#include "transport/boot/boot.h"

#define KIND_SHIFT 26
#define INDEX_MASK 0x3ffffffU
#define ALLOCATED 0x80000000U
/* A predefined handle has its index in the low byte. Allocated ones come after those. */
#define PREDEFINED 256U

static struct table {
	struct vs_object **objects;
	unsigned *spare;
	unsigned used, room, spares;
} tables[VS_KINDS];
static struct vs_object *predefined[VS_KINDS][PREDEFINED];

/* MPICH's pair types have allocated handles below PREDEFINED, whose low bytes others use too. */
static struct vs_object **place_of(vs_handle handle, enum vs_kind kind)
{
	struct table *table = &tables[kind];
	unsigned index = (unsigned)handle & INDEX_MASK;

	if (!((unsigned)handle & ALLOCATED))
		return &predefined[kind][index % PREDEFINED];
	if (index < PREDEFINED)
		return &predefined[kind][PREDEFINED - 1 - index];
	return index - PREDEFINED < table->used ? &table->objects[index - PREDEFINED] : NULL;
}

void *vs_object_of(vs_handle handle, enum vs_kind kind)
{
	struct vs_object **place = place_of(handle, kind);

	return place && *place && (*place)->handle == handle ? *place : NULL;
}

void vs_predefine(struct vs_object *object, enum vs_kind kind, vs_handle handle)
{
	*object = (struct vs_object){
		.handle = handle, .references = 1, .kind = kind, .handler = object->handler
	};
	*place_of(handle, kind) = object;
}

vs_handle vs_publish(struct vs_object *object, enum vs_kind kind)
{
	struct table *table = &tables[kind];
	unsigned index;

	if (!table->spares && table->used == table->room) {
		table->room = 2 * table->room + PREDEFINED;
		if (table->room > INDEX_MASK - PREDEFINED)
			VS_DIE("out of handles, with %u of one kind never freed", table->used);
		table->objects = vs_resize(table->objects, table->room, sizeof(*table->objects));
		table->spare = vs_resize(table->spare, table->room, sizeof(*table->spare));
	}
	index = table->spares ? table->spare[--table->spares] : table->used++;
	table->objects[index] = object;
	object->handle = (int)(ALLOCATED | (unsigned)kind << KIND_SHIFT | (index + PREDEFINED));
	object->kind = kind;
	return object->handle;
}

size_t vs_census(enum vs_kind kind)
{
	return tables[kind].used - tables[kind].spares;
}

void vs_release(void *any)
{
	struct vs_object *object = any;

	if (!object || !object->destroy || --object->references)
		return;
	if (object->handle) {
		struct table *table = &tables[object->kind];
		struct vs_object **place = place_of(object->handle, object->kind);

		*place = NULL;
		table->spare[table->spares++] = (unsigned)(place - table->objects);
	}
	vs_release(object->handler);
	object->destroy(object);
}
