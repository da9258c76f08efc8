/* Adds to a finding about a QP the operation of NCCL that was on its way over it. */
#include "analyzers/nccl/cite.h"
#include "replay/layers/verbs/verbs.h"

static void cite_step(struct vs_node *finding, const struct vs_nccl_member *member,
		      const struct vs_qp *qp)
{
	const struct vs_process *far_end = vs_last_connection(qp)->peer->rtr.process;

	VS_EACH_VALUE(struct vs_nccl_step, step, member->steps) {
		const struct vs_nccl_member *peer = vs_nccl_peer(member, step->peer);

		if (peer && peer->made.process == far_end && step->op.at.process) {
			vs_cite_nccl_op(finding, &step->op,
					vs_text(finding->pool, "it uses QP 0x%x", qp->qpn));
			return;
		}
	}
}

static void annotate(struct vs_node *finding)
{
	VS_EACH(place, finding->places) {
		VS_EACH_QP(qp, place->process) {
			if (qp != place->object)
				continue;
			VS_EACH_MEMBER(member, vs_nccl(place->process))
				if (vs_nccl_uses_qp(member, qp))
					cite_step(finding, member, qp);
		}
	}
}

const struct vs_analyzer vs_nccl_traffic_analyzer = { .annotate = annotate };
