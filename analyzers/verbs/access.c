/* remote-access and local-access: a key, looked up on its owner as of the request that used it. */
#include "analyzers/verbs/deliveries.h"
#include "replay/model/processes.h"

#include <inttypes.h>
#include <sys/param.h>

#define ATOMIC_ALIGNMENT 8
#define RANGE(pool, addr, length) \
	vs_text(pool, "%s at 0x%" PRIx64, vs_counted(pool, (int64_t)(length), "byte"), addr)

struct use {
	const struct vs_check *check;
	const struct vs_qp *qp; /* of the key's owner */
	struct vs_access access;
	const struct vs_wqe *request;
	const char *call, *deed;	/* "ibv_post_send"; "wrote" */
	bool is_guess;			/* that this request met that message */
	const struct vs_region *region; /* or NULL */
	bool qp_lacks_right;
};

static const char *const key_names[] = { [VS_LOCAL] = "lkey", [VS_REMOTE] = "rkey" };

/* `local` is the kind for an lkey. The summary is left at "rank 1 wrote ... with rkey 0x5, but". */
static struct vs_node *report(const struct use *use, enum vs_kind local, bool blames_owner,
			      const char *ruled_out)
{
	const struct vs_access *access = &use->access;
	const struct vs_region *region = use->region;
	bool is_remote = access->side == VS_REMOTE;
	struct vs_node *finding = vs_add_fault(
		use->check->graph, local + (is_remote ? VS_REMOTE_RIGHTS - VS_LOCAL_RIGHTS : 0),
		access->time);
	const char *range = RANGE(finding->pool, access->span.addr, access->span.length);
	const char *key = key_names[access->side];
	const char *request = vs_text(finding->pool, "%s, %s 0x%x", range, key, access->span.key);

	vs_doubt(finding, use->is_guess);
	vs_blame_qp(finding, blames_owner || !is_remote ? use->qp : use->check->here->qp);
	if (local == VS_LOCAL_DEREGISTERED)
		VS_CITE(finding, &region->gone, region->gone_by, "%s 0x%x", key, access->span.key);
	if (local == VS_LOCAL_RIGHTS && use->qp_lacks_right)
		VS_CITE(finding, &use->qp->access_set, vs_moved_by(use->qp),
			"QP 0x%x, qp_access_flags 0x%x", use->qp->qpn, use->qp->access);
	if (!blames_owner)
		vs_cite_request(finding, use->request, use->call, request);
	if (region)
		VS_CITE(finding, &region->made, region->made_by, "%s, %s 0x%x, access 0x%x",
			RANGE(finding->pool, region->iova, region->length), key,
			region->keys[access->side], region->access);
	vs_cite_request(finding, use->request, use->call, request);
	vs_explain(finding, use->check);
	VS_SAY(finding, "%s %s %s with %s 0x%x, but ", use->request->at.process->name, use->deed,
	       vs_join(finding->pool, range, " of ", is_remote ? access->owner->name : NULL), key,
	       access->span.key);
	finding->ruled_out = ruled_out;
	return finding;
}

static void report_gone(const struct use *use, bool in_flight)
{
	struct vs_node *finding = report(use, VS_LOCAL_DEREGISTERED, true, "a wrong key or range");
	const struct vs_transfer *transfer = use->check->transfer;
	const struct vs_mark *gone = &use->region->gone;
	int64_t shown = transfer->time;

	if (in_flight)
		VS_SAY_MORE(finding, "%s gave that key up before the request had completed",
			    gone->process->name);
	else
		VS_SAY_MORE(finding, "%s had given that key up %s earlier", gone->process->name,
			    vs_duration(finding->pool, use->access.time - gone->time));
	/* An owner that left because the access broke its QP had not been on its way out before. */
	VS_EACH(own, use->qp->connections)
		if (vs_is_before(&(*own)->broke, shown) && (*own)->broke.time > use->access.time)
			shown = (*own)->broke.time;
	vs_may_be_clean_up(finding, gone, shown);
	finding->advice = "keep a region registered until every request that names it has "
			  "completed; a registration cache must count its users";
	vs_doubt(finding,
		 in_flight && (gone->time > transfer->time || transfer->symptom == VS_BROKEN));
}

static void report_range(const struct use *use)
{
	struct vs_node *finding =
		report(use, VS_LOCAL_OUT_OF_RANGE, false, "an unknown or deregistered key");
	const struct vs_span *span = &use->access.span;
	uint64_t start = use->region->iova, length = use->region->length;
	bool is_before = span->addr < start;
	uint64_t beyond =
		is_before ? start - span->addr : span->addr + span->length - start - length;

	VS_SAY_MORE(finding, "that key covers %s: the access %s %s %s it",
		    RANGE(finding->pool, start, length), is_before ? "starts" : "ends",
		    VS_COUNTED(finding, beyond, "byte"), is_before ? "before" : "after");
	finding->advice =
		use->access.side == VS_REMOTE
			? "check the offset and length, and that the key is this buffer's; the "
			  "owner may also have advertised more than it registered"
			: "check the SGE's address and length, and that the lkey is this buffer's";
}

static void report_pd(const struct use *use)
{
	struct vs_node *finding = report(use, VS_LOCAL_WRONG_PD, true,
					 "an unknown or deregistered key; a wrong range");

	vs_cite(finding, &use->region->pd->made, "ibv_alloc_pd", "the region's PD");
	vs_cite(finding, &use->access.pd->made, "ibv_alloc_pd", "the queue's PD");
	VS_SAY_MORE(finding, "the region is in another protection domain than %s",
		    VS_END_NAME(finding, use));
	finding->advice = "register the buffer in the PD of the QP, or of its SRQ for receives";
}

static void report_rights(const struct use *use)
{
	struct vs_node *finding = report(use, VS_LOCAL_RIGHTS, true,
					 "an unknown or deregistered key; a wrong range or PD");
	const char *right = use->access.rights & IBV_ACCESS_REMOTE_WRITE    ? "REMOTE_WRITE"
			    : use->access.rights & IBV_ACCESS_REMOTE_READ   ? "REMOTE_READ"
			    : use->access.rights & IBV_ACCESS_REMOTE_ATOMIC ? "REMOTE_ATOMIC"
									    : "LOCAL_WRITE";

	VS_SAY_MORE(finding, "%s lacks IBV_ACCESS_%s",
		    use->qp_lacks_right ? VS_END_NAME(finding, use) : "the region", right);
	VS_ADVISE(finding, "add IBV_ACCESS_%s to %s", right,
		  use->qp_lacks_right ? "the QP's qp_access_flags" : "the registration");
}

/* What the key was probably meant to be. `meant` is the region that holds the bytes, or NULL. */
static const char *guess_slip(struct vs_pool *pool, const struct vs_access *access,
			      const struct vs_region *meant)
{
	if (meant && meant->keys[access->side] == __builtin_bswap32(access->span.key))
		return "it is the right key with its bytes swapped";
	if (meant && meant->keys[!access->side] == access->span.key)
		return vs_text(pool, "it is the region's %s", key_names[!access->side]);
	VS_EACH_RANK(other, access->owner->job)
		if (other != access->owner &&
		    vs_region_keyed(other, access->side, access->span.key))
			return vs_text(pool, "%s has a key of that value", other->name);
	return meant ? vs_text(pool, "the key of those bytes is 0x%x", meant->keys[access->side])
		     : "nor does any region hold those bytes";
}

static void report_unknown(struct use *use)
{
	const struct vs_memory *memory = &vs_verbs(use->access.owner)->memory;
	struct vs_node *finding;

	VS_EACH_VALUE(struct vs_region, region, memory->live)
		if (!region->is_opaque && vs_covers(region, &use->access.span))
			use->region = region;
	finding = report(use, VS_LOCAL_UNKNOWN_KEY, false, NULL);
	VS_SAY_MORE(finding, "%s has no region with that key; %s", use->access.owner->name,
		    guess_slip(finding->pool, &use->access, use->region));
	finding->advice =
		use->access.side == VS_REMOTE
			? "check how the rkey travels: its width, its byte order, and whose it is"
			: "register the buffer, and put that region's lkey in the SGE";
	/* Newer verbs and vendors' own calls make regions that no hook sees. */
	vs_doubt(finding,
		 !use->region || memory->forgot || use->check->transfer->symptom <= VS_BROKEN);
}

/* `last_resort`: nothing was wrong with any request at the time of its post. */
static bool examine(struct use *use, bool last_resort)
{
	const struct vs_transfer *transfer = use->check->transfer;
	const struct vs_qp *qp = use->qp;
	struct vs_region *region;
	enum vs_breach breach = vs_check_access(&use->access, &region);
	bool is_told = transfer->symptom != VS_SILENT || qp->state == IBV_QPS_ERR;

	/* When it was posted is not known, so the key may have been good then. */
	if (breach == VS_GONE && use->request->is_found) {
		use->access.time = region->gone.time - 1;
		breach = vs_check_access(&use->access, &region);
	}
	use->region = region;
	use->qp_lacks_right = breach <= VS_GONE_SINCE && use->access.side == VS_REMOTE &&
			      qp->access_set.process && !vs_is_iwarp(qp->device) &&
			      use->access.rights & ~qp->access && use->access.span.length;
	if (breach == VS_UNKNOWN_KEY && !use->access.owner->forked &&
	    (is_told || (transfer->felt && !vs_is_library_qp(qp))))
		report_unknown(use);
	else if (breach == VS_OUT_OF_RANGE)
		report_range(use);
	else if (breach == VS_OTHER_PD)
		report_pd(use);
	else if (breach == VS_NO_RIGHT || use->qp_lacks_right)
		report_rights(use);
	/* A deregistration is recorded on its return, and the device may have acted before that. */
	else if (breach == VS_GONE ||
		 (breach == VS_GONE_SINCE && last_resort && transfer->symptom != VS_SILENT &&
		  region->gone.time < transfer->time + VS_JITTER))
		report_gone(use, breach != VS_GONE);
	else
		return false;
	return true;
}

static bool examine_local(const struct vs_check *check, bool last_resort)
{
	const struct vs_wqe *send = check->send;
	struct use use = { check, check->here->qp, .request = send, .call = "ibv_post_send" };

	use.access = (struct vs_access){
		check->sender, use.qp->pd, VS_LOCAL, send->local, vs_rights_for(send, VS_LOCAL),
		send->at.time
	};
	use.deed = vs_fetches(send) ? "fetched into" : "sent";
	return check->transfer->symptom <= VS_LOCAL_ERROR && !(send->flags & IBV_SEND_INLINE) &&
	       examine(&use, last_resort);
}

static bool examine_remote(const struct vs_check *check, bool last_resort)
{
	const struct vs_connection *there = check->there;
	enum vs_symptom symptom = check->transfer->symptom;
	const struct vs_wqe *send = check->send;
	uint32_t rights = vs_rights_for(send, VS_REMOTE);
	struct use use = { check, there ? there->qp : NULL, .request = send,
			   .call = "ibv_post_send" };
	struct vs_node *finding;

	if (!there || !rights || symptom == VS_LOCAL_ERROR || symptom == VS_NOT_READY ||
	    (symptom == VS_TIMED_OUT && !there->broke.process) ||
	    (symptom != VS_REMOTE_ERROR && !vs_was_open(there, send->at.time)))
		return false;
	use.access = (struct vs_access){ there->rtr.process, there->qp->pd, VS_REMOTE,
					 send->remote,	     rights,	    send->at.time };
	use.deed = rights == IBV_ACCESS_REMOTE_WRITE  ? "wrote"
		   : rights == IBV_ACCESS_REMOTE_READ ? "read"
						      : "made an atomic on";
	if (examine(&use, last_resort))
		return true;
	if (rights != IBV_ACCESS_REMOTE_ATOMIC || !(send->remote.addr % ATOMIC_ALIGNMENT))
		return false;
	finding = report(&use, VS_LOCAL_OUT_OF_RANGE, false, NULL);
	VS_SAY_MORE(finding, "an atomic's address must be a multiple of 8");
	finding->advice = "align the counter to 8 bytes";
	return true;
}

static bool examine_sends(struct vs_check *check, bool last_resort)
{
	check->send = &check->here->dropped;
	if (check->send->at.process && examine_remote(check, false))
		return true;
	VS_EACH_SUSPECT(check)
		if (check->send->at.process &&
		    (!check->send->is_found || check->transfer->symptom != VS_SILENT) &&
		    (examine_local(check, last_resort) || examine_remote(check, last_resort)))
			return true;
	return false;
}

/* A receive's key is checked only when a message comes for it. */
static bool examine_receives(struct vs_graph *graph, const struct vs_connection *to)
{
	struct vs_check check = vs_check_of(graph, to->peer ?: to);
	enum vs_symptom symptom = check.transfer->symptom;
	struct vs_delivery delivery = { 0 };

	if (!check.transfer->felt ||
	    (!to->broke.process && symptom != VS_REMOTE_ERROR && symptom != VS_BROKEN))
		return false;
	while (vs_next_delivery(to, &delivery) && delivery.receive) {
		const struct vs_wqe *receive = delivery.receive, *message = delivery.message;
		struct vs_access access = { to->rtr.process,
					    to->qp->srq ? to->qp->srq->pd : to->qp->pd,
					    VS_LOCAL,
					    receive->local,
					    IBV_ACCESS_LOCAL_WRITE,
					    MAX(message->at.time, receive->at.time) };
		struct use use = { &check,
				   to->qp,
				   access,
				   receive,
				   VS_POST_RECV_OF(to->qp),
				   "was to receive into",
				   .is_guess = delivery.is_guess };

		check.send = to->peer ? message : NULL;
		if (message->bytes && message->opcode != IBV_WR_RDMA_WRITE_WITH_IMM &&
		    examine(&use, true))
			return true;
	}
	return false;
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH(each, vs_verbs_job(state->job)->connections) {
		struct vs_check check = vs_check_of(graph, *each);
		bool is_paired = check.there && check.there->peer == check.here;

		if (!examine_sends(&check, false) &&
		    !examine_receives(graph, is_paired ? check.there : check.here) &&
		    check.transfer->symptom != VS_SILENT &&
		    check.transfer->symptom <= VS_REMOTE_ERROR)
			examine_sends(&check, true);
	}
}

const struct vs_analyzer vs_access_analyzer = { .conclude = conclude };
