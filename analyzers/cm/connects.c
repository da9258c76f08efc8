/* connect-failed: an attempt that came to nothing, that no other made good, and that was missed. */
#include "analyzers/cm/attempts.h"

#include <errno.h>
#include <string.h>

/* The connection manager's reason for a request that nobody listens for. */
#define INVALID_SERVICE_ID 8
#define MAX_REPORTS 256

static void cite_listener(struct vs_node *finding, const struct vs_listener *listener)
{
	if (listener)
		vs_cite(finding,
			listener->listening.process ? &listener->listening : &listener->bound,
			listener->listening.process ? "rdma_listen" : "rdma_bind_addr",
			listener->address.text);
}

/* It most likely meant one on the same port, or on that port with its bytes swapped. */
static void word_nobody(struct vs_node *finding, const struct vs_attempt *attempt)
{
	unsigned port = vs_endpoint_port(&attempt->destination);
	const struct vs_listener *meant = NULL;

	VS_EACH(each, vs_cm(attempt->dialed.process->job)->listeners) {
		unsigned own = vs_endpoint_port(&(*each)->address);

		if ((*each)->listening.process &&
		    (*each)->bound.process != attempt->dialed.process &&
		    (!meant || own == port || own == __builtin_bswap16((uint16_t)port)))
			meant = *each;
	}
	cite_listener(finding, meant);
	VS_SAY_MORE(finding, ", where no traced process listens");
	if (meant)
		VS_SAY_MORE(finding, "; %s listens at %s", meant->bound.process->name,
			    meant->address.text);
	finding->advice =
		"check that the server runs, and the address and port, with its byte order";
}

static void word_absent(struct vs_node *finding, const struct vs_attempt *attempt,
			const struct vs_listener *listener)
{
	int64_t delay = listener->listening.time - attempt->dialed.time;
	const char *why =
		listener->listening.process ? "had exited" : "was bound there and never listened";

	if (vs_is_before(&listener->closed, attempt->outcome.time)) {
		vs_cite(finding, &listener->closed, "rdma_destroy_id", "the listener");
		why = "had closed its listener";
	} else if (delay > 0) {
		why = vs_text(finding->pool, "began to listen only %s later",
			      vs_duration(finding->pool, delay));
	}
	cite_listener(finding, listener);
	VS_SAY_MORE(finding, ", but %s %s", listener->bound.process->name, why);
	finding->ruled_out = "a wrong address or port";
	finding->advice = "listen before announcing the port, and until every peer has connected; "
			  "or let the caller retry";
}

static void word_rejected(struct vs_node *finding, const struct vs_attempt *attempt,
			  const struct vs_listener *listener)
{
	cite_listener(finding, listener);
	VS_SAY_MORE(finding, " was rejected%s",
		    attempt->answer == VS_DISCARDED ? ", as its id was destroyed unanswered"
		    : attempt->answer		    ? " with rdma_reject"
		    : listener			    ? " before the listener had seen it"
						    : " by a process that is not in the trace");
	finding->advice =
		attempt->requested.process || !listener
			? "find why the listener turns it down; the caller may have to retry"
			: "raise the backlog of rdma_listen, or fetch requests sooner";
}

static void word_unanswered(struct vs_node *finding, const struct vs_attempt *attempt,
			    const struct vs_listener *listener)
{
	cite_listener(finding, attempt->requested.process ? NULL : listener);
	VS_SAY_MORE(finding, " %s",
		    attempt->answer == VS_ACCEPTED
			    ? "was accepted, and the caller never took the answer"
		    : attempt->requested.process ? "was fetched, and neither accepted nor rejected"
		    : listener			 ? "was never fetched by the listener"
						 : "got no answer");
	finding->advice = listener ? "keep calling rdma_get_cm_event at both ends, and answer "
				     "every request, until all connections are up"
				   : "check that the host is up, and record the server too";
}

static enum vs_kind kind_of(const struct vs_attempt *attempt, const struct vs_listener *listener)
{
	const struct vs_rank *passive = vs_rank_of(vs_callee(attempt));
	int64_t time = attempt->outcome.time;
	int status = attempt->status;

	if (attempt->is_resolving)
		return VS_CONNECT_UNRESOLVED;
	if (attempt->answer >= VS_REJECTED)
		return VS_CONNECT_REJECTED;
	if (!attempt->outcome.process ||
	    (attempt->type < 0 ? status != ECONNREFUSED && status != ECONNRESET
			       : attempt->type != RDMA_CM_EVENT_REJECTED))
		return VS_CONNECT_UNANSWERED;
	if (attempt->requested.process ||
	    (!listener && attempt->type >= 0 && status > 0 && status != INVALID_SERVICE_ID))
		return VS_CONNECT_REJECTED;
	return listener && vs_listened(listener, attempt->dialed.time, time) &&
			       !(passive && passive->status == VS_FINISHED && passive->until < time)
		       ? VS_CONNECT_REJECTED
		       : VS_NO_LISTENER;
}

static void report(struct vs_graph *graph, const struct vs_attempt *attempt, int64_t time)
{
	const struct vs_process *caller = attempt->dialed.process, *callee = vs_callee(attempt);
	const struct vs_listener *listener = vs_listener_for(attempt);
	enum vs_kind kind = kind_of(attempt, listener);
	struct vs_node *finding = vs_add_omission(graph, kind, caller, time);
	bool is_callers = kind == VS_CONNECT_UNRESOLVED ||
			  (kind == VS_CONNECT_UNANSWERED && attempt->answer == VS_ACCEPTED);

	vs_explain_attempt(finding, attempt);
	if (attempt->answer != VS_REJECTED)
		vs_excuse(finding, callee);
	vs_blame(finding, callee && !is_callers ? callee : caller);
	/* The culprit's act comes first. */
	if (kind == VS_CONNECT_REJECTED || !listener)
		vs_cite_attempt(finding, attempt);
	if (kind == VS_CONNECT_UNRESOLVED) {
		VS_SAY(finding, "%s found no RDMA route to %s", caller->name,
		       attempt->destination.text);
		finding->advice = "use an address of the peer's RDMA interface (IPoIB, RoCE or "
				  "iWARP), and check that it can be pinged";
	} else if (kind == VS_NO_LISTENER) {
		VS_SAY(finding, "%s connected to %s", caller->name, attempt->destination.text);
		if (listener)
			word_absent(finding, attempt, listener);
		else
			word_nobody(finding, attempt);
	} else {
		VS_SAY(finding, "the request of %s to %s", caller->name, attempt->destination.text);
		(kind == VS_CONNECT_REJECTED ? word_rejected : word_unanswered)(finding, attempt,
										listener);
		vs_doubt(finding, !attempt->requested.process);
	}
	vs_cite_attempt(finding, attempt);
}

/* `first` is the caller's first attempt at this address, and `attempt` its last. */
static bool is_missed(const struct vs_attempt *first, const struct vs_attempt *attempt)
{
	const struct vs_process *caller = attempt->dialed.process, *callee = vs_callee(attempt);
	int64_t dialed = attempt->dialed.time;

	if (!vs_rank_of(caller) || !vs_has_lasted(&first->dialed))
		return false;
	if (first != attempt && vs_rank_of(caller)->status == VS_ALIVE && !caller->job->live &&
	    vs_group_of(caller)->deadline - dialed < dialed - first->dialed.time)
		return true;
	/* A library that has another way to its peer goes on without this one. */
	if (caller->progress > dialed && !callee)
		return false;
	return vs_is_held(caller) || (vs_is_held(callee) && attempt->outcome.process &&
				      callee->progress < attempt->outcome.time);
}

static struct vs_key target_of(const struct vs_attempt *attempt)
{
	return VS_KEY(attempt->dialed.process->number,
		      vs_digest(attempt->destination.text, strlen(attempt->destination.text)));
}

static bool examine(struct vs_graph *graph, const struct vs_attempt *first,
		    const struct vs_attempt *last)
{
	const struct vs_attempt *crossing;

	/* A call that failed for its own arguments is a refusal. */
	if (last->established ||
	    (last->outcome.process && last->type < 0 && !last->is_resolving &&
	     !vs_is_peers_answer(last->status)) ||
	    (!vs_was_fatal(last) && !is_missed(first, last)) || vs_was_made_good(last))
		return false;
	crossing = vs_crossing(last);
	if (crossing && (crossing->answer >= VS_REJECTED || last->answer >= VS_REJECTED))
		return false;
	report(graph, last, vs_was_fatal(last) ? last->outcome.time : VS_NEVER);
	return true;
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_LOCAL_MAP(firsts);
	VS_LOCAL_MAP(lasts);
	size_t reports = 0;

	VS_EACH(attempt, vs_cm(state->job)->attempts) {
		const struct vs_attempt *before = vs_map_put(&lasts, target_of(*attempt), *attempt);

		if (!before || before->established)
			vs_map_put(&firsts, target_of(*attempt), *attempt);
	}
	VS_EACH_VALUE(struct vs_attempt, last, lasts)
		if (!state->all_finalized && reports < MAX_REPORTS)
			reports += examine(graph, vs_map_get(&firsts, target_of(last)), last);
}

const struct vs_analyzer vs_connects_analyzer = { .conclude = conclude };
