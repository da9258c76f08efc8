/*
 * Type signatures. Elements match if they have one representation: all integers, characters and
 * logicals of a size, signed or not, and all reals of a size. A complex number is two reals.
 */
#include "replay/layers/mpi/datatype.h"

#include <inttypes.h>
#include <sys/param.h>

/* Two periodic signatures that agree for so long agree for ever, in all but contrived cases. */
#define MAX_STEPS (8 * VS_MAX_RUNS)

/* The size of an integer, less that of a real; or 0 for what matches anything. */
static int64_t representation(const struct vs_type_run *run)
{
	switch (vs_basic_info(run->basic)->type_class) {
	case VS_CLASS_UNTYPED:
		return 0;
	case VS_CLASS_REAL:
		return -run->size;
	case VS_CLASS_COMPLEX:
		return -run->size / 2;
	default:
		return run->size;
	}
}

static bool is_uniform(const struct vs_datatype *type)
{
	return type->runs.len == 1 && !type->is_partial;
}

static uint64_t likeness_of(const struct vs_datatype *type)
{
	int64_t words[2 * VS_MAX_RUNS + 1] = { type->is_partial }, *word = words + 1;

	VS_EACH(run, type->runs) {
		*word++ = representation(run);
		*word++ = is_uniform(type) ? 0 : run->size * run->count;
	}
	return vs_digest(words, (size_t)(word - words) * sizeof(*word));
}

void vs_read_signature(struct vs_datatype *type, const struct vs_ev_mpi_type *event)
{
	size_t count = event->signature_len / VS_RUN_WORDS;
	struct vs_type_run run;

	for (size_t i = 0; i < MIN(count, VS_MAX_RUNS); i++) {
		if (!vs_read_run(event->signature + i * VS_RUN_WORDS, &run))
			break;
		VS_PUSH(type->runs, run);
	}
	type->is_partial = event->partial || type->runs.len < count;
	type->likeness = likeness_of(type);
}

bool vs_type_is_typed(const struct vs_datatype *type)
{
	return type && type->runs.len && representation(type->runs.at);
}

bool vs_types_are_alike(const struct vs_datatype *a, const struct vs_datatype *b)
{
	return a && b ? a->likeness == b->likeness : a == b;
}

/* A place in a signature: `left` bytes before the end of a run. */
struct cursor {
	const struct vs_datatype *type;
	const struct vs_type_run *run;
	int64_t left;
};

/* False where the signature is not known. */
static bool settle(struct cursor *cursor)
{
	const struct vs_datatype *type = cursor->type;

	if (cursor->left)
		return true;
	if (!type->runs.len)
		return false;
	cursor->run = cursor->run ? cursor->run + 1 : type->runs.at;
	if (cursor->run == type->runs.at + type->runs.len) {
		if (type->is_partial)
			return false;
		cursor->run = type->runs.at;
	}
	cursor->left = is_uniform(type) ? INT64_MAX : cursor->run->size * cursor->run->count;
	return true;
}

bool vs_types_differ(const struct vs_datatype *a, const struct vs_datatype *b, int64_t bytes,
		     struct vs_difference *difference)
{
	struct cursor one = { .type = a }, other = { .type = b };
	int64_t at = 0;

	if (!a || !b || a->likeness == b->likeness)
		return false;
	for (int steps = 0; steps < MAX_STEPS && at < bytes && settle(&one) && settle(&other);
	     steps++) {
		int64_t step = MIN(MIN(one.left, other.left), bytes - at);

		if (!representation(one.run) || !representation(other.run))
			return false;
		if (representation(one.run) != representation(other.run)) {
			if (difference)
				*difference = (struct vs_difference){
					at, vs_basic_info(one.run->basic)->name,
					vs_basic_info(other.run->basic)->name
				};
			return true;
		}
		at += step;
		one.left -= step;
		other.left -= step;
	}
	return false;
}

bool vs_signatures_differ(const struct vs_data *a, const struct vs_data *b)
{
	return vs_types_differ(a->type, b->type, MIN(vs_data_bytes(a), vs_data_bytes(b)), NULL);
}

const char *vs_basic_type(const struct vs_data *data)
{
	const struct vs_datatype *type = data->type;

	if (!type)
		return NULL;
	return vs_basic_info(type->basic || !is_uniform(type) ? type->basic : type->runs.at->basic)
		->name;
}

static const char *run_text(struct vs_pool *pool, const struct vs_type_run *run, int64_t count)
{
	const char *name = vs_basic_info(run->basic)->name;

	return name ? vs_text(pool, "%" PRId64 " %s", count, name)
		    : vs_counted(pool, count * run->size, "byte");
}

/* "2 MPI_INT, 1 MPI_DOUBLE, ..." */
static const char *signature_text(struct vs_pool *pool, const struct vs_datatype *type)
{
	enum { MOST_SHOWN = 3 };
	const char *text = NULL;
	int64_t bytes = 0;

	if (is_uniform(type))
		return run_text(pool, type->runs.at, type->size / type->runs.at->size);
	for (size_t i = 0; i < MIN(type->runs.len, MOST_SHOWN); i++) {
		const struct vs_type_run *run = &type->runs.at[i];

		text = vs_join(pool, text, ", ", run_text(pool, run, run->count));
		bytes += run->size * run->count;
	}
	if (!text)
		return vs_counted(pool, type->size, "byte");
	return bytes < type->size ? vs_join(pool, text, ", ", "...") : text;
}

const char *vs_data_text(struct vs_pool *pool, const struct vs_data *data)
{
	if (!data->type)
		return NULL;
	if (vs_basic_info(data->type->basic)->name)
		return vs_text(pool, "%" PRId64 " %s", data->count, vs_basic_type(data));
	return vs_text(pool, "%" PRId64 " of a derived type (%s)", data->count,
		       signature_text(pool, data->type));
}
