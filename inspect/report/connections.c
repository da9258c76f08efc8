/* Finds the connection behind each finding, and sets its ends side by side. */
#include "analyzers/cm/attempts.h"
#include "analyzers/verbs/counterpart.h"
#include "inspect/output.h"
#include "inspect/report/ends.h"
#include "inspect/report/report.h"

#define MAX_CONNECTIONS 3

struct end {
	const struct vs_process *process; /* NULL if this end is not known */
	const struct vs_qp *qp;
	struct vs_entries column;
};

struct pair {
	const char *title;
	struct end ends[2];
};

static const struct vs_connection *cited_connection(const struct vs_job *job,
						    const struct vs_node *finding, bool failed)
{
	VS_EACH(each, vs_verbs_job(job)->connections) {
		const struct vs_mark *at = failed ? &(*each)->failed.at : &(*each)->broke;

		if (at->process && vs_cites(finding, at))
			return *each;
	}
	return NULL;
}

static void pair_qps(struct pair *pair, const struct vs_qp *qp, const struct vs_connection *here)
{
	const struct vs_connection *there = here ? here->peer ?: here->former_peer : NULL;

	pair->title = there ? "Both ends of the connection" : "A QP with no known other end";
	if (here && !there && here->has_attributes) {
		there = vs_find_counterpart(here).meant;
		pair->title =
			there ? "A QP, and the one that it was most likely meant for" : pair->title;
	}
	pair->ends[0].process = qp->created.process;
	pair->ends[0].qp = qp;
	vs_list_end(&pair->ends[0].column, qp, here, there);
	if (!there)
		return;
	pair->ends[1].process = there->rtr.process;
	pair->ends[1].qp = there->qp;
	vs_list_end(&pair->ends[1].column, there->qp, there, here);
}

/* A finding may cite the attempts of many pairs; its summary tells of the one that dates it. */
static const struct vs_attempt *cited_attempt(const struct vs_job *job,
					      const struct vs_node *finding)
{
	const struct vs_attempt *first = NULL;

	VS_EACH(each, vs_cm(job)->attempts) {
		const struct vs_attempt *attempt = *each;

		if (!attempt->dialed.process || !vs_cites(finding, &attempt->dialed))
			continue;
		if (attempt->answered.time == finding->time ||
		    attempt->abandoned.time == finding->time)
			return attempt;
		first = first ?: attempt;
	}
	return first;
}

static void pair_attempts(struct pair *pair, const struct vs_attempt *attempt)
{
	const struct vs_attempt *both[] = { attempt, vs_crossing(attempt) };

	pair->title = both[1] ? "Both attempts to connect" : "The attempt to connect";
	for (size_t i = 0; i < 2 && both[i]; i++) {
		pair->ends[i].process = both[i]->dialed.process;
		pair->ends[i].qp = both[i]->qp;
		vs_list_attempt(&pair->ends[i].column, both[i]);
	}
}

static bool find_pair(struct pair *pair, const struct vs_job *job, const struct vs_node *finding)
{
	const struct vs_qp *qp = finding->places.len ? finding->places.at[0].object : NULL;
	const struct vs_attempt *attempt = cited_attempt(job, finding);
	const struct vs_connection *here;

	if (attempt) {
		pair_attempts(pair, attempt);
		return true;
	}
	here = cited_connection(job, finding, true) ?: cited_connection(job, finding, false);
	if (!here && qp)
		here = vs_last_connection(qp);
	if (here || qp)
		pair_qps(pair, here ? here->qp : qp, here);
	return here || qp;
}

static void watch_queues(struct vs_plan *plan, const struct vs_tally *tally, const struct vs_qp *qp)
{
	VS_EACH_VALUE(struct vs_queue_tally, queue, tally->queues)
		if (queue->process == qp->created.process && (queue->posts || queue->refused) &&
		    (queue->object == qp->id || (qp->srq && queue->object == qp->srq->id)))
			vs_watch_queue(plan, queue);
}

static json_t *end_json(const struct vs_plan *plan, const struct end *end)
{
	json_t *entries = json_array();

	VS_EACH(entry, end->column.all)
		json_array_append_new(entries,
				      json_pack("{s:s, s:o, s:s?}", "label", entry->label, "value",
						vs_json_text(entry->value), "clash", entry->clash));
	return json_pack("{s:s, s:i, s:i, s:o}", "name", end->process->name, "lane",
			 vs_lane_of(plan, end->process), "qp", end->qp ? (int)end->qp->id : 0,
			 "entries", entries);
}

json_t *vs_connections_json(struct vs_plan *plan, struct vs_figures *figures,
			    const struct vs_verdict *verdict)
{
	json_t *all = json_array();

	for (size_t i = 0; i < verdict->findings.len && i < MAX_CONNECTIONS; i++) {
		const struct vs_node *finding = verdict->findings.at[i];
		struct end blank = { .column.pool = &figures->pool };
		struct pair pair = { .ends = { blank, blank } };
		json_t *ends;

		if (!find_pair(&pair, figures->tally->job, finding))
			continue;
		ends = json_array();
		for (struct end *end = pair.ends; end < pair.ends + 2 && end->process; end++) {
			json_array_append_new(ends, end_json(plan, end));
			if (end->qp)
				watch_queues(plan, figures->tally, end->qp);
			free(end->column.all.at);
		}
		json_array_append_new(all, json_pack("{s:s, s:s, s:o}", "title", pair.title, "kind",
						     vs_kinds[finding->kind].name, "ends", ends));
	}
	return all;
}
