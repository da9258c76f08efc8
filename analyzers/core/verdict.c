#include "analyzers/core/verdict.h"

#include "replay/symbols/sites.h"

#define MAX_EVIDENCE 16

void vs_finding_free(struct vs_finding *finding)
{
	VS_EACH(consequence, finding->consequences)
		vs_processes_clear(&consequence->ranks);
	vs_processes_clear(&finding->ranks);
	vs_processes_clear(&finding->involved);
	free(finding->consequences.at);
	free(finding->evidence.at);
	free(finding->qps.at);
	free(finding);
}

void vs_verdict_free(struct vs_verdict *verdict)
{
	VS_EACH(finding, verdict->findings)
		vs_finding_free(*finding);
	free(verdict->findings.at);
	free(verdict->notes.at);
	free(verdict->hosts.at);
	free(verdict->blind_spots.at);
	vs_pool_clear(&verdict->pool);
	free(verdict);
}

struct vs_finding *vs_find(struct vs_verdict *verdict, const char *kind, const char *reason,
			   enum vs_standing standing, int64_t time)
{
	struct vs_finding *finding = VS_NEW(struct vs_finding);

	*finding = (struct vs_finding){ .verdict = verdict,
					.kind = kind,
					.reason = reason,
					.standing = standing,
					.time = time };
	VS_PUSH(verdict->findings, finding);
	return finding;
}

void vs_blame(struct vs_finding *finding, const struct vs_process *process)
{
	vs_processes_add(&finding->ranks, process);
	vs_processes_add(&finding->involved, process);
}

void vs_blame_qp(struct vs_finding *finding, const struct vs_qp *qp)
{
	vs_blame(finding, qp->created.process);
	VS_PUSH(finding->qps, qp);
}

void vs_doubt(struct vs_finding *finding, bool reason)
{
	if (reason && finding->confidence == VS_PROVEN)
		finding->confidence = VS_LIKELY;
}

bool vs_cites(const struct vs_finding *finding, const struct vs_mark *at)
{
	VS_EACH(item, finding->evidence)
		if (item->at.process == at->process && item->at.seq == at->seq &&
		    item->at.time == at->time)
			return true;
	return false;
}

void vs_cite(struct vs_finding *finding, const struct vs_mark *at, const char *event,
	     const char *text)
{
	if (!at->process || vs_cites(finding, at))
		return;
	vs_processes_add(&finding->involved, at->process);
	if (finding->evidence.len < MAX_EVIDENCE)
		VS_PUSH(finding->evidence, (struct vs_evidence){ *at, event, text });
	else
		finding->evidence_omitted++;
}

void vs_cite_call(struct vs_finding *finding, const struct vs_mark *call, const char *text)
{
	struct vs_mark at = *call;

	if (!at.process)
		return;
	/* For a call that never returned, a capture has the callers too. */
	VS_EACH_VALUE(struct vs_thread, thread, at.process->threads)
		if (thread->call.at.process && thread->call.at.seq == at.seq)
			at = vs_wait_mark(&(struct vs_wait){ .at = at, .thread = thread });
	vs_cite(finding, &at, vs_mpi_info(at.function)->name, text);
}

void vs_cite_op(struct vs_finding *finding, const struct vs_op *op, const char *remark)
{
	struct vs_pool *pool = &finding->verdict->pool;

	vs_cite_call(finding, &op->at, vs_join(pool, vs_op_details(pool, op), "; ", remark));
}

void vs_cite_wait(struct vs_finding *finding, const struct vs_wait *wait, int64_t until)
{
	struct vs_pool *pool = &finding->verdict->pool;
	struct vs_mark at = vs_wait_mark(wait);

	vs_cite(finding, &at, wait->name,
		vs_text(pool, "%s %s", vs_duration(pool, until > at.time ? until - at.time : 0),
			vs_wait_text(pool, wait)));
}

void vs_follows(struct vs_finding *finding, const char *kind, struct vs_processes *ranks,
		const char *text)
{
	vs_processes_settle(ranks);
	VS_PUSH(finding->consequences, (struct vs_consequence){ kind, text, *ranks, NULL });
	*ranks = (struct vs_processes){ 0 };
}

const char *vs_agree(struct vs_processes *ranks, const char *one, const char *many)
{
	vs_processes_settle(ranks);
	return ranks->all.len == 1 ? one : many;
}

const char *vs_placed(struct vs_pool *pool, const char *text, const struct vs_mark *at)
{
	const char *line = vs_site_of(at).line;

	return line ? vs_text(pool, "%s (%s)", text, line) : text;
}
