/* buffer-reused: a receive, read or atomic into memory that a pending request uses. */
#include "analyzers/verbs/transfers.h"

#include <inttypes.h>
#include <sys/param.h>

static bool is_on_purpose(const struct vs_clash *clash)
{
	const char *line;

	if (clash->earlier.queue->habits.discards || clash->later.queue->habits.discards)
		return true;
	if (clash->kind == VS_SHIFTED || clash->kind == VS_SAME_SLOT)
		return false;
	if (vs_verbs(clash->later.posted.process)->buffers.has_discarding_queue)
		return true;
	line = vs_site_of(&clash->later.posted).line;
	return clash->kind == VS_SAME_BUFFER && line &&
	       vs_same_text(line, vs_site_of(&clash->earlier.posted).line);
}

/* A QP carries out its requests in order, and a peer can tell that a write has arrived. */
static bool may_be_harmless(const struct vs_clash *clash)
{
	if (clash->kind != VS_READ_INTO_SEND)
		return clash->kind == VS_SAME_BUFFER;
	return clash->earlier.qp == clash->later.qp || clash->earlier.opcode == IBV_WR_RDMA_WRITE;
}

static const char *noun_of(const struct vs_use *use)
{
	if (use->is_receive)
		return "a receive";
	switch (use->opcode) {
	case IBV_WR_RDMA_READ:
		return "an RDMA read";
	case IBV_WR_RDMA_WRITE:
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		return "an RDMA write";
	case IBV_WR_ATOMIC_CMP_AND_SWP:
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		return "an atomic";
	default:
		return "a send";
	}
}

static void cite(struct vs_node *finding, const struct vs_use *use, const char *remark)
{
	VS_CITE(finding, &use->posted, use->is_receive ? VS_POST_RECV_OF(use->qp) : "ibv_post_send",
		"wr_id %" PRIu64 ", %s at 0x%" PRIx64 "%s", use->wr_id,
		VS_COUNTED(finding, use->to - use->from, "byte"), use->from, remark);
}

static void report(struct vs_graph *graph, const struct vs_clash *clash)
{
	static const char *const advice[] = {
		[VS_SHIFTED] = "place the buffers at least as far apart as each is long",
		[VS_SAME_SLOT] = "keep no more requests posted than the ring has slots, and post a "
				 "slot again only after its own completion",
		[VS_SAME_BUFFER] = "give each pending request a buffer of its own",
		[VS_READ_INTO_SEND] = "poll the completion of the send before its buffer is reused",
	};
	const struct vs_use *earlier = &clash->earlier, *later = &clash->later;
	const struct vs_process *process = later->posted.process;
	struct vs_node *finding = vs_add_fault(graph, VS_BUFFER_REUSED, later->posted.time);

	vs_blame_qp(finding, later->qp);
	cite(finding, later, "");
	cite(finding, earlier, "; still pending at the next post");
	VS_SAY(finding, "%s posted %s into memory that %s was still using: they share %s",
	       process->name, noun_of(later), noun_of(earlier),
	       VS_COUNTED(finding, MIN(earlier->to, later->to) - MAX(earlier->from, later->from),
			  "byte"));
	if (clash->count > 1)
		VS_SAY_MORE(finding, " (%s in all)", VS_COUNTED(finding, clash->count, "time"));
	finding->advice = advice[clash->kind];
	/* Addresses cannot show that the program wanted the data. */
	finding->confidence = VS_LIKELY;
	finding->is_warning = may_be_harmless(clash);
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	bool is_reported[VS_READ_INTO_SEND + 1] = { false };

	VS_EACH_VALUE(struct vs_clash, clash, vs_verbs(rank->process)->buffers.clashes) {
		if (is_reported[clash->kind] || is_on_purpose(clash))
			continue;
		is_reported[clash->kind] = true;
		report(graph, clash);
	}
}

const struct vs_analyzer vs_verbs_reuse_analyzer = { .each_rank = each_rank };
