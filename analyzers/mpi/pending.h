/* The memory that one rank's pending operations and one-sided accesses use. It starts out zeroed.
 */
#ifndef VS_ANALYZERS_MPI_PENDING_H
#define VS_ANALYZERS_MPI_PENDING_H

#include "replay/layers/mpi/mpi.h"
#include "replay/model/intervals.h"

/* So many lie in an array, which is quicker to search than a tree. */
#define VS_FEW_BUFFERS 32

/* What an operation or an access reads, or what it writes. A file's call has neither owner. */
struct vs_busy_buffer {
	uint64_t from, to;
	struct vs_op *op;
	struct vs_rma *access;
	bool is_written;
};

struct vs_pending {
	size_t count, next_sweep;
	struct vs_busy_buffer few[VS_FEW_BUFFERS];
	size_t few_count;
	struct vs_intervals many[2]; /* by `is_written` */
	struct vs_map many_by_owner;
};

/* These get and put the owner. */
void vs_pending_add(struct vs_pending *pending, const struct vs_busy_buffer *buffer);
void vs_pending_remove(struct vs_pending *pending, const void *owner);
void vs_pending_clear(struct vs_pending *pending);

/* Those within its bounds, unless both are only read. Returns how many; they are borrowed. */
size_t vs_pending_rivals(const struct vs_pending *pending, const struct vs_busy_buffer *buffer,
			 const struct vs_busy_buffer *found[VS_FEW_BUFFERS]);

/* Its end will never be seen: it was freed, cancelled or refused, or may have ended in a gap. */
bool vs_is_lost_from_view(const struct vs_op *op);

#endif
