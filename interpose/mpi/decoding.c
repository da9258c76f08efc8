#include "interpose/mpi/decoding.h"

#include "interpose/mpi/ask.h"

#include <string.h>
#include <sys/param.h>

#define MAX_DEPTH 24
#define MAX_NAME 256
/* In arguments of constructors. A type among them costs more, as the library may copy it. */
#define MAX_WORK (1 << 20)
#define WORK_PER_TYPE 256

struct budget {
	int depth;
	int64_t work;
};

static enum vs_combiner decode(uintptr_t type, struct vs_shape *shape, struct budget *budget);

int64_t vs_ask_type_size(uintptr_t type)
{
	int64_t large = -1;
	int size = -1;

	if (!ASK(Type_size, type, AT(&size)))
		return -1;
	if (size != VS_MPI_UNDEFINED)
		return size;
	return ASK(Type_size_x, type, AT(&large)) ? large : -1;
}

static enum vs_basic basic_named(uintptr_t type)
{
	char name[MAX_NAME] = "";
	int length;

	ASK(Type_get_name, type, AT(name), AT(&length));
	for (enum vs_basic basic = VS_NO_BASIC + 1; basic < VS_BASICS; basic++)
		if (!strcmp(name, vs_basic_info(basic)->name))
			return basic;
	return VS_NO_BASIC;
}

static void decode_named(uintptr_t type, struct vs_shape *shape)
{
	const struct vs_basic_info *info = vs_basic_info(shape->basic = basic_named(type));
	int64_t second = info->first == info->second ? shape->size / 2 : (int64_t)sizeof(int);
	int64_t from = 0, span = 0;

	ASK(Type_get_true_extent, type, AT(&from), AT(&span));
	if (info->first && second > 0 && second < shape->size) {
		vs_shape_add_element(shape, info->first, shape->size - second, 0);
		vs_shape_add_element(shape, info->second, second, span - second);
	} else {
		vs_shape_add_element(shape, shape->basic, shape->size, 0);
		shape->lacks_layout |= span != shape->size;
	}
}

/* Drafts of the standard ABI number the three combiners differently, so the arguments decide. */
static enum vs_basic basic_of_kind(const struct vs_recipe *recipe, int64_t size)
{
	static const enum vs_basic integers[] = { VS_BASIC_INTEGER1, VS_BASIC_INTEGER2,
						  VS_BASIC_INTEGER4, VS_BASIC_INTEGER8,
						  VS_BASIC_INTEGER16 };
	static const struct {
		int64_t digits, range, size;
		enum vs_basic real, complex;
	} reals[] = { { 6, 37, 4, VS_BASIC_REAL4, VS_BASIC_COMPLEX8 },
		      { 15, 307, 8, VS_BASIC_REAL8, VS_BASIC_COMPLEX16 },
		      { INT64_MAX, INT64_MAX, 16, VS_BASIC_REAL16, VS_BASIC_COMPLEX32 } };

	for (size_t i = 0; recipe->number_count == 1 && i < VS_COUNT(integers); i++)
		if (size == 1 << i)
			return integers[i];
	for (size_t i = 0; recipe->number_count == 2 && i < VS_COUNT(reals); i++)
		if (recipe->numbers[0] <= reals[i].digits && recipe->numbers[1] <= reals[i].range)
			return size == reals[i].size	   ? reals[i].real
			       : size == 2 * reals[i].size ? reals[i].complex
							   : VS_NO_BASIC;
	return VS_NO_BASIC;
}

/* It wraps, as the library's own arithmetic does. */
static int64_t times(int64_t a, int64_t b)
{
	return (int64_t)((uint64_t)a * (uint64_t)b);
}

static struct vs_placement block(const struct vs_shape *part, int64_t offset, int64_t length)
{
	return (struct vs_placement){ offset, { length, part->extent }, { 1, 0 } };
}

/* After the count: a length for each block or one for all, and then a displacement for each. */
static bool place_blocks(struct vs_shape *shape, const struct vs_shape *part,
			 const struct vs_recipe *recipe, bool has_lengths, int64_t unit)
{
	const int64_t count = recipe->numbers[0], *lengths = recipe->numbers + 1;
	int64_t length_count = has_lengths ? count : 1;

	if (count < 0 || recipe->number_count != 1 + length_count + count)
		return false;
	for (int64_t i = 0; i < count && !shape->lacks_layout; i++)
		vs_shape_add_layout(shape, part,
				    block(part, times(lengths[length_count + i], unit),
					  lengths[has_lengths ? i : 0]));
	return true;
}

/* Of the `size` indices of one dimension, a type has `length` from `first` on, every `period`. */
struct axis {
	int64_t size, first, length, period;
};

static struct axis subarray_axis(const int64_t *numbers, int64_t dimension)
{
	const int64_t count = numbers[0], *sizes = numbers + 1 + dimension;

	return (struct axis){ sizes[0], sizes[2 * count], sizes[count], sizes[0] };
}

static struct axis darray_axis(const int64_t *numbers, int64_t dimension)
{
	const struct vs_array_constants constants = vs_array_constants();
	const int64_t count = numbers[2], *sizes = numbers + 3, *grid = sizes + 3 * count;
	int64_t size = sizes[dimension], how = sizes[count + dimension];
	int64_t length = sizes[2 * count + dimension], ranks = MAX(grid[dimension], 1);
	int64_t place = numbers[1];

	if (how == constants.undistributed)
		return (struct axis){ size, 0, size, size };
	for (int64_t later = count - 1; later > dimension; later--)
		place /= MAX(grid[later], 1);
	if (length == constants.default_block)
		length = how == constants.cyclic ? 1 : (size + ranks - 1) / ranks;
	return (struct axis){ size, times(place % ranks, length), length, times(ranks, length) };
}

/* Turns the layout of one index into that of the whole dimension. */
static void spread(struct vs_shape *inner, struct axis axis)
{
	struct vs_shape outer = { .extent = times(inner->extent, axis.size) };
	int64_t room = axis.size - axis.first, whole = 0, rest;

	if (axis.period > 0 && room >= axis.length)
		whole = (room - axis.length) / axis.period + 1;
	rest = axis.first + times(whole, axis.period);
	vs_shape_add_layout(&outer, inner,
			    (struct vs_placement){ times(axis.first, inner->extent),
						   { axis.length, inner->extent },
						   { whole, times(axis.period, inner->extent) } });
	vs_shape_add_layout(&outer, inner,
			    block(inner, times(rest, inner->extent), axis.size - rest));
	vs_shape_clear(inner);
	*inner = outer;
}

static bool place_array(struct vs_shape *shape, struct vs_shape *part,
			const struct vs_recipe *recipe)
{
	bool is_darray = recipe->combiner == VS_BY_DARRAY, is_fortran;
	int64_t head = is_darray ? 3 : 1, lists = is_darray ? 4 : 3, count;

	if (recipe->number_count <= head)
		return false;
	count = recipe->numbers[head - 1];
	if (recipe->number_count != head + lists * count + 1)
		return false;
	is_fortran =
		recipe->numbers[recipe->number_count - 1] == vs_array_constants().fortran_order;
	for (int64_t i = 0; i < count; i++)
		spread(part, (is_darray ? darray_axis : subarray_axis)(
				     recipe->numbers, is_fortran ? i : count - 1 - i));
	vs_shape_add_layout(shape, part, block(part, 0, 1));
	return true;
}

static bool place(struct vs_shape *shape, struct vs_shape *part, const struct vs_recipe *recipe)
{
	const int64_t *numbers = recipe->numbers;
	struct vs_placement where = block(part, 0, 1);

	switch (recipe->combiner) {
	case VS_BY_DUP:
		break;
	case VS_BY_CONTIGUOUS:
		where.inner.count = numbers[0];
		break;
	case VS_BY_VECTOR:
	case VS_BY_HVECTOR:
		if (recipe->number_count != 3)
			return false;
		where.inner.count = numbers[1];
		where.outer.count = numbers[0];
		where.outer.stride =
			times(numbers[2], recipe->combiner == VS_BY_VECTOR ? part->extent : 1);
		break;
	case VS_BY_INDEXED:
	case VS_BY_INDEXED_BLOCK:
		return place_blocks(shape, part, recipe, recipe->combiner == VS_BY_INDEXED,
				    part->extent);
	case VS_BY_HINDEXED:
	case VS_BY_HINDEXED_BLOCK:
		return place_blocks(shape, part, recipe, recipe->combiner == VS_BY_HINDEXED, 1);
	default:
		return place_array(shape, part, recipe);
	}
	vs_shape_add_layout(shape, part, where);
	return true;
}

static bool decode_repeated(struct vs_shape *shape, const struct vs_recipe *recipe,
			    struct budget *budget)
{
	struct vs_shape part = { 0 };

	if (recipe->type_count != 1)
		return false;
	decode(vs_handle_at(recipe->types, 0), &part, budget);
	vs_shape_take_signature(shape, &part);
	if (!place(shape, &part, recipe))
		shape->lacks_layout = true;
	vs_shape_clear(&part);
	return true;
}

static bool decode_struct(struct vs_shape *shape, const struct vs_recipe *recipe,
			  struct budget *budget)
{
	const int64_t count = recipe->type_count, *lengths = recipe->numbers + 1;
	struct vs_shape part = { 0 };

	if (recipe->number_count != 1 + 2 * count)
		return false;
	for (size_t i = 0; i < (size_t)count && !(shape->is_partial && shape->lacks_layout); i++) {
		uintptr_t type = vs_handle_at(recipe->types, i);

		if (!i || type != vs_handle_at(recipe->types, i - 1)) {
			vs_shape_clear(&part);
			decode(type, &part, budget);
		}
		vs_shape_add_signature(shape, &part, lengths[i]);
		vs_shape_add_layout(shape, &part, block(&part, lengths[count + i], lengths[i]));
	}
	vs_shape_clear(&part);
	return true;
}

static bool decode_made(uintptr_t type, struct vs_shape *shape, struct vs_recipe *recipe,
			struct budget *budget)
{
	int64_t work = recipe->number_count + WORK_PER_TYPE * recipe->type_count;
	bool is_decoded = true;

	if (recipe->combiner == VS_BY_UNKNOWN || recipe->combiner == VS_BY_VALUE_INDEX ||
	    budget->depth == MAX_DEPTH || budget->work + work > MAX_WORK ||
	    !vs_recipe_read(type, recipe))
		return false;
	budget->work += work;
	budget->depth++;
	if (recipe->combiner == VS_BY_KIND) {
		shape->basic = basic_of_kind(recipe, shape->size);
		vs_shape_add_element(shape, shape->basic, shape->size, 0);
	} else if (recipe->combiner == VS_BY_STRUCT) {
		is_decoded = decode_struct(shape, recipe, budget);
	} else {
		is_decoded = decode_repeated(shape, recipe, budget);
	}
	budget->depth--;
	vs_recipe_clear(recipe);
	return is_decoded;
}

static enum vs_combiner decode(uintptr_t type, struct vs_shape *shape, struct budget *budget)
{
	struct vs_recipe recipe = vs_recipe_of(type);
	int64_t lower_bound;

	shape->size = vs_ask_type_size(type);
	ASK(Type_get_extent, type, AT(&lower_bound), AT(&shape->extent));
	if (shape->size > 0 && recipe.combiner == VS_BY_NAME)
		decode_named(type, shape);
	else if (shape->size < 0 || (shape->size && !decode_made(type, shape, &recipe, budget)))
		vs_shape_give_up(shape);
	vs_shape_finish(shape);
	return recipe.combiner;
}

enum vs_combiner vs_decode_type(uintptr_t type, struct vs_shape *shape)
{
	return decode(type, shape, &(struct budget){ 0 });
}
