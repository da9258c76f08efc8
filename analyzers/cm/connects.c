/* connect-failed: an attempt that came to nothing, that no other made good, and that was missed. */
#include "analyzers/cm/attempts.h"

#include <errno.h>
#include <string.h>

/* The connection manager's reason for a request that nobody listens for. */
#define INVALID_SERVICE_ID 8
#define MAX_REPORTS 256

struct call {
	const struct vs_state *state;
	struct vs_graph *graph;
	const struct vs_attempt *attempt;
	const struct vs_listener *listener; /* or NULL */
	const char *caller;
	int64_t time;
};

static struct vs_node *begin(const struct call *call, enum vs_kind kind,
			     const struct vs_process *passive)
{
	struct vs_node *finding =
		vs_add_omission(call->graph, kind, call->attempt->dialed.process, call->time);

	vs_explain_attempt(finding, call->attempt);
	if (kind != VS_CONNECT_REJECTED || call->attempt->answer != VS_REJECTED)
		vs_excuse(finding, vs_callee(call->attempt));
	vs_blame(finding, passive ?: call->attempt->dialed.process);
	return finding;
}

static void cite_listener(struct vs_node *finding, const struct vs_listener *listener)
{
	vs_cite(finding, listener->listening.process ? &listener->listening : &listener->bound,
		listener->listening.process ? "rdma_listen" : "rdma_bind_addr",
		listener->address.text);
}

/* The one that it most likely meant: on the same port, or on that port with its bytes swapped. */
static const struct vs_listener *near_miss(const struct call *call)
{
	unsigned port = vs_endpoint_port(&call->attempt->destination);
	const struct vs_listener *found = NULL;

	VS_EACH(each, vs_cm(call->state->job)->listeners) {
		unsigned own = vs_endpoint_port(&(*each)->address);

		if ((*each)->listening.process &&
		    (*each)->bound.process != call->attempt->dialed.process &&
		    (!found || own == port || own == __builtin_bswap16((uint16_t)port)))
			found = *each;
	}
	return found;
}

static void report_nobody(const struct call *call)
{
	const struct vs_listener *other = near_miss(call);
	struct vs_node *finding = begin(call, VS_NO_LISTENER, NULL);

	vs_cite_attempt(finding, call->attempt);
	VS_SAY(finding, "%s connected to %s, where no traced process listens", call->caller,
	       call->attempt->destination.text);
	if (other) {
		cite_listener(finding, other);
		VS_SAY(finding, "%s; %s listens at %s", finding->summary,
		       other->bound.process->name, other->address.text);
	}
	finding->advice =
		"check that the server runs, and the address and port, with its byte order";
}

static void report_absent(const struct call *call)
{
	const struct vs_listener *listener = call->listener;
	const struct vs_attempt *attempt = call->attempt;
	struct vs_node *finding = begin(call, VS_NO_LISTENER, listener->bound.process);
	const char *why = "was bound there and never listened";

	if (listener->closed.process && listener->closed.time < attempt->outcome.time) {
		vs_cite(finding, &listener->closed, "rdma_destroy_id", "the listener");
		why = "had closed its listener";
	} else if (listener->listening.time > attempt->dialed.time) {
		why = vs_text(&call->graph->pool, "began to listen only %s later",
			      vs_duration(&call->graph->pool,
					  listener->listening.time - attempt->dialed.time));
	} else if (listener->listening.process) {
		why = "had exited";
	}
	cite_listener(finding, listener);
	vs_cite_attempt(finding, attempt);
	VS_SAY(finding, "%s connected to %s, but %s %s", call->caller, attempt->destination.text,
	       listener->bound.process->name, why);
	finding->ruled_out = "a wrong address or port";
	finding->advice =
		"listen before announcing the port, and until every peer has connected; or "
		"let the caller retry";
}

static void report_rejected(const struct call *call)
{
	const struct vs_attempt *attempt = call->attempt;
	struct vs_node *finding = begin(call, VS_CONNECT_REJECTED, vs_callee(attempt));

	vs_cite_attempt(finding, attempt);
	if (call->listener)
		cite_listener(finding, call->listener);
	VS_SAY(finding, "the request of %s to %s was rejected%s", call->caller,
	       attempt->destination.text,
	       attempt->answer == VS_DISCARDED ? ", as its id was destroyed unanswered"
	       : attempt->answer	       ? " with rdma_reject"
	       : call->listener		       ? " before the listener had seen it"
					       : " by a process that is not in the trace");
	finding->advice =
		attempt->requested.process || !call->listener
			? "find why the listener turns it down; the caller may have to retry"
			: "raise the backlog of rdma_listen, or fetch requests sooner";
	vs_doubt(finding, !attempt->requested.process);
}

static void report_unanswered(const struct call *call)
{
	const struct vs_attempt *attempt = call->attempt;
	bool is_unread = attempt->answer == VS_ACCEPTED;
	struct vs_node *finding =
		begin(call, VS_CONNECT_UNANSWERED, is_unread ? NULL : vs_callee(attempt));

	if (call->listener && !attempt->requested.process)
		cite_listener(finding, call->listener);
	vs_cite_attempt(finding, attempt);
	VS_SAY(finding, "the request of %s to %s %s", call->caller, attempt->destination.text,
	       is_unread		    ? "was accepted, and the caller never took the answer"
	       : attempt->requested.process ? "was fetched, and neither accepted nor rejected"
	       : call->listener		    ? "was never fetched by the listener"
					    : "got no answer");
	finding->advice = call->listener
				  ? "keep calling rdma_get_cm_event at both ends, and answer every "
				    "request, until all connections are up"
				  : "check that the host is up, and record the server too";
	vs_doubt(finding, !attempt->requested.process);
}

static void report_unresolved(const struct call *call)
{
	struct vs_node *finding = begin(call, VS_CONNECT_UNRESOLVED, NULL);

	vs_cite_attempt(finding, call->attempt);
	VS_SAY(finding, "%s found no RDMA route to %s", call->caller,
	       call->attempt->destination.text);
	finding->advice = "use an address of the peer's RDMA interface (IPoIB, RoCE or iWARP), and "
			  "check that it can be pinged";
}

static bool was_refused(const struct vs_attempt *attempt)
{
	return attempt->type == RDMA_CM_EVENT_REJECTED ||
	       (attempt->type < 0 &&
		(attempt->status == ECONNREFUSED || attempt->status == ECONNRESET));
}

static void report(const struct call *call)
{
	const struct vs_attempt *attempt = call->attempt;
	const struct vs_listener *listener = call->listener;
	const struct vs_rank *passive = vs_rank_of(vs_callee(attempt));
	bool was_there =
		listener && listener->listening.process &&
		listener->listening.time < attempt->dialed.time &&
		!(listener->closed.process && listener->closed.time < attempt->outcome.time) &&
		!(passive && passive->status == VS_FINISHED &&
		  passive->until < attempt->outcome.time);

	if (attempt->is_resolving)
		report_unresolved(call);
	else if (attempt->answer >= VS_REJECTED)
		report_rejected(call);
	else if (!attempt->outcome.process || !was_refused(attempt))
		report_unanswered(call);
	else if (attempt->requested.process || was_there ||
		 (!listener && attempt->type >= 0 && attempt->status > 0 &&
		  attempt->status != INVALID_SERVICE_ID))
		report_rejected(call);
	else if (listener)
		report_absent(call);
	else
		report_nobody(call);
}

/* `first` is the caller's first attempt at this address, and `attempt` its last. */
static bool is_missed(const struct vs_state *state, const struct vs_attempt *first,
		      const struct vs_attempt *attempt)
{
	const struct vs_rank *caller = vs_rank_of(attempt->dialed.process);
	const struct vs_rank *callee = vs_rank_of(vs_callee(attempt));

	if (!caller || !vs_has_lasted(&first->dialed))
		return false;
	if (first != attempt && caller->status == VS_ALIVE && !state->job->live &&
	    vs_group_of(caller->process)->deadline - attempt->dialed.time <
		    attempt->dialed.time - first->dialed.time)
		return true;
	/* A library that has another way to its peer goes on without this one. */
	if (caller->process->progress > attempt->dialed.time && !callee)
		return false;
	return vs_is_held(caller) || (vs_is_held(callee) && attempt->outcome.process &&
				      callee->process->progress < attempt->outcome.time);
}

static struct vs_key target_of(const struct vs_attempt *attempt)
{
	return VS_KEY(attempt->dialed.process->number,
		      vs_digest(attempt->destination.text, strlen(attempt->destination.text)));
}

static bool examine(struct vs_graph *graph, const struct vs_attempt *first,
		    const struct vs_attempt *last)
{
	bool is_fatal = vs_was_fatal(last);
	const struct vs_attempt *crossing;

	/* A call that failed for its own arguments is a refusal. */
	if (last->established || (last->outcome.process && last->type < 0 && !last->is_resolving &&
				  !vs_is_peers_answer(last->status)))
		return false;
	if ((!is_fatal && !is_missed(graph->state, first, last)) || vs_was_made_good(last))
		return false;
	crossing = vs_crossing(last);
	if (crossing && (crossing->answer >= VS_REJECTED || last->answer >= VS_REJECTED))
		return false;
	report(&(struct call){ graph->state, graph, last, vs_listener_for(last),
			       last->dialed.process->name,
			       is_fatal ? last->outcome.time : VS_NEVER });
	return true;
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	struct vs_map firsts = { 0 }, lasts = { 0 };
	size_t reports = 0;

	VS_EACH(attempt, vs_cm(state->job)->attempts) {
		const struct vs_attempt *before = vs_map_put(&lasts, target_of(*attempt), *attempt);

		if (!before || before->established)
			vs_map_put(&firsts, target_of(*attempt), *attempt);
	}
	VS_EACH_VALUE(struct vs_attempt, last, lasts)
		if (!state->all_finalized && reports < MAX_REPORTS)
			reports += examine(graph, vs_map_get(&firsts, target_of(last)), last);
	vs_map_clear(&firsts, NULL);
	vs_map_clear(&lasts, NULL);
}

const struct vs_analyzer vs_connects_analyzer = { .conclude = conclude };
