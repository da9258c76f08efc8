#include "interpose/mpi/shapes.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(struct vs_run) == VS_RUN_WORDS * sizeof(int64_t), "runs are emitted whole");
_Static_assert(offsetof(struct vs_piece, levels) == VS_PIECE_WORDS * sizeof(int64_t),
	       "a piece is emitted up to its last level");

/* Room for one more. An array doubles when its length is a power of two. */
static void *grow(void *array, size_t length, size_t size)
{
	return length & (length - 1) ? array : realloc(array, (length ? 2 * length : 1) * size);
}

static bool is_same_kind(const struct vs_run *a, const struct vs_run *b)
{
	return a->basic == b->basic && a->size == b->size;
}

static void add_run(struct vs_shape *shape, struct vs_run run)
{
	struct vs_run *runs = shape->runs;
	size_t count = shape->run_count;

	if (shape->is_partial)
		return;
	if (count && is_same_kind(&runs[count - 1], &run)) {
		runs[count - 1].count += run.count;
		return;
	}
	runs = count < VS_MAX_RUNS ? grow(runs, count, sizeof(*runs)) : NULL;
	if (!runs) {
		shape->is_partial = true;
		return;
	}
	shape->runs = runs;
	runs[shape->run_count++] = run;
}

static int64_t signature_bytes(const struct vs_shape *shape)
{
	int64_t bytes = 0;

	for (size_t i = 0; i < shape->run_count; i++)
		bytes += shape->runs[i].size * shape->runs[i].count;
	return bytes;
}

void vs_shape_add_signature(struct vs_shape *shape, const struct vs_shape *part, int64_t count)
{
	int64_t period = signature_bytes(part), bytes;

	if (count <= 0 || !part->size)
		return;
	if (!period || __builtin_mul_overflow(count, part->size, &bytes) || bytes > shape->size) {
		shape->is_partial = true;
	} else if (part->run_count == 1 && !part->is_partial) {
		struct vs_run run = part->runs[0];

		run.count = bytes / run.size;
		add_run(shape, run);
	} else {
		for (; bytes > 0 && !shape->is_partial; bytes -= period) {
			for (size_t i = 0; i < part->run_count; i++)
				add_run(shape, part->runs[i]);
			shape->is_partial |= part->is_partial;
		}
	}
}

void vs_shape_take_signature(struct vs_shape *shape, struct vs_shape *part)
{
	free(shape->runs);
	shape->runs = part->runs;
	shape->run_count = part->run_count;
	shape->is_partial = part->is_partial;
	part->runs = NULL;
	part->run_count = 0;
}

/* False if it takes a level too many. */
static bool repeat(struct vs_piece *piece, struct vs_level level)
{
	struct vs_level *top = piece->depth ? &piece->levels[piece->depth - 1] : NULL;
	int64_t *count = top ? &top->count : &piece->run.count, span;

	if (level.count == 1)
		return true;
	if (!__builtin_mul_overflow(*count, top ? top->stride : piece->run.size, &span) &&
	    span == level.stride)
		return !__builtin_mul_overflow(*count, level.count, count);
	if (piece->depth == VS_MAX_LEVELS)
		return false;
	piece->levels[piece->depth++] = level;
	return true;
}

/* Lists of blocks often describe a plain stretch or a vector, and then need only one piece. */
static bool extend(struct vs_piece *last, const struct vs_piece *next)
{
	struct vs_level *level = &last->levels[0];
	int64_t distance, span;

	if (next->depth || last->depth > 1 || !is_same_kind(&last->run, &next->run) ||
	    __builtin_sub_overflow(next->offset, last->offset, &distance))
		return false;
	if (!last->depth && distance == last->run.count * last->run.size) {
		last->run.count += next->run.count;
		return true;
	}
	if (last->run.count != next->run.count)
		return false;
	if (!last->depth)
		return repeat(last, (struct vs_level){ 2, distance });
	if (__builtin_mul_overflow(level->count, level->stride, &span) || span != distance)
		return false;
	level->count++;
	return true;
}

static bool add_piece(struct vs_shape *shape, const struct vs_piece *piece)
{
	struct vs_piece *pieces = shape->pieces;
	size_t count = shape->piece_count;

	if (count && extend(&pieces[count - 1], piece))
		return true;
	pieces = count < VS_MAX_PIECES ? grow(pieces, count, sizeof(*pieces)) : NULL;
	if (!pieces)
		return false;
	shape->pieces = pieces;
	pieces[shape->piece_count++] = *piece;
	return true;
}

void vs_shape_add_layout(struct vs_shape *shape, const struct vs_shape *part,
			 struct vs_placement where)
{
	if (where.inner.count <= 0 || where.outer.count <= 0)
		return;
	shape->lacks_layout |= part->lacks_layout;
	for (size_t i = 0; i < part->piece_count && !shape->lacks_layout; i++) {
		struct vs_piece piece = part->pieces[i];

		shape->lacks_layout =
			__builtin_add_overflow(piece.offset, where.offset, &piece.offset) ||
			!repeat(&piece, where.inner) || !repeat(&piece, where.outer) ||
			!add_piece(shape, &piece);
	}
}

void vs_shape_add_element(struct vs_shape *shape, enum vs_basic basic, int64_t size, int64_t offset)
{
	const struct vs_piece piece = { .run = { basic, size, 1 }, .offset = offset };

	add_run(shape, piece.run);
	shape->lacks_layout |= !add_piece(shape, &piece);
}

void vs_shape_give_up(struct vs_shape *shape)
{
	shape->is_partial = shape->lacks_layout = true;
}

static bool layout_adds_up(const struct vs_shape *shape)
{
	uint64_t total = 0;

	for (size_t i = 0; i < shape->piece_count; i++) {
		const struct vs_piece *piece = &shape->pieces[i];
		uint64_t bytes = (uint64_t)piece->run.size * (uint64_t)piece->run.count;

		for (int level = 0; level < piece->depth; level++)
			bytes *= (uint64_t)piece->levels[level].count;
		total += bytes;
	}
	return total == (uint64_t)shape->size;
}

void vs_shape_finish(struct vs_shape *shape)
{
	int64_t period = signature_bytes(shape);

	if (!shape->is_partial && (!period || shape->size % period)) {
		shape->run_count = 0;
		shape->is_partial = shape->size > 0;
	}
	shape->lacks_layout |= !layout_adds_up(shape);
}

int64_t *vs_shape_describe(const struct vs_shape *shape, struct vs_ev_mpi_type *event)
{
	size_t count = shape->lacks_layout ? 0 : shape->piece_count;
	int64_t *layout = count ? malloc(count * sizeof(struct vs_piece)) : NULL;

	event->basic = (uint8_t)shape->basic;
	event->size = shape->size;
	event->extent = shape->extent;
	event->signature = (const int64_t *)shape->runs;
	event->signature_len = (uint16_t)(shape->run_count * VS_RUN_WORDS);
	event->partial = shape->is_partial;
	event->layout = layout;
	event->layout_len = 0;
	for (size_t i = 0; layout && i < count; i++) {
		size_t words = VS_PIECE_WORDS + 2 * (size_t)shape->pieces[i].depth;

		memcpy(layout + event->layout_len, &shape->pieces[i], words * sizeof(*layout));
		event->layout_len += words;
	}
	return layout;
}

void vs_shape_clear(struct vs_shape *shape)
{
	free(shape->runs);
	free(shape->pieces);
	*shape = (struct vs_shape){ 0 };
}
