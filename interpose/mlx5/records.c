#include "interpose/mlx5/records.h"

#include <search.h>
#include <stdlib.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static void *names;

static int compare(const void *one, const void *other)
{
	const struct vs_mlx5_key *a = one, *b = other;

	if (a->scope != b->scope)
		return ORDER((uintptr_t)a->scope, (uintptr_t)b->scope);
	return ORDER(a->type, b->type) ?: ORDER(a->number, b->number);
}

struct vs_mlx5 *vs_mlx5_of(struct vs_object *object, enum vs_mlx5_type type)
{
	struct vs_mlx5 *made;

	if (!object || object->mlx5)
		return object ? object->mlx5 : NULL;
	made = calloc(1, sizeof(*made));
	if (made)
		made->type = type;
	object->mlx5 = made;
	return made;
}

const struct vs_mlx5_name *vs_mlx5_find_name(struct vs_mlx5_key key)
{
	struct vs_mlx5_name *const *node = tfind(&key, &names, compare);

	return node ? *node : NULL;
}

struct vs_mlx5_name *vs_mlx5_add_name(struct vs_object *object, struct vs_mlx5_key key)
{
	struct vs_mlx5_name *name = (struct vs_mlx5_name *)vs_mlx5_find_name(key);

	if (name && name->object == object)
		return name;
	tdelete(&key, &names, compare);
	name = malloc(sizeof(*name));
	if (!name)
		return NULL;
	*name = (struct vs_mlx5_name){ key, object, .next = object->mlx5->names };
	object->mlx5->names = name;
	return tsearch(name, &names, compare) ? name : NULL;
}

struct vs_mlx5 *vs_mlx5_number(struct vs_object *object, enum vs_mlx5_type type, uint32_t number)
{
	struct vs_mlx5 *mlx5 = vs_mlx5_of(object, type);

	if (mlx5)
		vs_mlx5_add_name(object, (struct vs_mlx5_key){ object->context, type, number });
	return mlx5;
}

struct vs_object *vs_mlx5_numbered(const void *context, enum vs_mlx5_type type, uint32_t number)
{
	const struct vs_mlx5_name *name =
		vs_mlx5_find_name((struct vs_mlx5_key){ context, type, number });

	return name ? name->object : NULL;
}

struct vs_mlx5 *vs_mlx5_claimed(struct vs_claim claim)
{
	return claim.object && claim.object->id == claim.id ? claim.object->mlx5 : NULL;
}

uintptr_t vs_mlx5_address(const void *context, struct vs_devx_place place, uint64_t size)
{
	const struct vs_object *object = vs_mlx5_numbered(context, VS_MLX5_UMEM, place.umem);
	const struct vs_mlx5 *mlx5 = object ? object->mlx5 : NULL;

	if (!mlx5 || size > mlx5->umem.size || place.offset > mlx5->umem.size - size)
		return 0;
	return mlx5->umem.start + place.offset;
}

void vs_release_mlx5(struct vs_object *object)
{
	struct vs_mlx5 *mlx5 = object->mlx5;

	if (!mlx5)
		return;
	for (struct vs_mlx5_name *name; (name = mlx5->names); free(name)) {
		mlx5->names = name->next;
		if (vs_mlx5_find_name(name->key) == name)
			tdelete(name, &names, compare);
	}
	if (mlx5->type == VS_MLX5_CQ)
		vs_cq_ring_clear(&mlx5->cq.ring);
	object->mlx5 = NULL;
	free(mlx5);
}
