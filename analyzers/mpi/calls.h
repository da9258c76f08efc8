/* What MPI's analyzers share: citing an operation, and what a faulty call leads to. */
#ifndef VS_ANALYZERS_MPI_CALLS_H
#define VS_ANALYZERS_MPI_CALLS_H

#include "analyzers/core/analyzer.h"
#include "replay/layers/mpi/names.h"

/* Defines an analyzer of `conclude` and `release`, whose `struct notes` these observers keep. */
#define VS_MPI_ANALYZER(name, ...) \
	static void watch(void *notes, struct vs_job *job) \
	{ \
		vs_observe_mpi(job, (struct vs_mpi_observer){ notes, __VA_ARGS__ }); \
	} \
	const struct vs_analyzer vs_##name##_analyzer = { sizeof(struct notes), watch, release, \
							  .conclude = conclude }

/* For vs_map_clear(), of allocated values that begin with an operation which they hold. */
void vs_free_op_holder(void *value);

struct vs_ops {
	VS_ARRAY(struct vs_op *) all;
};

/* The sends and receives without a partner, oldest first. free() them. */
struct vs_ops vs_unmatched_ops(const struct vs_job *job);
/* The other end may have matched it in a gap of its trace, or where nothing is recorded. */
bool vs_may_be_matched(const struct vs_op *op);
#define vs_peer_of(op) vs_member((op)->comm, (op)->peer)

/* `remark` may be NULL. */
void vs_cite_op(struct vs_node *node, const struct vs_op *op, const char *remark);
/* NULL if nobody waits for it. */
#define vs_op_node(graph, op) vs_need_node(graph, vs_need_for((graph)->state, op))

/* A call failed. It `returned` at that time, or with VS_NEVER did not. */
void vs_link_failed_call(struct vs_node *fault, const struct vs_process *process, int64_t returned);
/* The members of a collective did not make it properly, and are out of step from then on. */
void vs_link_bad_collective(struct vs_node *fault, const struct vs_collective *collective);

/* The calls of a callback are not recorded, and may have completed what began at `at`. */
bool vs_has_called_back_since(const struct vs_mark *at);
/* Borrows the elements that a receive's message filled; or all of them, if that is not known. */
struct vs_data vs_filled_part(const struct vs_op *receive);

#endif
