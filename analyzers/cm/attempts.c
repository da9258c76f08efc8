#include "analyzers/cm/attempts.h"

#include <string.h>

bool vs_listened(const struct vs_listener *listener, int64_t from, int64_t until)
{
	return vs_is_before(&listener->listening, from) && !vs_is_before(&listener->closed, until);
}

const struct vs_listener *vs_listener_for(const struct vs_attempt *attempt)
{
	const struct vs_listener *best = NULL;
	int64_t time = attempt->dialed.time;

	VS_EACH(each, vs_cm(attempt->dialed.process->job)->listeners) {
		const struct vs_listener *one = *each;

		if (vs_endpoint_port(&one->address) != vs_endpoint_port(&attempt->destination) ||
		    !vs_same_interface(&one->address, &attempt->destination) ||
		    (attempt->requested.process &&
		     one->bound.process != attempt->requested.process))
			continue;
		/* On a cluster, every host may have a listener on all interfaces at this port. */
		if (!best ||
		    (strcmp(best->bound.process->host, one->bound.process->host) != 0
			     ? vs_listened(best, time, time) && !vs_listened(one, time, time)
			     : vs_listened(one, time, time)))
			best = one;
	}
	return best;
}

const struct vs_process *vs_callee(const struct vs_attempt *attempt)
{
	const struct vs_listener *listener =
		attempt->requested.process ? NULL : vs_listener_for(attempt);

	return listener ? listener->bound.process : attempt->requested.process;
}

const struct vs_attempt *vs_crossing(const struct vs_attempt *attempt)
{
	const struct vs_process *caller = attempt->dialed.process, *callee = vs_callee(attempt);

	if (!callee || callee == caller || attempt->is_resolving)
		return NULL;
	VS_EACH(other, vs_cm_of(callee)->attempts)
		if (!(*other)->is_resolving &&
		    !vs_is_before(&attempt->outcome, (*other)->began + 1) &&
		    !vs_is_before(&(*other)->outcome, attempt->began + 1) &&
		    vs_callee(*other) == caller)
			return *other;
	return NULL;
}

bool vs_was_fatal(const struct vs_attempt *attempt)
{
	const struct vs_process *caller = attempt->outcome.process;

	return vs_has_died(caller) && !attempt->established && caller->ending.said.process &&
	       attempt->thread->work == attempt->work && caller->progress < attempt->outcome.time &&
	       vs_rank_of(caller)->until - attempt->outcome.time < caller->job->state->patience;
}

static bool succeeded_since(const struct vs_attempt *other, const struct vs_attempt *attempt)
{
	return other->established && other->outcome.time >= attempt->dialed.time;
}

bool vs_was_made_good(const struct vs_attempt *attempt)
{
	const struct vs_process *caller = attempt->dialed.process, *callee = vs_callee(attempt);

	/* With no callee, it may have been trying one address after another. */
	VS_EACH(other, vs_cm_of(caller)->attempts)
		if (succeeded_since(*other, attempt) &&
		    (*other)->dialed.time > attempt->dialed.time &&
		    (!callee || (*other)->requested.process == callee))
			return true;
	if (!callee || callee == caller)
		return false;
	VS_EACH(other, vs_cm_of(callee)->attempts)
		if (succeeded_since(*other, attempt) && (*other)->requested.process == caller)
			return true;
	return false;
}

void vs_cite_attempt(struct vs_node *finding, const struct vs_attempt *attempt)
{
	static const char *const answers[] = {
		"CM event", [VS_ACCEPTED] = "rdma_accept", [VS_REJECTED] = "rdma_reject",
		[VS_DISCARDED] = "rdma_destroy_id"
	};

	VS_CITE(finding, attempt->answer ? &attempt->answered : &attempt->requested,
		answers[attempt->answer], "the request of %s%s", attempt->dialed.process->name,
		attempt->answer ? "" : ", never answered");
	VS_CITE(finding, &attempt->dialed, attempt->call, "to %s", attempt->destination.text);
	vs_cite(finding, &attempt->abandoned, "rdma_destroy_id", "gives up its own request");
	if (attempt->type < 0)
		VS_CITE(finding, &attempt->outcome, attempt->outcome_call, "failed: %s",
			strerror(attempt->status));
	else
		VS_CITE(finding, &attempt->outcome, attempt->outcome_call, "%s, status %d",
			vs_cm_event_name((unsigned)attempt->type), attempt->status);
}

void vs_explain_attempt(struct vs_node *finding, const struct vs_attempt *attempt)
{
	const struct vs_process *ends[] = { attempt->dialed.process, vs_callee(attempt) };

	if (vs_was_fatal(attempt)) {
		finding->is_failure = true;
		vs_link(finding, vs_end_node(ends[0]), VS_FACT, VS_LAST_FAILURE);
		if (!ends[0]->first_error.process)
			vs_link(finding, vs_error_node(finding->graph, ends[0]), VS_FACT,
				"the event reported it");
	}
	for (size_t i = 0; i < VS_COUNT(ends); i++)
		if (vs_is_held(ends[i]))
			vs_link(finding, vs_rank_node(ends[i]),
				finding->is_unfelt ? VS_ACCOUNT : VS_FACT,
				"the rank lacks that connection");
}
