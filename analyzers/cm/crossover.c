/* connect-crossover: two ranks dial each other at once, and do not end up on one connection. */
#include "analyzers/cm/attempts.h"

/* Each costs a walk over a rank's attempts, and the first few tell the story. */
#define MAX_SEARCHES 1024

static struct vs_node *report(struct vs_graph *graph, const struct vs_attempt *one,
			      const struct vs_attempt *other, int64_t time, const char *who,
			      const char *what)
{
	struct vs_node *finding = vs_add_omission(graph, VS_CROSSOVER, one->dialed.process, time);

	vs_blame(finding, one->dialed.process);
	vs_blame(finding, other->dialed.process);
	vs_cite_attempt(finding, one);
	vs_cite_attempt(finding, other);
	vs_explain_attempt(finding, one);
	vs_explain_attempt(finding, other);
	VS_SAY(finding, "%s and %s connected to each other at once, and %s %s",
	       one->dialed.process->name, other->dialed.process->name, who, what);
	finding->advice = "let both ends pick the same winner, such as the lower rank; the loser "
			  "must expect the reject first, and move what it has queued to the winner";
	return finding;
}

static bool was_turned_down(const struct vs_attempt *attempt)
{
	return attempt->answer >= VS_REJECTED || attempt->abandoned.process;
}

static void examine_refused(struct vs_graph *graph, const struct vs_attempt *lost,
			    const struct vs_attempt *other)
{
	bool caller_waits = vs_is_held(lost->dialed.process),
	     callee_waits = vs_is_held(other->dialed.process);
	int64_t time = lost->answer ? lost->answered.time : lost->abandoned.time;
	const char *who = lost->dialed.process->name;
	const struct vs_qp *kept = other->passive_qp;

	if (was_turned_down(other)) {
		if (!vs_was_made_good(lost) && (caller_waits || callee_waits || vs_was_fatal(lost)))
			report(graph, lost, other, time, "neither request", "survived");
	} else if (vs_was_fatal(lost) || (caller_waits && !other->answer)) {
		report(graph, lost, other, time, who,
		       "took the rejection of its own request as final");
	} else if (other->established && caller_waits && callee_waits &&
		   !(kept && (kept->received || kept->sends.accepted))) {
		report(graph, lost, other, VS_NEVER, who, "never used the connection that survived")
			->confidence = VS_POSSIBLE;
	}
}

/* Both requests were accepted, and the sender uses a connection that its peer has written off. */
static void examine_doubled(struct vs_check *check, size_t *searches)
{
	const struct vs_connection *here = check->here, *there = here->peer;
	const struct vs_attempt *twin;
	const struct vs_qp *kept;

	if (!here->attempt || !there || here->delivered || here->acknowledged ||
	    (!there->closed.process && (there->qp->srq || there->qp->receives.accepted)) ||
	    (check->transfer->symptom == VS_SILENT && !vs_is_held(check->sender)) ||
	    ++*searches > MAX_SEARCHES)
		return;
	twin = vs_crossing(here->attempt);
	if (!twin || twin->answer != VS_ACCEPTED)
		return;
	kept = twin->dialed.process == there->rtr.process ? twin->qp : twin->passive_qp;
	if (!kept || vs_is_before(&kept->closed, check->transfer->time) ||
	    (!there->closed.process && !kept->receives.accepted))
		return;
	vs_explain(report(check->graph, here->attempt, twin, check->transfer->time, "both requests",
			  "were accepted; each rank then used another of the two connections"),
		   check);
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	size_t searches = 0;

	VS_EACH_CHECK(check, graph)
		examine_doubled(&check, &searches);
	if (!state->is_troubled)
		return;
	VS_EACH(attempt, vs_cm(state->job)->attempts) {
		const struct vs_attempt *other =
			was_turned_down(*attempt) ? vs_crossing(*attempt) : NULL;

		if (other && ++searches < 2 * (size_t)MAX_SEARCHES)
			examine_refused(graph, *attempt, other);
	}
}

const struct vs_analyzer vs_crossover_analyzer = { .conclude = conclude };
