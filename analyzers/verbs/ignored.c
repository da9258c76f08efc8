/*
 * delivered-but-ignored: the same datagrams are sent, delivered and polled again and again, and
 * nothing comes of it. Only a sender that has heard no answer repeats itself like that.
 */
#include "analyzers/verbs/transfers.h"
#include "tracepoints/schema.h"

#include <inttypes.h>

#define MIN_REPEATS 2
/*
 * A transfer that reuses its buffers has far more datagrams between its
 * pauses than a timer sends.
 */
#define MAX_BURST 256

/* Some rank waits in MPI for what the other ranks have already supplied. */
static bool mpi_lacks_nothing(const struct vs_state *state)
{
	VS_EACH(rank, state->ranks) {
		VS_EACH(need, rank->needs)
			if (vs_is_held(rank) && need->loose && need->wait->at.in_call &&
			    (need->object || !rank->process->runtime.init.process))
				return true;
	}
	return false;
}

/* A heartbeat repeats too, but its sender expects no answer. */
static bool awaits_an_answer(const struct vs_state *state, const struct vs_wqe *send,
			     const struct vs_qp *to)
{
	const struct vs_process *sender = send->at.process;

	if (send->at.is_nested || (sender->runtime.layer && vs_is_library_qp(to)))
		return mpi_lacks_nothing(state);
	VS_EACH_QP(qp, sender)
		if (qp->qpn == send->ordinal)
			return !qp->received && vs_receive_queue(qp)->open.count;
	return false;
}

static bool is_ignored(const struct vs_state *state, const struct vs_qp *qp,
		       const struct vs_echo *echo)
{
	const struct vs_process *process = qp->created.process;
	const struct vs_rank *sender = vs_rank_of(echo->repeat.at.process);

	if (echo->repeats < MIN_REPEATS || echo->count > MAX_BURST * echo->repeats || !sender ||
	    !awaits_an_answer(state, &echo->repeat, qp))
		return false;
	if (vs_is_library_qp(qp))
		return process->progress < echo->latest_polled.time;
	return !qp->sends.accepted && !state->job->live &&
	       (sender->status == VS_DIED ||
		(sender->status == VS_ALIVE && vs_has_lasted(&echo->first_polled)));
}

static const char *idle_qps(struct vs_pool *pool, const struct vs_process *process)
{
	int64_t count = 0;

	VS_EACH_QP(qp, process)
		count += qp->type == IBV_QPT_RC && qp->destroyed == VS_NEVER &&
			 qp->state <= IBV_QPS_INIT;
	return count ? vs_text(pool, "it still has %s short of RTR",
			       vs_counted(pool, count, "RC QP"))
		     : NULL;
}

static void report(const struct vs_qp *qp, const struct vs_echo *echo, struct vs_graph *graph)
{
	const struct vs_rank *sender = vs_rank_of(echo->repeat.at.process);
	const struct vs_process *process = qp->created.process;
	struct vs_pool *pool = &graph->pool;
	struct vs_node *finding = vs_add_omission(graph, VS_IGNORED, process,
						  !vs_is_library_qp(qp) && sender->status == VS_DIED
							  ? echo->repeat.at.time
							  : VS_NEVER);

	vs_explain_wait(finding, process);
	vs_explain_wait(finding, sender->process);
	if (sender->status == VS_DIED)
		vs_link(finding, vs_end_node(graph, sender->process), VS_ACCOUNT,
			"it never got an answer");
	finding->confidence = VS_LIKELY;
	vs_blame_qp(finding, qp);
	VS_CITE(finding, &qp->created, "ibv_create_qp", "UD QP 0x%x", qp->qpn);
	vs_cite(finding, &echo->first_polled, "completion", "the first of the datagrams arrives");
	VS_CITE(finding, &echo->repeat.at, "ibv_post_send",
		"%" PRIu64 " bytes from a buffer that it has sent before", echo->repeat.bytes);
	vs_cite(finding, &echo->latest_polled, "completion", "the latest arrives");
	finding->summary = vs_join(
		pool,
		vs_text(pool,
			"%s polled %s from %s in %s and acted on none, so the same ones keep being "
			"sent",
			process->name, vs_counted(pool, (int64_t)echo->count, "datagram"),
			sender->process->name,
			vs_duration(pool, echo->latest_polled.time - echo->first_polled.time)),
		"; ", idle_qps(pool, process));
	finding->ruled_out =
		"congestion or loss in the network; a wrong address, QP number or Q_Key";
	finding->advice =
		"the library above verbs discards them: look in its debug log and its "
		"known bugs for a check of the address header (GRH) or of a connection's id";
}

/* Libraries also talk to themselves, which tells a reader less. */
static uint64_t weight(const struct vs_echo *echo)
{
	return echo->repeat.at.process == echo->latest_polled.process ? 0 : echo->repeats;
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH(rank, state->ranks) {
		const struct vs_echo *best = NULL;
		const struct vs_qp *its_qp = NULL;

		VS_EACH_QP(qp, rank->process) {
			VS_EACH_VALUE(struct vs_echo, echo, qp->echoes) {
				if (!is_ignored(state, qp, echo) ||
				    (best && weight(echo) <= weight(best)))
					continue;
				best = echo;
				its_qp = qp;
			}
		}
		if (best)
			report(its_qp, best, graph);
	}
}

const struct vs_analyzer vs_ignored_analyzer = { .conclude = conclude };
