/* Adds to a finding what the bundled MPI had left undone between the ranks that it is about. */
#include "replay/layers/mpi/protocol.h"

#include "analyzers/core/analyzer.h"

#define MAX_RANKS 3

static void add(struct vs_node *finding, const struct vs_mark *at, struct vs_description what,
		const char *remark)
{
	VS_PUSH(finding->evidence,
		(struct vs_evidence){ *at, what.call,
				      .text = vs_join(finding->pool, what.text, "; ", remark) });
}

static void add_step(struct vs_node *finding, const struct vs_step_seen *step, const char *remark)
{
	if (step && step->at.process)
		add(finding, &step->at, vs_describe_step(finding->pool, &step->event), remark);
}

static void add_rma(struct vs_node *finding, const struct vs_rma_seen *seen, const char *remark)
{
	if (seen && seen->at.process)
		add(finding, &seen->at, vs_describe_rma(finding->pool, &seen->event), remark);
}

static void add_link(struct vs_node *finding, const struct vs_peer_link *link)
{
	if (link->latest.state != VS_LINK_CONNECTED && link->latest.queued && link->changed.process)
		add(finding, &link->changed, vs_describe_link(finding->pool, &link->latest),
		    "never sent");
	add_rma(finding, vs_map_first(&link->accesses), "never completed");
	add_rma(finding, &link->lock_wait, "never granted");
	add_step(finding, &link->stalled, "none came back");
	add_step(finding, &link->granted, "never finished");
	add_step(finding, vs_map_first(&link->unanswered), "never answered");
	add_step(finding, vs_map_first(&link->unexpected), "no receive matched it");
}

/* What settled a step may be among the lost events. */
static void annotate(struct vs_node *finding)
{
	VS_LOCAL_SET(ranks);

	VS_EACH(item, finding->evidence) {
		if (ranks.all.len < MAX_RANKS)
			vs_processes_add(&ranks, item->at.process);
		vs_processes_settle(&ranks);
	}
	VS_EACH(one, ranks.all) {
		VS_EACH(other, ranks.all) {
			const struct vs_peer_link *link = vs_map_get(
				&vs_mpi(*one)->links, VS_KEY((unsigned)vs_mpi(*other)->rank));

			if (link && vs_mpi(*one)->world == vs_mpi(*other)->world &&
			    !vs_has_gaps(*one))
				add_link(finding, link);
		}
	}
}

const struct vs_analyzer vs_protocol_analyzer = { .annotate = annotate };
