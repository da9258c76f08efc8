#include "interpose/verbs/objects.h"

#include <stdlib.h>
#include <string.h>

struct vs_object *_Atomic vs_objects[VS_OBJECT_BUCKETS];
static uint32_t last_id;

static const struct kind {
	size_t size;
	void (*adopt)(void *record, const void *caller);
	void (*release)(void *record);
} kinds[VS_KINDS] = {
	[VS_CONTEXT] = { sizeof(struct vs_context), .adopt = vs_adopt_context },
	[VS_PD] = { .adopt = vs_adopt_pd },
	[VS_MR] = { sizeof(struct vs_mr), .release = vs_release_mr },
	[VS_CHANNEL] = { .adopt = vs_adopt_channel },
	[VS_CQ] = { sizeof(struct vs_cq), .adopt = vs_adopt_cq },
	[VS_SRQ] = { sizeof(struct vs_srq), .adopt = vs_adopt_srq },
	[VS_QP] = { sizeof(struct vs_qp), .adopt = vs_adopt_qp, .release = vs_release_qp },
};

int vs_objects_hold(void)
{
	int held;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &held);
	pthread_mutex_lock(&vs_objects_lock);
	return held;
}

void vs_objects_release(int held)
{
	pthread_mutex_unlock(&vs_objects_lock);
	pthread_setcancelstate(held, NULL);
}

uint32_t vs_known_id(enum vs_kind kind, const void *handle)
{
	return vs_id(vs_object_described(kind, handle));
}

static void forget(struct vs_object *object)
{
	if (kinds[object->kind].release)
		kinds[object->kind].release(object);
	vs_release_mlx5(object);
	object->handle = NULL;
	object->id = 0;
}

/* A record stays in its bucket for ever, so that readers can walk the chain while it changes. */
static struct vs_object *take_record(enum vs_kind kind, void *handle)
{
	size_t size = kinds[kind].size ?: sizeof(struct vs_object);
	struct vs_object *_Atomic *bucket = vs_bucket_of(handle);
	struct vs_object *object = *bucket;

	while (object && (object->handle || object->kind != kind))
		object = object->next;
	if (!object) {
		object = calloc(1, size);
		if (!object)
			return NULL;
		object->kind = kind;
		object->next = *bucket;
		*bucket = object;
	}
	memset(object + 1, 0, size - sizeof(*object));
	object->context = NULL;
	object->described = false;
	object->changing = 0;
	object->handle = handle;
	return object;
}

void *vs_object_add(enum vs_kind kind, void *handle, const struct ibv_context *context)
{
	int held = vs_objects_hold();
	struct vs_object *object = vs_object_find(kind, handle);

	if (object)
		forget(object);
	object = handle ? take_record(kind, handle) : NULL;
	if (object) {
		object->context = context;
		object->id = ++last_id;
		object->described = true;
	}
	vs_objects_release(held);
	return object;
}

void *vs_object_adopt(enum vs_kind kind, void *handle, const void *caller)
{
	struct vs_object *object;
	int held;

	if (kinds[kind].adopt)
		vs_find_queries();
	held = vs_objects_hold();
	object = vs_object_find(kind, handle) ?: take_record(kind, handle);
	if (object && !object->described) {
		object->id = ++last_id;
		if (kinds[kind].adopt)
			kinds[kind].adopt(object, caller);
		object->described = true;
	}
	vs_objects_release(held);
	return object;
}

struct vs_claim vs_change_begin(void *record)
{
	struct vs_object *object = record;
	int held = vs_objects_hold();

	if (object)
		object->changing++;
	vs_objects_release(held);
	return (struct vs_claim){ object, vs_id(object) };
}

static void forget_objects_of(const void *context)
{
	for (size_t i = 0; i < VS_OBJECT_BUCKETS; i++)
		for (struct vs_object *object = vs_objects[i]; object; object = object->next)
			if (object->handle && object->context == context)
				forget(object);
}

void vs_change_end(struct vs_claim claim, bool destroyed)
{
	struct vs_object *object = claim.object;
	int held = vs_objects_hold();

	if (object && object->handle && object->id == claim.id) {
		object->changing--;
		if (destroyed && object->kind == VS_CONTEXT)
			forget_objects_of(object->handle);
		if (destroyed)
			forget(object);
	}
	vs_objects_release(held);
}

bool vs_is_at_rest(const struct vs_object *object)
{
	const struct vs_object *context = vs_object_find(VS_CONTEXT, object->context);

	return object->handle && object->described && !object->changing && context &&
	       !context->changing;
}

void vs_objects_visit(enum vs_kind kind, void (*visit)(void *record))
{
	for (size_t i = 0; i < VS_OBJECT_BUCKETS; i++) {
		for (struct vs_object *object = vs_objects[i]; object; object = object->next) {
			int held;

			if (object->kind != kind)
				continue;
			held = vs_objects_hold();
			if (vs_is_at_rest(object))
				visit(object);
			vs_objects_release(held);
		}
	}
}

void vs_objects_disown(void)
{
	for (size_t i = 0; i < VS_OBJECT_BUCKETS; i++) {
		for (struct vs_object *object = vs_objects[i]; object; object = object->next) {
			object->described = false;
			object->changing = 0;
			vs_release_mlx5(object);
			if (object->handle && object->kind == VS_MR)
				forget(object);
		}
	}
}
