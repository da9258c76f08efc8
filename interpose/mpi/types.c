#include "interpose/mpi/types.h"

#include "interpose/mpi/ask.h"
#include "interpose/mpi/call.h"
#include "interpose/mpi/decoding.h"

#include <stdlib.h>
#include <utlist.h>

/* Programs make the same types again and again, and requests outlive theirs. */
#define MAX_IDLE 256
#define FREED_SLOTS 256

/* What the trace has under one id. */
struct description {
	uintptr_t key; /* a digest of its event */
	struct vs_type_use use;
	unsigned handles;
	struct description *prev, *next; /* while it has none */
	UT_hash_handle hh;
};

struct type {
	uintptr_t key; /* its handle */
	struct description *description;
	bool has_attribute;
	atomic_bool is_gone; /* the library has deleted that, and no longer points here */
	UT_hash_handle hh;
};

VS_THREAD_LOCAL struct vs_cached_type vs_cached_types[VS_CACHED_TYPES];
_Atomic uint64_t vs_type_era = 1;

/* Under the requests' lock. */
static struct type *types;
static struct description *descriptions, *idle;
static unsigned idle_count;
static uint32_t last_id;

static _Atomic int keyval;
/* A library may survive a call with one of these, but not our questions about it. */
static _Atomic uintptr_t freed_handles[FREED_SLOTS];

/* By the same slots: references from MPI_Type_get_contents, whose freeing ends no type. */
static _Atomic unsigned extra_references[FREED_SLOTS];
/* One thread at a time, as a library may not survive two that replace one attribute. */
static atomic_bool is_learning;

static _Atomic uintptr_t *freed_slot(uintptr_t handle)
{
	return &freed_handles[vs_scatter(handle) % FREED_SLOTS];
}

static _Atomic unsigned *references_of(uintptr_t handle)
{
	return &extra_references[vs_scatter(handle) % FREED_SLOTS];
}

/* Asking about anything else would raise the error in our call, not in the program's. */
static bool looks_like_type(uintptr_t type)
{
	enum { MPICH_KIND_SHIFT = 26, MPICH_KIND_MASK = 0xf, MPICH_STORAGE_SHIFT = 30 };
	enum { STANDARD_TYPES = 0x100, FIRST_POINTER = 0x1000 };

	if (type == vs_abi.type_null)
		return false;
	if (vs_abi.name == VS_ABI_MPICH)
		return type >> MPICH_STORAGE_SHIFT &&
		       (type >> MPICH_KIND_SHIFT & MPICH_KIND_MASK) ==
			       vs_abi.type_null >> MPICH_KIND_SHIFT;
	if (vs_abi.name == VS_ABI_STANDARD && type - vs_abi.type_null < STANDARD_TYPES)
		return true;
	return type >= FIRST_POINTER;
}

static int copy_nothing(uintptr_t handle, int key, void *state, void *value, void *copy, int *flag)
{
	*flag = false;
	return 0;
}

/* On any thread, and under the library's locks. */
static int note_gone(uintptr_t handle, int key, void *value, void *state)
{
	((struct type *)value)->is_gone = true;
	vs_type_era++;
	return 0;
}

static bool set_attribute(struct type *type)
{
	int key = keyval;

	if (!key && !ASK(Type_create_keyval, AT(copy_nothing), AT(note_gone), AT(&key), 0))
		return false;
	keyval = key;
	return type->has_attribute = ASK(Type_set_attr, type->key, (uintptr_t)key, AT(type));
}

static uint64_t mix_all(uint64_t hash, const int64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		hash = vs_mix(hash, (uint64_t)words[i]);
	return vs_mix(hash, count);
}

static uint64_t digest_of(const struct vs_ev_mpi_type *event)
{
	const int64_t fields[] = { event->basic,   event->size,	       event->extent,
				   event->true_lb, event->true_extent, event->partial };
	uint64_t hash = mix_all(1, fields, VS_COUNT(fields));

	hash = mix_all(hash, event->signature, event->signature_len);
	return mix_all(hash, event->layout, event->layout_len);
}

/* From here to list(), with the requests locked. NULL without memory. */
static struct description *get_description(struct vs_ev_mpi_type *event, uintptr_t digest)
{
	struct description *description;

	VS_HASH_FIND(descriptions, &digest, description);
	if (description) {
		if (!description->handles++) {
			DL_DELETE(idle, description);
			idle_count--;
		}
		return description;
	}
	description = last_id < UINT32_MAX ? malloc(sizeof(*description)) : NULL;
	if (!description)
		return NULL;
	event->type = ++last_id;
	*description = (struct description){ digest, { event->type, event->size }, .handles = 1 };
	VS_HASH_ADD(descriptions, description);
	if (!description->hh.tbl) {
		free(description);
		return NULL;
	}
	vs_emit_as(vs_self.tid, vs_self.call, VS_EV_mpi_type, &event->head);
	return description;
}

static void put_description(struct description *description)
{
	struct description *oldest;

	if (--description->handles)
		return;
	DL_APPEND(idle, description);
	if (++idle_count <= MAX_IDLE)
		return;
	oldest = idle;
	DL_DELETE(idle, oldest);
	idle_count--;
	HASH_DEL(descriptions, oldest);
	vs_emit_as(vs_self.tid, vs_self.call, VS_EVENT(mpi_type_free, .type = oldest->use.id));
	free(oldest);
}

static void unlist(struct type *type)
{
	HASH_DEL(types, type);
	put_description(type->description);
	if (!type->has_attribute || type->is_gone)
		free(type);
}

static struct type *find(uintptr_t handle)
{
	struct type *type;

	VS_HASH_FIND(types, &handle, type);
	if (!type || !type->is_gone)
		return type;
	unlist(type);
	return NULL;
}

static struct vs_type_use list(struct type *type, struct vs_ev_mpi_type *event, uintptr_t digest)
{
	struct type *former = find(type->key);

	type->description = get_description(event, digest);
	if (!type->description)
		return (struct vs_type_use){ .size = event->size };
	if (former)
		unlist(former);
	VS_HASH_ADD(types, type);
	return type->description->use;
}

static struct vs_type_use describe(struct type *type, const struct vs_shape *shape)
{
	struct vs_ev_mpi_type event = { 0 };
	int64_t *layout = vs_shape_describe(shape, &event);
	struct vs_type_use use;
	uint64_t digest;
	bool alone;

	ASK(Type_get_true_extent, type->key, AT(&event.true_lb), AT(&event.true_extent));
	digest = digest_of(&event);
	alone = vs_lock_requests();
	use = list(type, &event, digest);
	vs_unlock_requests(alone);
	free(layout);
	return use;
}

static struct vs_type_use learn(uintptr_t handle)
{
	struct vs_type_use use = { .size = vs_ask_type_size(handle) };
	struct vs_shape shape = { 0 };
	struct type *type;

	if (use.size < 0 || VS_PEEK(*freed_slot(handle)) == handle)
		return use;
	type = calloc(1, sizeof(*type));
	if (!type)
		return use;
	type->key = handle;
	if (vs_is_predefined(vs_decode_type(handle, &shape)) || set_attribute(type))
		use = describe(type, &shape);
	else
		free(type);
	vs_shape_clear(&shape);
	return use;
}

static bool is_known(uintptr_t handle, struct vs_type_use *use)
{
	bool alone = vs_lock_requests();
	const struct type *type = find(handle);

	if (type)
		*use = type->description->use;
	vs_unlock_requests(alone);
	return type;
}

/* A thread never waits for its turn: that one call then goes without a description. */
static struct vs_type_use learn_in_turn(uintptr_t handle)
{
	struct vs_type_use use;

	if (atomic_exchange(&is_learning, true))
		return (struct vs_type_use){ .size = vs_ask_type_size(handle) };
	if (!is_known(handle, &use))
		use = learn(handle);
	is_learning = false;
	return use;
}

struct vs_type_use vs_look_up_type(uintptr_t handle, struct vs_cached_type *cached)
{
	struct vs_type_use use = { .size = -1 };
	uint64_t era = vs_type_era;

	if (!vs_library_is_open() || !looks_like_type(handle))
		return use;
	if (!is_known(handle, &use))
		use = learn_in_turn(handle);
	if (use.id)
		*cached = (struct vs_cached_type){ handle, era, use };
	return use;
}

static bool has_attribute(uintptr_t handle)
{
	bool alone = vs_lock_requests();
	const struct type *type = find(handle);
	bool has = type && type->has_attribute;

	vs_unlock_requests(alone);
	return has;
}

/*
 * A type may outlive this call. Its attribute would then be deleted in the midst of the library's
 * progress, and MPICH lets go of its lock for that. The second look takes it off the list.
 */
void vs_type_freeing(const void *place)
{
	uintptr_t handle;

	if (!place || !vs_library_is_open() || !vs_enter())
		return;
	handle = vs_handle_at(place, 0);
	if (keyval && vs_thread_joins() && has_attribute(handle)) {
		ASK(Type_delete_attr, handle, (uintptr_t)keyval);
		has_attribute(handle);
	}
	if (*references_of(handle))
		--*references_of(handle);
	else
		VS_POKE(*freed_slot(handle), handle);
	vs_leave();
}

void vs_type_contents_given(uintptr_t type, const void *parts)
{
	if (!parts || !vs_library_is_open() || vs_abi.name == VS_ABI_OPEN_MPI || !vs_enter())
		return;
	for (size_t i = (size_t)vs_recipe_of(type).type_count; i--;) {
		uintptr_t part = vs_handle_at(parts, i);

		if (vs_is_predefined(vs_recipe_of(part).combiner))
			continue;
		++*references_of(part);
		atomic_compare_exchange_strong(freed_slot(part), &part, 0);
	}
	vs_leave();
}

void vs_type_committed(const void *place)
{
	uintptr_t handle = vs_library_is_open() ? vs_handle_at(place, 0) : 0;

	atomic_compare_exchange_strong(freed_slot(handle), &handle, 0);
}

/* Nothing is freed: attributes still point there, and a fork may have caught a thread at work. */
void vs_types_disown(void)
{
	types = NULL;
	descriptions = idle = NULL;
	idle_count = 0;
	keyval = 0;
	is_learning = false;
	vs_type_era++;
}
