#include "analyzers/core/diagnose.h"

#include "analyzers/core/roots.h"
#include "base/log.h"
#include "replay/model/hosts.h"

#define MAX_RANKS_ALIKE 4

struct vs_diagnosis {
	struct vs_job *job;
	struct vs_verdict *verdict;
	const struct vs_analyzer *const *analyzers;
	VS_ARRAY(void *) notes;
};

struct vs_diagnosis *vs_diagnosis_begin(struct vs_job *job,
					const struct vs_analyzer *const *analyzers)
{
	struct vs_diagnosis diagnosis = { job, VS_NEW(struct vs_verdict), .analyzers = analyzers };

	diagnosis.verdict->coverage.pool = &diagnosis.verdict->graph.pool;
	job->ignore_aftermath = true;
	for (size_t i = 0; analyzers[i]; i++) {
		VS_PUSH(diagnosis.notes, vs_alloc(1, analyzers[i]->notes_size + 1));
		if (analyzers[i]->watch)
			analyzers[i]->watch(diagnosis.notes.at[i], job);
	}
	return vs_copy(&diagnosis, 1, sizeof(diagnosis));
}

void vs_diagnosis_damage(struct vs_diagnosis *diagnosis, const char *sentence)
{
	diagnosis->verdict->is_damaged = true;
	VS_BLIND_SPOT(&diagnosis->verdict->coverage, VS_EVENTS_MISSING, "%s", sentence);
}

void vs_verdict_free(struct vs_verdict *verdict)
{
	vs_state_free(verdict->graph.state->job->state);
	vs_graph_clear(&verdict->graph);
	free(verdict->findings.at);
	free(verdict->hosts.at);
	free(verdict->layers.at);
	free(verdict->coverage.blind_spots.at);
	free(verdict);
}

static void build_graph(const struct vs_diagnosis *diagnosis, struct vs_graph *graph)
{
	graph->state = vs_state_new(diagnosis->job);
	vs_add_ranks(graph);
	for (size_t i = 0; i < diagnosis->notes.len; i++) {
		const struct vs_analyzer *analyzer = diagnosis->analyzers[i];
		VS_FREED void *notes = diagnosis->notes.at[i];

		for (size_t rank = 0; analyzer->each_rank && rank < graph->state->ranks.len; rank++)
			analyzer->each_rank(graph, &graph->state->ranks.at[rank]);
		if (analyzer->conclude)
			analyzer->conclude(notes, graph->state, graph);
		if (analyzer->release)
			analyzer->release(notes);
	}
	vs_complete_graph(graph);
	VS_LOG("graph", "%zu nodes for %zu ranks", graph->nodes.len, graph->state->ranks.len);
}

static int by_time(const void *a, const void *b)
{
	const struct vs_evidence *p = a, *q = b;

	return VS_COMPARE(p->at.time, q->at.time) ?: VS_COMPARE(p->at.seq, q->at.seq);
}

static void blame_alike(struct vs_node *node, const struct vs_processes *alike)
{
	VS_LOCAL_SET(more);

	vs_processes_settle(&node->ranks);
	VS_EACH(process, alike->all)
		if (!vs_processes_has(&node->ranks, *process))
			vs_processes_add(&more, *process);
	VS_EACH(process, more.all)
		vs_blame(node, *process);
	vs_processes_settle(&node->ranks);
	if (node->predicate && node->ranks.all.len > 1)
		VS_SAY(node, "%s %s", vs_ranks_name(node->pool, &node->ranks), node->predicate);
	else if (more.all.len)
		VS_SAY_MORE(node, "; likewise %s", vs_ranks_name(node->pool, &more));
}

/* Where not all can be shown, a few ranks that make one call say as much as many. */
static void mark_surplus(struct vs_node *node)
{
	for (size_t i = 0; node->omitted.len && i < node->evidence.len; i++) {
		struct vs_evidence *item = &node->evidence.at[i];
		VS_LOCAL_SET(alike);

		for (const struct vs_evidence *other = node->evidence.at; other < item; other++)
			if (!other->is_surplus && vs_same_text(other->event, item->event) &&
			    vs_same_text(vs_site_of(&other->at).line, vs_site_of(&item->at).line))
				vs_processes_add(&alike, other->at.process);
		vs_processes_settle(&alike);
		item->is_surplus = alike.all.len >= MAX_RANKS_ALIKE;
	}
}

static void add_finding(const struct vs_diagnosis *diagnosis, const struct vs_root *root)
{
	struct vs_verdict *verdict = diagnosis->verdict;
	bool is_partial = verdict->is_damaged || diagnosis->job->attached.hosts;
	struct vs_node *node = root->node;

	/* An unsafe exchange that got through is noise beside an error. */
	if (node->is_warning && verdict->findings.len && !verdict->findings.at[0]->is_warning)
		return;
	blame_alike(node, &root->alike);
	vs_follow_path(root);
	for (const struct vs_analyzer *const *each = diagnosis->analyzers; *each; each++)
		if ((*each)->annotate)
			(*each)->annotate(node);
	mark_surplus(node);
	VS_SORT(node->evidence, by_time);
	vs_doubt(node, is_partial || vs_lacks_recorder(diagnosis->job));
	if (is_partial)
		node->ruled_out = NULL;
	if (node->blind_spot)
		VS_BLIND_SPOT(&verdict->coverage, VS_EVENTS_MISSING, "%s", node->blind_spot);
	vs_list_consequences(root);
	VS_EACH(effect, root->effects.all)
		if (!verdict->findings.len && !verdict->headline && (*effect)->is_headline)
			verdict->headline = (*effect)->summary;
	VS_PUSH(verdict->findings, node);
	node->finding = verdict->findings.len;
}

struct vs_verdict *vs_diagnosis_end(struct vs_diagnosis *diagnosis)
{
	struct vs_verdict *verdict = diagnosis->verdict;
	struct vs_graph *graph = &verdict->graph;
	struct vs_root hang = { 0 };
	struct vs_roots roots;

	build_graph(diagnosis, graph);
	vs_add_coverage(verdict);
	roots = vs_find_roots(graph);
	/* Waits that no root leads to are a finding if nothing else stopped the job, or a note. */
	if (!roots.all.len || !roots.all.at[0].node->stops_job)
		hang = vs_add_unexplained_hang(graph);
	else if (roots.unexplained.all.len)
		VS_PUSH(graph->notes,
			vs_text(&graph->pool, "%s too, and no finding leads to that",
				vs_ranks_do(&graph->pool, &roots.unexplained, "waits", "wait")));
	if (hang.node)
		add_finding(diagnosis, &hang);
	VS_EACH(root, roots.all)
		add_finding(diagnosis, root);
	vs_find_outcome(verdict);
	vs_roots_clear(&roots);
	free(hang.effects.all.at);
	free(diagnosis->notes.at);
	free(diagnosis);
	return verdict;
}
