/* Which bytes a datatype covers, and whether two calls have any in common. */
#include "replay/layers/mpi/datatype.h"

#include <sys/param.h>

/* Regular arrays take a few steps for each pair of pieces. Beyond this, the answer is not known. */
#define MAX_STEPS 8192
#define MAX_TERMS (2 * (VS_MAX_LEVELS + 1))

/* Widens the bounds by `count` repetitions. False if they would go too far. */
static bool stretch(struct vs_bounds *bounds, int64_t count, int64_t stride)
{
	int64_t span;

	if (count < 1 || __builtin_mul_overflow(count - 1, stride, &span) || !vs_is_near(span))
		return false;
	*(span < 0 ? &bounds->from : &bounds->to) += span;
	return vs_is_near(bounds->from) && vs_is_near(bounds->to);
}

/* Returns how many words it took, or 0. */
static size_t read_piece(const int64_t *words, size_t length, struct vs_type_piece *piece)
{
	int64_t depth = length >= VS_PIECE_WORDS ? words[VS_WORD_LEVELS] : -1;

	if (depth < 0 || depth > VS_MAX_LEVELS || length < VS_PIECE_WORDS + 2 * (size_t)depth ||
	    !vs_read_run(words, &piece->run) || !vs_is_near(words[VS_WORD_OFFSET]))
		return 0;
	piece->bounds.from = words[VS_WORD_OFFSET];
	piece->bounds.to = piece->bounds.from + piece->run.size * piece->run.count;
	for (int i = 0; i < depth; i++) {
		int64_t count = words[VS_PIECE_WORDS + 2 * i],
			stride = words[VS_PIECE_WORDS + 2 * i + 1];

		if (!stretch(&piece->bounds, count, stride))
			return 0;
		if (count > 1 && stride)
			piece->levels[piece->depth++] =
				(struct vs_type_level){ count, llabs(stride) };
	}
	return VS_PIECE_WORDS + 2 * (size_t)depth;
}

static int by_address(const void *a, const void *b)
{
	return VS_COMPARE(((const struct vs_type_piece *)a)->bounds.from,
			  ((const struct vs_type_piece *)b)->bounds.from);
}

void vs_read_layout(struct vs_datatype *type, const struct vs_ev_mpi_type *event)
{
	VS_LOCAL_ARRAY(struct vs_type_piece, pieces);
	int64_t reach = INT64_MIN;

	for (size_t at = 0, taken; at < event->layout_len; at += taken) {
		struct vs_type_piece piece = { 0 };

		taken = read_piece(event->layout + at, event->layout_len - at, &piece);
		if (!taken || pieces.len == VS_MAX_PIECES)
			return;
		VS_PUSH(pieces, piece);
	}
	/* Every rank has its own, so none gets room to grow. */
	type->pieces.at = vs_copy(pieces.at, pieces.len, sizeof(*pieces.at));
	type->pieces.len = type->pieces.room = pieces.len;
	VS_SORT(type->pieces, by_address);
	VS_EACH(piece, type->pieces)
		piece->reach = reach = MAX(reach, piece->bounds.to);
	if (type->pieces.len)
		type->bounds = (struct vs_bounds){ type->pieces.at[0].bounds.from, reach };
	else if (vs_is_near(event->true_lb) && vs_is_near(event->true_extent))
		type->bounds =
			(struct vs_bounds){ event->true_lb, event->true_lb + event->true_extent };
}

bool vs_data_bounds(const struct vs_data *data, struct vs_bounds *bounds)
{
	const struct vs_datatype *type = data->type;
	int64_t address = (int64_t)data->address;

	if (!type || !type->size || type->bounds.from >= type->bounds.to || !vs_is_near(address))
		return false;
	*bounds = (struct vs_bounds){ address + type->bounds.from, address + type->bounds.to };
	return stretch(bounds, data->count, type->extent);
}

size_t vs_data_elements(const struct vs_data *data, struct vs_element *elements, size_t most)
{
	size_t count = data->type ? MIN(data->type->pieces.len, most) : 0;

	for (size_t i = 0; i < count; i++) {
		const struct vs_type_piece *piece = &data->type->pieces.at[i];
		const struct vs_basic_info *info = vs_basic_info(piece->run.basic);

		elements[i] = (struct vs_element){ info->name, info->type_class, piece->run.size,
						   piece->bounds.from, piece->run.count };
	}
	return count;
}

/*
 * Two pieces meet if steps up from the start of the one, and down from the end of the other, can
 * together cover the distance between those. A term is the steps of one stride.
 */
struct term {
	int64_t stride, most, most_up;
	int64_t reach, divisor; /* of the sums that this term and the later ones can make */
	int64_t taken;
};

struct search {
	struct term terms[MAX_TERMS];
	int count, steps;
};

static void add_term(struct search *search, struct vs_type_level level, bool is_up)
{
	struct term *terms = search->terms;
	int at = 0;

	if (level.count < 2 || !level.stride)
		return;
	while (at < search->count && terms[at].stride > level.stride)
		at++;
	if (at == search->count || terms[at].stride != level.stride) {
		for (int i = search->count++; i > at; i--)
			terms[i] = terms[i - 1];
		terms[at] = (struct term){ .stride = level.stride };
	}
	terms[at].most += level.count - 1;
	terms[at].most_up += is_up ? level.count - 1 : 0;
}

static int64_t gcd(int64_t a, int64_t b)
{
	return b ? gcd(b, a % b) : a;
}

/* Whether the terms from `at` on can make a sum from `low` to `high`. */
static bool solve(struct search *search, int at, int64_t low, int64_t high)
{
	struct term *term = &search->terms[at];
	int64_t later, last;

	if (at == search->count || high < 0)
		return low <= 0 && high >= 0;
	if (high - high % term->divisor < low)
		return false;
	later = term->reach - term->most * term->stride;
	last = MIN(term->most, high / term->stride);
	term->taken = low > later ? (low - later + term->stride - 1) / term->stride : 0;
	for (; term->taken <= last && search->steps++ < MAX_STEPS; term->taken++) {
		int64_t sum = term->taken * term->stride;

		if (solve(search, at + 1, low - sum, high - sum))
			return true;
	}
	return false;
}

/* One side of a comparison. A piece's bounds, moved by `shift`, are those of all its copies. */
struct side {
	const struct vs_type_piece *piece, *end;
	struct vs_type_level copies;
	struct vs_bounds shift;
};

static void add_terms(struct search *search, const struct side *side, bool is_up)
{
	add_term(search, side->copies, is_up);
	for (int i = 0; i < side->piece->depth; i++)
		add_term(search, side->piece->levels[i], is_up);
}

static bool pieces_meet(struct search *search, const struct side *a, const struct side *b,
			int64_t *at)
{
	int64_t a_length = a->piece->run.size * a->piece->run.count;
	int64_t b_length = b->piece->run.size * b->piece->run.count;
	int64_t up = a->piece->bounds.from + a->shift.from;
	int64_t down = b->piece->bounds.to + b->shift.to - b_length;
	int64_t reach = 0, divisor = 0;

	search->count = 0;
	add_terms(search, a, true);
	add_terms(search, b, false);
	for (int i = search->count; i-- > 0;) {
		struct term *term = &search->terms[i];

		term->reach = reach += term->most * term->stride;
		term->divisor = divisor = gcd(term->stride, divisor);
	}
	if (!solve(search, 0, down - up - a_length + 1, down - up + b_length - 1))
		return false;
	for (int i = 0; i < search->count; i++) {
		const struct term *term = &search->terms[i];
		int64_t steps_up = MIN(term->taken, term->most_up);

		up += steps_up * term->stride;
		down -= (term->taken - steps_up) * term->stride;
	}
	*at = MAX(up, down);
	return true;
}

static struct side side_of(const struct vs_data *data, const struct vs_bounds *bounds)
{
	const struct vs_datatype *type = data->type;

	return (struct side){ type->pieces.at,
			      type->pieces.at + type->pieces.len,
			      { data->count, llabs(type->extent) },
			      { bounds->from - type->bounds.from, bounds->to - type->bounds.to } };
}

static bool sides_meet(struct side a, struct side b, int64_t *at)
{
	struct search search;

	for (search.steps = 0; a.piece < a.end; a.piece++) {
		int64_t from = a.piece->bounds.from + a.shift.from;
		int64_t to = a.piece->bounds.to + a.shift.to;

		while (b.piece < b.end && b.piece->reach + b.shift.to <= from)
			b.piece++;
		for (struct side each = b;
		     each.piece < b.end && each.piece->bounds.from + b.shift.from < to;
		     each.piece++) {
			if (search.steps++ >= MAX_STEPS)
				return false;
			if (each.piece->bounds.to + b.shift.to > from &&
			    pieces_meet(&search, &a, &each, at))
				return true;
		}
	}
	return false;
}

bool vs_data_overlap(const struct vs_data *a, const struct vs_data *b, int64_t *at)
{
	struct vs_bounds of_a, of_b;

	return vs_data_bounds(a, &of_a) && vs_data_bounds(b, &of_b) && of_a.from < of_b.to &&
	       of_b.from < of_a.to && a->type->pieces.len && b->type->pieces.len &&
	       sides_meet(side_of(a, &of_a), side_of(b, &of_b), at);
}
