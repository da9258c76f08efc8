#include "analyzers/cm/attempts.h"

#include "tracepoints/schema.h"

#include <string.h>

static const struct vs_cm *cm_of(const struct vs_attempt *attempt)
{
	return vs_cm(attempt->dialed.process->job);
}

bool vs_is_called(const struct vs_listener *listener, const struct vs_attempt *attempt)
{
	return vs_endpoint_port(&listener->address) == vs_endpoint_port(&attempt->destination) &&
	       vs_same_interface(&listener->address, &attempt->destination);
}

static bool listened_at(const struct vs_listener *listener, int64_t time)
{
	return listener->listening.process && listener->listening.time < time &&
	       !(listener->closed.process && listener->closed.time < time);
}

const struct vs_listener *vs_listener_for(const struct vs_attempt *attempt)
{
	const struct vs_listener *best = NULL;

	VS_EACH(each, cm_of(attempt)->listeners) {
		/* On a cluster, every host may have a listener on all interfaces at this port. */
		if (!vs_is_called(*each, attempt) ||
		    (attempt->requested.process &&
		     (*each)->bound.process != attempt->requested.process))
			continue;
		if (!best || (listened_at(best, attempt->dialed.time) &&
			      !listened_at(*each, attempt->dialed.time) &&
			      strcmp(best->bound.process->host, (*each)->bound.process->host) != 0))
			best = *each;
		else if (listened_at(*each, attempt->dialed.time) &&
			 !strcmp(best->bound.process->host, (*each)->bound.process->host))
			best = *each;
	}
	return best;
}

const struct vs_process *vs_callee(const struct vs_attempt *attempt)
{
	const struct vs_listener *listener =
		attempt->requested.process ? NULL : vs_listener_for(attempt);

	return listener ? listener->bound.process : attempt->requested.process;
}

static int64_t end_of(const struct vs_attempt *attempt)
{
	return attempt->outcome.process ? attempt->outcome.time : VS_NEVER;
}

const struct vs_attempt *vs_crossing(const struct vs_attempt *attempt)
{
	const struct vs_process *caller = attempt->dialed.process, *callee = vs_callee(attempt);

	if (!callee || callee == caller || attempt->is_resolving)
		return NULL;
	VS_EACH(other, cm_of(attempt)->attempts)
		if ((*other)->dialed.process == callee && !(*other)->is_resolving &&
		    (*other)->began < end_of(attempt) && attempt->began < end_of(*other) &&
		    vs_callee(*other) == caller)
			return *other;
	return NULL;
}

bool vs_was_fatal(const struct vs_attempt *attempt)
{
	const struct vs_rank *rank = vs_rank_of(attempt->outcome.process);

	return rank && !attempt->established && rank->status == VS_DIED &&
	       rank->process->ending.said.process && attempt->thread->work == attempt->work &&
	       rank->until - attempt->outcome.time < rank->process->job->state->patience &&
	       rank->process->progress < attempt->outcome.time;
}

bool vs_was_made_good(const struct vs_attempt *attempt)
{
	const struct vs_process *caller = attempt->dialed.process, *callee = vs_callee(attempt);

	VS_EACH(each, cm_of(attempt)->attempts) {
		const struct vs_attempt *other = *each;

		if (!other->established || other->outcome.time < attempt->dialed.time)
			continue;
		/* With no callee, it may have been trying one address after another. */
		if (other->dialed.process == caller
			    ? other->dialed.time > attempt->dialed.time &&
				      (!callee || other->requested.process == callee)
			    : other->dialed.process == callee && other->requested.process == caller)
			return true;
	}
	return false;
}

void vs_cite_attempt(struct vs_node *finding, const struct vs_attempt *attempt)
{
	static const char *const answers[] = { [VS_ACCEPTED] = "rdma_accept",
					       [VS_REJECTED] = "rdma_reject",
					       [VS_DISCARDED] = "rdma_destroy_id" };
	struct vs_pool *pool = finding->pool;
	const char *whose = vs_text(pool, "the request of %s", attempt->dialed.process->name);

	if (attempt->answer)
		vs_cite(finding, &attempt->answered, answers[attempt->answer], whose);
	else
		VS_CITE(finding, &attempt->requested, "CM event", "%s, never answered", whose);
	VS_CITE(finding, &attempt->dialed, attempt->call, "to %s", attempt->destination.text);
	vs_cite(finding, &attempt->abandoned, "rdma_destroy_id", "gives up its own request");
	if (attempt->outcome.process)
		vs_cite(finding, &attempt->outcome, attempt->outcome_call,
			attempt->type < 0 ? vs_text(pool, "failed: %s", strerror(attempt->status))
					  : vs_text(pool, "%s, status %d",
						    vs_cm_event_name((unsigned)attempt->type),
						    attempt->status));
}

void vs_explain_attempt(struct vs_node *finding, const struct vs_attempt *attempt)
{
	struct vs_graph *graph = finding->graph;
	const struct vs_process *ends[] = { attempt->dialed.process, vs_callee(attempt) };

	if (vs_was_fatal(attempt)) {
		finding->is_failure = true;
		vs_link(finding, vs_end_node(graph, ends[0]), VS_FACT,
			"that failure is the last thing that the rank did");
		if (!ends[0]->first_error.process)
			vs_link(finding, vs_error_node(graph, ends[0]), VS_FACT,
				"the event reported it");
	}
	for (size_t i = 0; i < VS_COUNT(ends); i++)
		if (vs_is_held(vs_rank_of(ends[i])))
			vs_link(finding, vs_rank_node(graph, ends[i]),
				finding->is_unfelt ? VS_ACCOUNT : VS_FACT,
				"the rank lacks that connection");
}
