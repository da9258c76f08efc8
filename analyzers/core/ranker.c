/* Makes one finding of each cause, and puts the root first. */
#include "analyzers/core/diagnose.h"
#include "replay/model/hosts.h"
#include "replay/symbols/sites.h"

#include <string.h>

#define MAX_FOLDED 4

struct candidate {
	struct vs_finding *finding;
	int tier;
	size_t order;
};

/* A mistake that its ranks carried on from comes after whatever stopped the job. */
enum { STOPS_THE_JOB, FALLBACK, PASSED, WARNING };

static bool has_passed(const struct vs_state *state, const struct vs_finding *finding)
{
	VS_EACH(process, finding->involved.all)
		if ((*process)->progress - finding->time < state->patience)
			return false;
	return finding->can_pass;
}

static int tier_of(const struct vs_state *state, const struct vs_finding *finding)
{
	if (finding->is_warning)
		return WARNING;
	if (finding->standing == VS_FALLBACK)
		return FALLBACK;
	return has_passed(state, finding) ? PASSED : STOPS_THE_JOB;
}

static int by_precedence(const void *a, const void *b)
{
	const struct candidate *p = a, *q = b;

	if (p->tier != q->tier)
		return p->tier - q->tier;
	if (p->finding->time != q->finding->time)
		return VS_COMPARE(p->finding->time, q->finding->time);
	return VS_COMPARE(p->order, q->order);
}

static bool overlap(const struct vs_processes *a, const struct vs_processes *b)
{
	VS_EACH(process, b->all)
		if (vs_processes_has(a, *process))
			return true;
	return false;
}

static bool is_same_mistake(const struct vs_finding *kept, const struct vs_finding *later)
{
	if (!vs_same_text(kept->kind, later->kind) || !vs_same_text(kept->reason, later->reason) ||
	    later->standing == VS_CASUALTY || !later->evidence.len)
		return false;
	VS_EACH(item, kept->evidence)
		if (vs_same_text(item->event, later->evidence.at[0].event) &&
		    vs_same_text(vs_site_of(&item->at).line,
				 vs_site_of(&later->evidence.at[0].at).line))
			return true;
	return false;
}

static void merge(struct vs_finding *kept, const struct vs_finding *later)
{
	VS_EACH(process, later->ranks.all)
		if (!vs_processes_has(&kept->ranks, *process))
			vs_blame(kept, *process);
	VS_EACH(process, later->involved.all)
		vs_processes_add(&kept->involved, *process);
	VS_EACH(item, later->evidence)
		vs_cite(kept, &item->at, item->event, item->text);
	VS_EACH(qp, later->qps)
		VS_PUSH(kept->qps, *qp);
	vs_doubt(kept, later->confidence != VS_PROVEN);
	vs_processes_settle(&kept->involved);
}

static bool explains(const struct candidate *kept, const struct candidate *later)
{
	const struct vs_finding *cause = kept->finding, *effect = later->finding;

	/* An unsafe exchange that got through is noise beside an error. */
	if (later->tier == WARNING)
		return kept->tier != WARNING;
	if (later->tier == PASSED || kept->tier == PASSED)
		return false;
	if (effect->standing == VS_IMPASSE)
		return cause->standing != VS_IMPASSE ||
		       overlap(&cause->involved, &effect->involved);
	if (effect->standing == VS_MISTAKE)
		return overlap(vs_same_text(cause->kind, effect->kind) ? &cause->involved
								       : &cause->ranks,
			       &effect->ranks) ||
		       cause->standing == VS_CASUALTY;
	return true;
}

static bool join_alike(struct vs_finding *cause, const struct vs_finding *effect)
{
	struct vs_pool *pool = &cause->verdict->pool;

	VS_EACH(known, cause->consequences) {
		if (!effect->predicate || !vs_same_text(known->predicate, effect->predicate))
			continue;
		VS_EACH(process, effect->ranks.all)
			vs_processes_add(&known->ranks, *process);
		known->text =
			vs_join(pool, vs_ranks_name(pool, &known->ranks), " ", known->predicate);
		return true;
	}
	return false;
}

/* Ranks left waiting are listed later, for all causes alike. */
static void fold(struct vs_finding *cause, struct vs_finding *effect)
{
	bool is_error = effect->confidence == VS_UNEXPLAINED;

	if (effect->is_warning || effect->is_quiet || effect->standing == VS_IMPASSE ||
	    effect->standing == VS_FALLBACK ||
	    (is_error && vs_cites(cause, &effect->evidence.at[0].at)) ||
	    join_alike(cause, effect) || cause->consequences.len >= MAX_FOLDED)
		return;
	vs_follows(cause, is_error ? "verbs-error" : effect->kind,
		   effect->ranks.all.len ? &effect->ranks : &effect->involved, effect->summary);
	cause->consequences.at[cause->consequences.len - 1].predicate = effect->predicate;
}

static const struct vs_clock *clock_of(const struct vs_finding *finding)
{
	const struct vs_process *process =
		finding->evidence.len ? finding->evidence.at[0].at.process : NULL;

	return process && process->part ? process->part->clock : NULL;
}

/* Whether only two hosts' clocks, which cannot tell, put the one before the other. */
static bool is_a_close_call(const struct candidate *first, const struct candidate *second)
{
	return first->tier == second->tier && second->finding->confidence != VS_UNEXPLAINED &&
	       second->finding->time - first->finding->time <
		       vs_leeway(clock_of(first->finding), clock_of(second->finding)) &&
	       explains(second, first);
}

/* False if it stands on its own. */
static bool absorb(const struct candidate *kept, size_t count, const struct candidate *later)
{
	for (size_t i = 0; i < count; i++) {
		if (is_same_mistake(kept[i].finding, later->finding)) {
			merge(kept[i].finding, later->finding);
			return true;
		}
	}
	for (size_t i = 0; i < count; i++) {
		if (explains(&kept[i], later)) {
			vs_doubt(kept[i].finding, is_a_close_call(&kept[i], later));
			fold(kept[i].finding, later->finding);
			return true;
		}
	}
	return false;
}

static int by_time(const void *a, const void *b)
{
	const struct vs_mark *p = &((const struct vs_evidence *)a)->at;
	const struct vs_mark *q = &((const struct vs_evidence *)b)->at;

	return p->time != q->time ? VS_COMPARE(p->time, q->time) : VS_COMPARE(p->seq, q->seq);
}

static void let_others_pass(const struct vs_verdict *verdict, struct vs_finding *finding)
{
	VS_EACH(other, verdict->findings)
		if (!(*other)->yields_until && !(*other)->is_warning &&
		    (*other)->standing <= VS_LAPSE && (*other)->time < finding->yields_until &&
		    (*other)->time >= finding->time)
			finding->time = finding->yields_until;
}

void vs_rank_findings(const struct vs_state *state, struct vs_verdict *verdict)
{
	VS_ARRAY(struct candidate) all = { 0 };
	size_t kept = 0;

	VS_EACH(finding, verdict->findings) {
		if ((*finding)->yields_until)
			let_others_pass(verdict, *finding);
		vs_processes_settle(&(*finding)->involved);
		vs_processes_settle(&(*finding)->ranks);
		VS_PUSH(all, (struct candidate){ *finding, tier_of(state, *finding), all.len });
	}
	VS_SORT(all, by_precedence);
	VS_EACH(candidate, all) {
		if (absorb(all.at, kept, candidate))
			vs_finding_free(candidate->finding);
		else
			all.at[kept++] = *candidate;
	}
	verdict->findings.len = kept;
	for (size_t i = 0; i < kept; i++) {
		verdict->findings.at[i] = all.at[i].finding;
		vs_processes_settle(&all.at[i].finding->ranks);
		vs_add_protocol(all.at[i].finding);
		VS_SORT(all.at[i].finding->evidence, by_time);
	}
	free(all.at);
}
