/* A thread that waits for a lock, while the thread that holds it is stuck in communication. */
#include "analyzers/core/analyzer.h"

#define MAX_NOTES 4

/* An OpenMP critical section names no holder. It is one of the threads that are not waiting for it.
 */
static const struct vs_wait *wait_of_holder(const struct vs_rank *rank,
					    const struct vs_thread *waiter)
{
	VS_EACH_VALUE(struct vs_thread, other, rank->process->threads) {
		bool waits = false;

		VS_EACH(wait, rank->waits.all)
			waits |= wait->thread == other;
		if (waiter->lock == VS_LOCK_CRITICAL && other->captured.process && !waits &&
		    !other->lock && other->state == 'R' && !vs_site_of(&other->captured).inside)
			return NULL;
	}
	VS_EACH(wait, rank->waits.all)
		if (wait->thread && wait->thread != waiter &&
		    (waiter->lock == VS_LOCK_CRITICAL || wait->thread->tid == waiter->holder))
			return wait;
	return NULL;
}

/* NULL unless the thread is such a one. */
static const char *lock_text(struct vs_pool *pool, const struct vs_rank *rank,
			     const struct vs_thread *thread)
{
	const struct vs_wait *wait =
		rank && rank->stuck && thread->lock ? wait_of_holder(rank, thread) : NULL;
	struct vs_mark at;

	if (!wait || thread->captured.time < wait->at.time)
		return NULL;
	at = vs_wait_mark(wait);
	return vs_placed(pool,
			 vs_text(pool, "%s thread %u, which is stuck in %s",
				 thread->lock == VS_LOCK_MUTEX
					 ? "a mutex that is held by"
					 : "an OpenMP critical section, likely held by",
				 wait->thread->tid, wait->name),
			 &at);
}

static void annotate(struct vs_node *finding)
{
	if (!finding->stops_job)
		return;
	VS_EACH(process, finding->ranks.all) {
		VS_EACH_VALUE(struct vs_thread, thread, (*process)->threads) {
			const char *text = lock_text(finding->pool, vs_rank_of(*process), thread);

			if (!text)
				continue;
			VS_CITE(finding, &thread->captured, "thread state",
				"thread %u waits for %s", thread->tid, text);
			break;
		}
	}
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	struct vs_pool *pool = &graph->pool;
	size_t count = 0;

	VS_EACH(rank, state->ranks) {
		VS_EACH_VALUE(struct vs_thread, thread, rank->process->threads) {
			const char *text = count < MAX_NOTES ? lock_text(pool, rank, thread) : NULL;

			if (!text)
				continue;
			VS_PUSH(graph->notes,
				vs_text(pool, "%s for %s",
					vs_placed(pool,
						  vs_text(pool, "thread %u of %s waits",
							  thread->tid, rank->process->name),
						  &thread->captured),
					text));
			count++;
			break;
		}
	}
}

const struct vs_analyzer vs_locks_analyzer = { .conclude = conclude, .annotate = annotate };
