/* remote-access and local-access: a key, looked up on its owner as of the request that used it. */
#include "analyzers/analyzer.h"
#include "analyzers/landings.h"
#include "replay/describe.h"
#include "replay/processes.h"

#include <inttypes.h>

/* A deregistration is recorded on its return, and the device may have acted before that. */
#define RECORDED_LATE (50 * (int64_t)VS_MS)
#define ATOMIC_ALIGNMENT 8

struct use {
	const struct vs_inquiry *inquiry;
	struct vs_access access;
	const struct vs_wqe *request;
	const char *call, *deed;	/* "ibv_post_send"; "wrote" */
	const struct vs_qp *qp;		/* of the key's owner */
	const struct vs_region *region; /* or NULL */
};

static const char *key_name(const struct use *use)
{
	return vs_text(use->inquiry->pool, "%s 0x%x",
		       use->access.side == VS_REMOTE ? "rkey" : "lkey", use->access.span.key);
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

static void cite_region(struct vs_finding *finding, const struct vs_region *region,
			enum vs_side side)
{
	struct vs_pool *pool = &finding->verdict->pool;

	if (region)
		vs_cite(finding, &region->made, region->made_by,
			vs_text(pool, "%s, %s 0x%x, access 0x%x",
				range_text(pool, region->iova, region->length),
				side == VS_REMOTE ? "rkey" : "lkey", region->keys[side],
				region->access));
}

static void cite_request(struct vs_finding *finding, const struct use *use)
{
	struct vs_pool *pool = use->inquiry->pool;

	vs_cite(finding, &use->request->at, use->call,
		vs_text(pool, "%s, %s",
			range_text(pool, use->access.span.addr, use->access.span.length),
			key_name(use)));
}

static struct vs_finding *begin(const struct use *use, const char *reason, bool blames_owner)
{
	struct vs_finding *finding =
		vs_find(use->inquiry->verdict,
			use->access.side == VS_REMOTE ? "remote-access" : "local-access", reason,
			VS_MISTAKE, use->access.time);

	vs_blame_qp(finding, blames_owner || use->access.side == VS_LOCAL
				     ? use->qp
				     : use->inquiry->harm->connection->qp);
	return finding;
}

/* `why` goes on from "rank 1 wrote 8 bytes at 0x10 of rank 0 with rkey 0x5, but". */
static void end(struct vs_finding *finding, const struct use *use, const char *why)
{
	struct vs_pool *pool = use->inquiry->pool;
	const char *owner = vs_process_name(pool, use->access.owner);

	cite_request(finding, use);
	cite_region(finding, use->region, use->access.side);
	vs_explain(finding, use->inquiry);
	finding->summary = vs_text(
		pool, "%s %s %s%s with %s, but %s", vs_process_name(pool, use->request->at.process),
		use->deed, range_text(pool, use->access.span.addr, use->access.span.length),
		use->access.side == VS_REMOTE ? vs_text(pool, " of %s", owner) : "", key_name(use),
		why);
}

static void report_gone(const struct use *use, bool in_flight)
{
	const struct vs_region *region = use->region;
	struct vs_pool *pool = use->inquiry->pool;
	struct vs_finding *finding = begin(use, "deregistered", true);

	vs_cite(finding, &region->gone, region->gone_by, key_name(use));
	end(finding, use,
	    in_flight ? vs_text(pool, "%s gave that key up before the request had completed",
				vs_process_name(pool, region->gone.process))
		      : vs_text(pool, "%s had given that key up %s earlier",
				vs_process_name(pool, region->gone.process),
				vs_duration(pool, use->access.time - region->gone.time)));
	finding->ruled_out = "a wrong key or range";
	finding->advice = "keep a region registered until every request that names it has "
			  "completed; a registration cache must count its users";
	vs_doubt(finding, in_flight && (region->gone.time > use->inquiry->harm->time ||
					use->inquiry->harm->symptom == VS_BROKEN));
}

static void report_range(const struct use *use)
{
	const struct vs_region *region = use->region;
	const struct vs_span *span = &use->access.span;
	struct vs_pool *pool = use->inquiry->pool;
	struct vs_finding *finding = begin(use, "out-of-range", false);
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
	struct vs_finding *finding = begin(use, "wrong-pd", true);
	struct vs_pool *pool = use->inquiry->pool;

	cite_region(finding, use->region, use->access.side);
	vs_cite(finding, &use->region->pd->made, "ibv_alloc_pd", "the region's PD");
	vs_cite(finding, &use->access.pd->made, "ibv_alloc_pd", "the queue's PD");
	end(finding, use,
	    vs_text(pool, "the region is in another protection domain than %s",
		    vs_qp_name(pool, use->qp)));
	finding->ruled_out = "an unknown or deregistered key; a wrong range";
	finding->advice = "register the buffer in the PD of the QP, or of its SRQ for receives";
}

static void report_rights(const struct use *use, bool of_qp)
{
	const char *right = right_name(use->access.rights);
	struct vs_finding *finding = begin(use, "rights", true);
	struct vs_pool *pool = use->inquiry->pool;

	if (of_qp)
		vs_cite(finding, &use->qp->access_set, "ibv_modify_qp",
			vs_text(pool, "QP 0x%x, qp_access_flags 0x%x", use->qp->qpn,
				use->qp->access));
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
	struct vs_pool *pool = use->inquiry->pool;
	uint32_t key = access->span.key;

	VS_EACH_VALUE(struct vs_region, region, access->owner->verbs->memory.live)
		if (!region->is_opaque && vs_covers(region, &access->span))
			*meant = region;
	if (*meant && (*meant)->keys[access->side] == __builtin_bswap32(key))
		return "it is the right key with its bytes swapped";
	if (*meant && (*meant)->keys[!access->side] == key)
		return access->side == VS_REMOTE ? "it is the region's lkey"
						 : "it is the region's rkey";
	VS_EACH_RANK(other, access->owner->job)
		if (other != access->owner && vs_region_keyed(other, access->side, key))
			return vs_text(pool, "%s has a key of that value",
				       vs_process_name(pool, other));
	return *meant ? vs_text(pool, "the key of those bytes is 0x%x",
				(*meant)->keys[access->side])
		      : "nor does any region hold those bytes";
}

static void report_unknown(struct use *use)
{
	const struct vs_memory *memory = &use->access.owner->verbs->memory;
	struct vs_finding *finding = begin(use, "unknown-key", false);
	const char *slip = guess_slip(use, &use->region);
	struct vs_pool *pool = use->inquiry->pool;

	end(finding, use,
	    vs_text(pool, "%s has no region with that key; %s",
		    vs_process_name(pool, use->access.owner), slip));
	finding->advice = use->access.side == VS_REMOTE
				  ? "check how the rkey travels: its width, its byte order, and "
				    "whose it is"
				  : "register the buffer, and put that region's lkey in the SGE";
	/* Vendors' own calls make keys that no hook sees. */
	vs_doubt(finding, memory->forgot || use->inquiry->harm->symptom <= VS_BROKEN);
}

/* An owner that left because the access broke its QP had not been on its way out before. */
static bool went_in_clean_up(const struct use *use)
{
	int64_t shown = use->inquiry->harm->time;

	VS_EACH(own, use->qp->connections)
		if ((*own)->broke.process && (*own)->broke.time > use->access.time &&
		    (*own)->broke.time < shown)
			shown = (*own)->broke.time;
	return vs_was_clean_up(use->inquiry->scene, &use->region->gone, shown);
}

static bool went_in_flight(const struct use *use)
{
	const struct vs_harm *harm = use->inquiry->harm;
	const struct vs_mark *gone = &use->region->gone;

	return harm->symptom != VS_SILENT && gone->time < harm->time + RECORDED_LATE &&
	       !went_in_clean_up(use);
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
	const struct vs_harm *harm = use->inquiry->harm;
	const struct vs_process *owner = use->access.owner;
	struct vs_region *region;
	enum vs_breach breach = vs_check_access(&use->access, &region);
	bool is_told = harm->symptom != VS_SILENT || use->qp->state == IBV_QPS_ERR;

	use->region = region;
	if (breach == VS_UNKNOWN_KEY && !owner->forked &&
	    (is_told || (harm->felt && !owner->mpi->init.process)))
		report_unknown(use);
	else if (breach == VS_OUT_OF_RANGE)
		report_range(use);
	else if (breach == VS_GONE && !went_in_clean_up(use))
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

static bool examine_local(const struct vs_inquiry *inquiry, bool last_resort)
{
	const struct vs_qp *qp = inquiry->harm->connection->qp;
	const struct vs_wqe *send = inquiry->send;
	struct use use = { inquiry,
			   { qp->created.process, qp->pd, VS_LOCAL, send->local,
			     vs_rights_for(send, VS_LOCAL), send->at.time },
			   send,
			   "ibv_post_send",
			   vs_fetches(send) ? "fetched into" : "sent",
			   qp,
			   NULL };

	return inquiry->harm->symptom <= VS_LOCAL_ERROR && !(send->flags & IBV_SEND_INLINE) &&
	       examine(&use, last_resort);
}

static void report_alignment(const struct use *use)
{
	struct vs_finding *finding = begin(use, "out-of-range", false);

	end(finding, use, "an atomic's address must be a multiple of 8");
	finding->advice = "align the counter to 8 bytes";
}

static bool examine_remote(const struct vs_inquiry *inquiry, bool last_resort)
{
	const struct vs_connection *there = inquiry->harm->connection->peer;
	enum vs_symptom symptom = inquiry->harm->symptom;
	const struct vs_wqe *send = inquiry->send;
	uint32_t rights = vs_rights_for(send, VS_REMOTE);
	struct use use = { inquiry, .request = send, .call = "ibv_post_send" };

	if (!there || !rights || symptom == VS_LOCAL_ERROR || symptom == VS_NOT_READY ||
	    (symptom == VS_TIMED_OUT && !there->broke.process) ||
	    (symptom != VS_REMOTE_ERROR && !vs_was_open(inquiry->scene, there, send->at.time)))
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

static void examine_sends(struct vs_inquiry *inquiry, bool last_resort)
{
	const struct vs_wqe *dropped = &inquiry->harm->connection->dropped;

	inquiry->send = dropped;
	if (dropped->at.process && examine_remote(inquiry, false))
		return;
	VS_EACH_SUSPECT(inquiry)
		if (inquiry->send->at.process &&
		    (examine_local(inquiry, last_resort) || examine_remote(inquiry, last_resort)))
			return;
}

/* A receive's key is checked only when a message comes for it. */
static void examine_receives(const struct vs_scene *scene, struct vs_verdict *verdict,
			     const struct vs_connection *to)
{
	struct vs_inquiry inquiry = { scene, verdict, &verdict->pool, vs_inbound_harm(scene, to),
				      NULL };
	const struct vs_qp *qp = to->qp;
	struct vs_landing landing = { 0 };

	if (inquiry.harm->explained || !inquiry.harm->felt ||
	    (!to->broke.process && inquiry.harm->symptom != VS_REMOTE_ERROR &&
	     inquiry.harm->symptom != VS_BROKEN))
		return;
	while (vs_next_landing(to, &landing) && landing.receive) {
		const struct vs_wqe *receive = landing.receive, *message = landing.message;
		struct use use = { &inquiry,
				   { to->rtr.process, qp->srq ? qp->srq->pd : qp->pd, VS_LOCAL,
				     receive->local, IBV_ACCESS_LOCAL_WRITE,
				     message->at.time > receive->at.time ? message->at.time
									 : receive->at.time },
				   receive,
				   qp->srq ? "ibv_post_srq_recv" : "ibv_post_recv",
				   "was to receive into",
				   qp,
				   NULL };

		inquiry.send = to->peer ? message : NULL;
		if (message->bytes && message->opcode != IBV_WR_RDMA_WRITE_WITH_IMM &&
		    examine(&use, true)) {
			vs_doubt(verdict->findings.at[verdict->findings.len - 1], landing.is_guess);
			return;
		}
	}
}

static void conclude(void *state, const struct vs_scene *scene, struct vs_verdict *verdict)
{
	VS_EACH_INQUIRY(inquiry, scene, verdict)
		examine_sends(&inquiry, false);
	VS_EACH(connection, scene->job->verbs->connections)
		examine_receives(scene, verdict, *connection);
	VS_EACH_INQUIRY(inquiry, scene, verdict)
		if (inquiry.harm->symptom != VS_SILENT && inquiry.harm->symptom <= VS_REMOTE_ERROR)
			examine_sends(&inquiry, true);
}

const struct vs_analyzer vs_access_analyzer = { .conclude = conclude };
