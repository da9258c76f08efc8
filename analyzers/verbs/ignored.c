/*
 * delivered-but-ignored: the same datagrams are sent, delivered and polled again and again, and
 * nothing comes of it. Only a sender that has heard no answer repeats itself like that.
 */
#include "analyzers/verbs/transfers.h"

#include <inttypes.h>

#define MIN_REPEATS 2
/* A transfer that reuses its buffers has far more between its pauses than a timer sends. */
#define MAX_BURST 256

/* A heartbeat repeats too, but its sender expects no answer. */
static bool awaits_an_answer(const struct vs_wqe *send, const struct vs_qp *to)
{
	const struct vs_process *sender = send->at.process;

	if (!send->at.is_nested && !(sender->runtime.layer && vs_is_library_qp(to))) {
		VS_EACH_QP(qp, sender)
			if (qp->qpn == send->ordinal)
				return !qp->received && vs_receive_queue(qp)->open.count;
		return false;
	}
	/* Some rank must wait in its runtime for what the other ranks have already supplied. */
	VS_EACH(need, sender->job->state->needs.all)
		if (vs_is_held(need->wait->at.process) && need->loose && need->wait->at.in_call &&
		    (need->object || !need->wait->at.process->runtime.init.process))
			return true;
	return false;
}

static bool is_ignored(const struct vs_qp *qp, const struct vs_echo *echo)
{
	const struct vs_rank *sender = vs_rank_of(echo->repeat.at.process);

	if (echo->repeats < MIN_REPEATS || echo->count > MAX_BURST * echo->repeats || !sender ||
	    !awaits_an_answer(&echo->repeat, qp))
		return false;
	if (vs_is_library_qp(qp))
		return qp->created.process->progress < echo->latest_polled.time;
	return !qp->sends.accepted && !qp->posts_unseen && !sender->process->job->live &&
	       (sender->status == VS_DIED ||
		(sender->status == VS_ALIVE && vs_has_lasted(&echo->first_polled)));
}

static void report(struct vs_graph *graph, const struct vs_qp *to, const struct vs_echo *echo)
{
	const struct vs_process *sender = echo->repeat.at.process, *process = to->created.process;
	bool was_felt = !vs_is_library_qp(to) && vs_has_died(sender);
	struct vs_node *finding = vs_add_omission(graph, VS_IGNORED, process,
						  was_felt ? echo->repeat.at.time : VS_NEVER);
	int64_t idle = 0;

	vs_explain_wait(finding, process);
	vs_explain_wait(finding, sender);
	vs_link(finding, vs_death_node(sender), VS_ACCOUNT, "it never got an answer");
	finding->confidence = VS_LIKELY;
	vs_blame_qp(finding, to);
	VS_CITE(finding, &to->created, vs_made_by(to), "UD QP 0x%x", to->qpn);
	vs_cite(finding, &echo->first_polled, "completion", "the first of the datagrams arrives");
	VS_CITE(finding, &echo->repeat.at, "ibv_post_send",
		"%" PRIu64 " bytes from a buffer that it has sent before", echo->repeat.bytes);
	vs_cite(finding, &echo->latest_polled, "completion", "the latest arrives");
	VS_SAY(finding,
	       "%s polled %s from %s in %s and acted on none, so the same ones keep being sent",
	       process->name, VS_COUNTED(finding, echo->count, "datagram"), sender->name,
	       vs_duration(finding->pool, echo->latest_polled.time - echo->first_polled.time));
	VS_EACH_QP(qp, process)
		idle += qp->type == IBV_QPT_RC && qp->destroyed == VS_NEVER &&
			qp->state <= IBV_QPS_INIT;
	if (idle)
		VS_SAY_MORE(finding, "; it still has %s short of RTR",
			    VS_COUNTED(finding, idle, "RC QP"));
	finding->ruled_out =
		"congestion or loss in the network; a wrong address, QP number or Q_Key";
	finding->advice = "the library above verbs discards them; search its debug log and known "
			  "bugs for a check of the GRH or a connection's id";
}

/* Libraries also talk to themselves, which tells a reader less. */
static uint64_t weight(const struct vs_echo *echo)
{
	return echo->repeat.at.process == echo->latest_polled.process ? 0 : echo->repeats;
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	const struct vs_echo *best = NULL;
	const struct vs_qp *its_qp = NULL;

	VS_EACH_QP(qp, rank->process) {
		VS_EACH_VALUE(struct vs_echo, echo, qp->echoes) {
			if (!is_ignored(qp, echo) || (best && weight(echo) <= weight(best)))
				continue;
			best = echo;
			its_qp = qp;
		}
	}
	if (best)
		report(graph, its_qp, best);
}

const struct vs_analyzer vs_ignored_analyzer = { .each_rank = each_rank };
