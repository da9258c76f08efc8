/* A datatype from within, for the files behind types.h. */
#ifndef VS_REPLAY_LAYERS_MPI_DATATYPE_H
#define VS_REPLAY_LAYERS_MPI_DATATYPE_H

#include "replay/layers/mpi/types.h"

/* No address, offset or size is further from zero, so that sums of a few cannot overflow. */
#define VS_FARTHEST ((int64_t)1 << 58)

/* Elements of one predefined type. */
struct vs_type_run {
	int64_t basic, size, count;
};

/* Both are positive. */
struct vs_type_level {
	int64_t count, stride;
};

/* A run that lies in one stretch at `bounds.from`, and is repeated by each level. */
struct vs_type_piece {
	struct vs_type_run run;
	struct vs_bounds bounds;
	int64_t reach; /* the greatest `bounds.to` of this piece and those before it */
	int depth;
	struct vs_type_level levels[VS_MAX_LEVELS];
};

struct vs_datatype {
	unsigned refs;
	uint32_t id;
	int64_t basic; /* if it is predefined */
	int64_t size, extent;
	struct vs_bounds bounds; /* empty if they are not known */
	/* The runs repeat until they fill its size, or if `is_partial` are only its beginning. */
	VS_ARRAY(struct vs_type_run) runs;
	bool is_partial;
	uint64_t likeness; /* equal for types whose signatures cannot be found to differ */
	VS_ARRAY(struct vs_type_piece) pieces; /* by address; none if the layout is not known */
};

/* These two leave out whatever a damaged trace has made absurd. */
void vs_read_signature(struct vs_datatype *type, const struct vs_ev_mpi_type *event);
void vs_read_layout(struct vs_datatype *type, const struct vs_ev_mpi_type *event);

static inline bool vs_is_near(int64_t value)
{
	return value >= -VS_FARTHEST && value <= VS_FARTHEST;
}

/* False if the words make no sense. */
static inline bool vs_read_run(const int64_t *words, struct vs_type_run *run)
{
	*run = (struct vs_type_run){ words[VS_WORD_BASIC], words[VS_WORD_SIZE],
				     words[VS_WORD_COUNT] };
	return run->size > 0 && run->count > 0 && run->count <= VS_FARTHEST / run->size;
}

#endif
