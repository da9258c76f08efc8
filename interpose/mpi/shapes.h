/* A datatype's signature and layout, as `mpi_type` has them, built up from those of its parts. */
#ifndef VS_INTERPOSE_MPI_SHAPES_H
#define VS_INTERPOSE_MPI_SHAPES_H

#include "tracepoints/events.h"
#include "tracepoints/mpi_types.h"

/* Elements of one predefined type. */
struct vs_run {
	int64_t basic, size, count;
};

struct vs_level {
	int64_t count, stride;
};

/* A run that lies in one stretch, and is repeated by each level in turn. */
struct vs_piece {
	struct vs_run run;
	int64_t offset, depth;
	struct vs_level levels[VS_MAX_LEVELS];
};

/* It starts out zeroed, as a type of no bytes. */
struct vs_shape {
	enum vs_basic basic;
	int64_t size, extent;
	struct vs_run *runs; /* repeated until they fill `size` */
	size_t run_count;
	bool is_partial; /* or else they are only its beginning */
	struct vs_piece *pieces;
	size_t piece_count;
	bool lacks_layout;
};

/* `outer` repeats `inner`, which repeats what lies at `offset`. */
struct vs_placement {
	int64_t offset;
	struct vs_level inner, outer;
};

/* These add to its end. */
void vs_shape_add_element(struct vs_shape *shape, enum vs_basic basic, int64_t size,
			  int64_t offset);
void vs_shape_add_signature(struct vs_shape *shape, const struct vs_shape *part, int64_t count);
void vs_shape_add_layout(struct vs_shape *shape, const struct vs_shape *part,
			 struct vs_placement where);

/* For one that is made of `part` alone, which loses its own. */
void vs_shape_take_signature(struct vs_shape *shape, struct vs_shape *part);
/* Nothing more is known of it than it has now. */
void vs_shape_give_up(struct vs_shape *shape);
/* Drops what does not add up to the `size` that the library gives. */
void vs_shape_finish(struct vs_shape *shape);
/* Fills in the event. Returns its `layout`, for the caller to free. */
int64_t *vs_shape_describe(const struct vs_shape *shape, struct vs_ev_mpi_type *event);
void vs_shape_clear(struct vs_shape *shape);

#endif
