/* What the numbers in an `mpi_type` event mean. Shared by the hooks and the model. */
#ifndef VS_TRACEPOINTS_MPI_TYPES_H
#define VS_TRACEPOINTS_MPI_TYPES_H

#include <stdint.h>

/* A longer signature is cut short. A layout that needs more is not recorded. */
#define VS_MAX_RUNS 128
#define VS_MAX_PIECES 256
#define VS_MAX_LEVELS 6

/* The words of a run of a `signature`, and the first of a piece of a `layout`. */
enum { VS_WORD_BASIC, VS_WORD_SIZE, VS_WORD_COUNT, VS_RUN_WORDS };
enum { VS_WORD_OFFSET = VS_RUN_WORDS, VS_WORD_LEVELS, VS_PIECE_WORDS };

enum vs_type_class {
	VS_CLASS_UNTYPED, /* MPI_BYTE, MPI_PACKED, and what this release does not know */
	VS_CLASS_CHARACTER,
	VS_CLASS_SIGNED,
	VS_CLASS_UNSIGNED,
	VS_CLASS_LOGICAL,
	VS_CLASS_REAL,
	VS_CLASS_COMPLEX,
};

enum vs_basic {
	VS_NO_BASIC,
#define VS_BASIC(name, ...) VS_BASIC_##name,
#define VS_PAIR VS_BASIC
#include "tracepoints/mpi_types.def"
#undef VS_BASIC
#undef VS_PAIR
	VS_BASICS
};

struct vs_basic_info {
	const char *name; /* NULL if it is not known */
	enum vs_type_class type_class;
	enum vs_basic first, second; /* of a pair */
};

static inline const struct vs_basic_info *vs_basic_info(int64_t basic)
{
	static const struct vs_basic_info all[] = {
		{ NULL, VS_CLASS_UNTYPED, VS_NO_BASIC, VS_NO_BASIC },
#define VS_BASIC(name, class) { "MPI_" #name, VS_CLASS_##class, VS_NO_BASIC, VS_NO_BASIC },
#define VS_PAIR(name, first, second) \
	{ "MPI_" #name, VS_CLASS_UNTYPED, VS_BASIC_##first, VS_BASIC_##second },
#include "tracepoints/mpi_types.def"
#undef VS_BASIC
#undef VS_PAIR
	};

	return &all[basic > 0 && basic < VS_BASICS ? basic : 0];
}

#endif
