/* Whether the members of one collective agree about it, and if not, who is out of line. */
#ifndef VS_ANALYZERS_MPI_MISMATCH_H
#define VS_ANALYZERS_MPI_MISMATCH_H

#include "replay/layers/mpi/names.h"

enum vs_dispute {
	VS_AGREED,
	VS_OVER_OPERATION,
	VS_OVER_ROOT,
	VS_OVER_REDUCTION,
	VS_OVER_SIZE,
	VS_OVER_DATATYPE
};

struct vs_mismatch {
	enum vs_dispute over;
	struct vs_processes blamed; /* the caller's to clear */
	int one, other; /* a blamed member, and one that it contradicts, perhaps itself */
	int64_t one_bytes, other_bytes;
	bool by_pair; /* the sizes are of what `one` sends to `other`, and `other` expects */
	bool close;   /* the members that are absent could have turned the vote */
	int64_t *
		opinions; /* unless `by_pair`: equal for members that agree; the caller's to free */
	struct vs_difference difference; /* of a pair's datatypes */
};

/* Cheap, for every collective of a run. */
enum vs_dispute vs_dispute_in(const struct vs_collective *collective);
/* For one that has a dispute. */
struct vs_mismatch vs_find_mismatch(const struct vs_collective *collective);

#endif
