/* remote-access and local-access: a key, looked up on its owner as of the request that used it. */
#include "analyzers/verbs/deliveries.h"
#include "replay/model/processes.h"

#include <inttypes.h>

#define ATOMIC_ALIGNMENT 8

struct use {
	const struct vs_check *check;
	struct vs_access access;
	const struct vs_wqe *request;
	const char *call, *deed;	/* "ibv_post_send"; "wrote" */
	const struct vs_qp *qp;		/* of the key's owner */
	const struct vs_region *region; /* or NULL */
	bool is_guess;			/* that this request met that message */
};

static const char *key_name(const struct use *use)
{
	return vs_text(use->check->pool, "%s 0x%x", use->access.side == VS_REMOTE ? "rkey" : "lkey",
		       use->access.span.key);
}

static const char *range_text(struct vs_pool *pool, uint64_t addr, uint64_t length)
{
	return vs_text(pool, "%s at 0x%" PRIx64, vs_counted(pool, (int64_t)length, "byte"), addr);
}

static const char *right_name(uint32_t rights)
{
	return rights & IBV_ACCESS_REMOTE_WRITE	   ? "IBV_ACCESS_REMOTE_WRITE"
	       : rights & IBV_ACCESS_REMOTE_READ   ? "IBV_ACCESS_REMOTE_READ"
	       : rights & IBV_ACCESS_REMOTE_ATOMIC ? "IBV_ACCESS_REMOTE_ATOMIC"
						   : "IBV_ACCESS_LOCAL_WRITE";
}

static void cite_region(struct vs_node *finding, const struct vs_region *region, enum vs_side side)
{
	if (region)
		VS_CITE(finding, &region->made, region->made_by, "%s, %s 0x%x, access 0x%x",
			range_text(finding->pool, region->iova, region->length),
			side == VS_REMOTE ? "rkey" : "lkey", region->keys[side], region->access);
}

static void cite_request(struct vs_node *finding, const struct use *use)
{
	VS_CITE(finding, &use->request->at, use->call, "%s, %s",
		range_text(use->check->pool, use->access.span.addr, use->access.span.length),
		key_name(use));
}

/* `local` is the kind for an lkey. */
static struct vs_node *begin(const struct use *use, enum vs_kind local, bool blames_owner)
{
	struct vs_node *finding = vs_add_fault(
		use->check->graph,
		local + (use->access.side == VS_REMOTE ? VS_REMOTE_RIGHTS - VS_LOCAL_RIGHTS : 0),
		use->access.time);

	vs_doubt(finding, use->is_guess);
	vs_blame_qp(finding,
		    blames_owner || use->access.side == VS_LOCAL ? use->qp : use->check->here->qp);
	return finding;
}

/* `why` goes on from "rank 1 wrote 8 bytes at 0x10 of rank 0 with rkey 0x5, but". */
static void end(struct vs_node *finding, const struct use *use, const char *why)
{
	const char *owner = use->access.owner->name;

	cite_request(finding, use);
	cite_region(finding, use->region, use->access.side);
	vs_explain(finding, use->check);
	VS_SAY(finding, "%s %s %s%s with %s, but %s", use->request->at.process->name, use->deed,
	       range_text(use->check->pool, use->access.span.addr, use->access.span.length),
	       use->access.side == VS_REMOTE ? vs_text(use->check->pool, " of %s", owner) : "",
	       key_name(use), why);
}

/* An owner that left because the access broke its QP had not been on its way out before. */
static int64_t first_sign(const struct use *use)
{
	int64_t shown = use->check->transfer->time;

	VS_EACH(own, use->qp->connections)
		if ((*own)->broke.process && (*own)->broke.time > use->access.time &&
		    (*own)->broke.time < shown)
			shown = (*own)->broke.time;
	return shown;
}

static void report_gone(const struct use *use, bool in_flight)
{
	const struct vs_region *region = use->region;
	struct vs_pool *pool = use->check->pool;
	struct vs_node *finding = begin(use, VS_LOCAL_DEREGISTERED, true);

	vs_cite(finding, &region->gone, region->gone_by, key_name(use));
	end(finding, use,
	    in_flight ? vs_text(pool, "%s gave that key up before the request had completed",
				region->gone.process->name)
		      : vs_text(pool, "%s had given that key up %s earlier",
				region->gone.process->name,
				vs_duration(pool, use->access.time - region->gone.time)));
	vs_may_be_clean_up(finding, &region->gone, first_sign(use));
	finding->ruled_out = "a wrong key or range";
	finding->advice = "keep a region registered until every request that names it has "
			  "completed; a registration cache must count its users";
	vs_doubt(finding, in_flight && (region->gone.time > use->check->transfer->time ||
					use->check->transfer->symptom == VS_BROKEN));
}

static void report_range(const struct use *use)
{
	const struct vs_region *region = use->region;
	const struct vs_span *span = &use->access.span;
	struct vs_pool *pool = use->check->pool;
	struct vs_node *finding = begin(use, VS_LOCAL_OUT_OF_RANGE, false);
	bool is_before = span->addr < region->iova;
	uint64_t beyond = is_before ? region->iova - span->addr
				    : span->addr + span->length - region->iova - region->length;

	end(finding, use,
	    vs_text(pool, "that key covers %s: the access %s %s %s it",
		    range_text(pool, region->iova, region->length), is_before ? "starts" : "ends",
		    vs_counted(pool, (int64_t)beyond, "byte"), is_before ? "before" : "after"));
	finding->ruled_out = "an unknown or deregistered key";
	finding->advice =
		use->access.side == VS_REMOTE
			? "check the offset and length, and that the key is this buffer's; "
			  "the owner may also have advertised more than it registered"
			: "check the SGE's address and length, and that the lkey is this "
			  "buffer's";
}

static void report_pd(const struct use *use)
{
	struct vs_node *finding = begin(use, VS_LOCAL_WRONG_PD, true);

	cite_region(finding, use->region, use->access.side);
	vs_cite(finding, &use->region->pd->made, "ibv_alloc_pd", "the region's PD");
	vs_cite(finding, &use->access.pd->made, "ibv_alloc_pd", "the queue's PD");
	end(finding, use,
	    vs_text(use->check->pool, "the region is in another protection domain than %s",
		    vs_qp_name(use->check->pool, use->qp)));
	finding->ruled_out = "an unknown or deregistered key; a wrong range";
	finding->advice = "register the buffer in the PD of the QP, or of its SRQ for receives";
}

static void report_rights(const struct use *use, bool of_qp)
{
	const char *right = right_name(use->access.rights);
	struct vs_node *finding = begin(use, VS_LOCAL_RIGHTS, true);
	struct vs_pool *pool = use->check->pool;

	if (of_qp)
		VS_CITE(finding, &use->qp->access_set, "ibv_modify_qp",
			"QP 0x%x, qp_access_flags 0x%x", use->qp->qpn, use->qp->access);
	cite_region(finding, use->region, use->access.side);
	end(finding, use,
	    vs_text(pool, "%s lacks %s", of_qp ? vs_qp_name(pool, use->qp) : "the region", right));
	finding->ruled_out = "an unknown or deregistered key; a wrong range or PD";
	finding->advice = vs_text(pool, "add %s to %s", right,
				  of_qp ? "the QP's qp_access_flags" : "the registration");
}

/* What the key was probably meant to be, or NULL. `*meant` is the region that holds the bytes. */
static const char *guess_slip(const struct use *use, const struct vs_region **meant)
{
	const struct vs_access *access = &use->access;
	uint32_t key = access->span.key;

	VS_EACH_VALUE(struct vs_region, region, vs_verbs(access->owner)->memory.live)
		if (!region->is_opaque && vs_covers(region, &access->span))
			*meant = region;
	if (*meant && (*meant)->keys[access->side] == __builtin_bswap32(key))
		return "it is the right key with its bytes swapped";
	if (*meant && (*meant)->keys[!access->side] == key)
		return access->side == VS_REMOTE ? "it is the region's lkey"
						 : "it is the region's rkey";
	VS_EACH_RANK(other, access->owner->job)
		if (other != access->owner && vs_region_keyed(other, access->side, key))
			return vs_text(use->check->pool, "%s has a key of that value", other->name);
	return *meant ? vs_text(use->check->pool, "the key of those bytes is 0x%x",
				(*meant)->keys[access->side])
		      : "nor does any region hold those bytes";
}

static void report_unknown(struct use *use)
{
	const struct vs_memory *memory = &vs_verbs(use->access.owner)->memory;
	struct vs_node *finding = begin(use, VS_LOCAL_UNKNOWN_KEY, false);
	const char *slip = guess_slip(use, &use->region);

	end(finding, use,
	    vs_text(use->check->pool, "%s has no region with that key; %s", use->access.owner->name,
		    slip));
	finding->advice = use->access.side == VS_REMOTE
				  ? "check how the rkey travels: its width, its byte order, and "
				    "whose it is"
				  : "register the buffer, and put that region's lkey in the SGE";
	/* Newer verbs and vendors' own calls make regions that no hook sees. */
	vs_doubt(finding,
		 !use->region || memory->forgot || use->check->transfer->symptom <= VS_BROKEN);
}

/* A deregistration is recorded on its return, and the device may have acted before that. */
static bool went_in_flight(const struct use *use)
{
	const struct vs_transfer *transfer = use->check->transfer;

	return transfer->symptom != VS_SILENT &&
	       use->region->gone.time < transfer->time + VS_JITTER;
}

static bool lacks_qp_right(const struct use *use)
{
	return use->access.side == VS_REMOTE && use->qp->access_set.process &&
	       !vs_is_iwarp(use->qp->device) && use->access.rights & ~use->qp->access &&
	       use->access.span.length;
}

/* `last_resort`: nothing was wrong with any request at the time of its post. */
static bool examine(struct use *use, bool last_resort)
{
	const struct vs_transfer *transfer = use->check->transfer;
	const struct vs_process *owner = use->access.owner;
	struct vs_region *region;
	enum vs_breach breach = vs_check_access(&use->access, &region);
	bool is_told = transfer->symptom != VS_SILENT || use->qp->state == IBV_QPS_ERR;

	use->region = region;
	if (breach == VS_UNKNOWN_KEY && !owner->forked &&
	    (is_told || (transfer->felt && !vs_is_library_qp(use->qp))))
		report_unknown(use);
	else if (breach == VS_OUT_OF_RANGE)
		report_range(use);
	else if (breach == VS_GONE)
		report_gone(use, false);
	else if (breach == VS_OTHER_PD)
		report_pd(use);
	else if (breach == VS_NO_RIGHT || (breach <= VS_GONE_SINCE && lacks_qp_right(use)))
		report_rights(use, breach != VS_NO_RIGHT);
	else if (breach == VS_GONE_SINCE && last_resort && went_in_flight(use))
		report_gone(use, true);
	else
		return false;
	return true;
}

static bool examine_local(const struct vs_check *check, bool last_resort)
{
	const struct vs_qp *qp = check->here->qp;
	const struct vs_wqe *send = check->send;
	struct use use = { check,
			   { qp->created.process, qp->pd, VS_LOCAL, send->local,
			     vs_rights_for(send, VS_LOCAL), send->at.time },
			   send,
			   "ibv_post_send",
			   vs_fetches(send) ? "fetched into" : "sent",
			   qp,
			   NULL,
			   false };

	return check->transfer->symptom <= VS_LOCAL_ERROR && !(send->flags & IBV_SEND_INLINE) &&
	       examine(&use, last_resort);
}

static void report_alignment(const struct use *use)
{
	struct vs_node *finding = begin(use, VS_LOCAL_OUT_OF_RANGE, false);

	end(finding, use, "an atomic's address must be a multiple of 8");
	finding->advice = "align the counter to 8 bytes";
}

static bool examine_remote(const struct vs_check *check, bool last_resort)
{
	const struct vs_connection *there = check->there;
	enum vs_symptom symptom = check->transfer->symptom;
	const struct vs_wqe *send = check->send;
	uint32_t rights = vs_rights_for(send, VS_REMOTE);
	struct use use = { check, .request = send, .call = "ibv_post_send" };

	if (!there || !rights || symptom == VS_LOCAL_ERROR || symptom == VS_NOT_READY ||
	    (symptom == VS_TIMED_OUT && !there->broke.process) ||
	    (symptom != VS_REMOTE_ERROR && !vs_was_open(there, send->at.time)))
		return false;
	use.qp = there->qp;
	use.access = (struct vs_access){ there->rtr.process, there->qp->pd, VS_REMOTE,
					 send->remote,	     rights,	    send->at.time };
	use.deed = rights == IBV_ACCESS_REMOTE_WRITE  ? "wrote"
		   : rights == IBV_ACCESS_REMOTE_READ ? "read"
						      : "made an atomic on";
	if (examine(&use, last_resort))
		return true;
	if (rights != IBV_ACCESS_REMOTE_ATOMIC || !(send->remote.addr % ATOMIC_ALIGNMENT))
		return false;
	report_alignment(&use);
	return true;
}

static bool examine_sends(struct vs_check *check, bool last_resort)
{
	const struct vs_wqe *dropped = &check->here->dropped;

	check->send = dropped;
	if (dropped->at.process && examine_remote(check, false))
		return true;
	VS_EACH_SUSPECT(check)
		if (check->send->at.process &&
		    (examine_local(check, last_resort) || examine_remote(check, last_resort)))
			return true;
	return false;
}

/* A receive's key is checked only when a message comes for it. */
static bool examine_receives(struct vs_graph *graph, const struct vs_connection *to)
{
	struct vs_check check = vs_check_of(graph, to->peer ?: to);
	const struct vs_qp *qp = to->qp;
	struct vs_delivery delivery = { 0 };

	if (!check.transfer->felt ||
	    (!to->broke.process && check.transfer->symptom != VS_REMOTE_ERROR &&
	     check.transfer->symptom != VS_BROKEN))
		return false;
	while (vs_next_delivery(to, &delivery) && delivery.receive) {
		const struct vs_wqe *receive = delivery.receive, *message = delivery.message;
		struct use use = { &check,
				   { to->rtr.process, qp->srq ? qp->srq->pd : qp->pd, VS_LOCAL,
				     receive->local, IBV_ACCESS_LOCAL_WRITE,
				     message->at.time > receive->at.time ? message->at.time
									 : receive->at.time },
				   receive,
				   qp->srq ? "ibv_post_srq_recv" : "ibv_post_recv",
				   "was to receive into",
				   qp,
				   NULL,
				   delivery.is_guess };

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
		const struct vs_connection *here = *each;
		struct vs_check check = vs_check_of(graph, here);
		enum vs_symptom symptom = check.transfer->symptom;

		if (!examine_sends(&check, false) &&
		    !examine_receives(graph,
				      here->peer && here->peer->peer == here ? here->peer : here) &&
		    symptom != VS_SILENT && symptom <= VS_REMOTE_ERROR)
			examine_sends(&check, true);
	}
}

const struct vs_analyzer vs_access_analyzer = { .conclude = conclude };
