#include "analyzers/core/roots.h"

#include "base/digraph.h"
#include "base/log.h"

/* Past so many findings, later ones are no longer compared with all. */
#define MAX_COMPARED 256

/* Nodes that all lead to each other. */
struct component {
	struct vs_nodes nodes;
	struct vs_node *best; /* with a kind, or NULL */
	bool has_cause;	      /* one with a kind leads to it from outside */
	bool reaches_symptom;
};

struct search {
	struct vs_graph *graph;
	struct vs_digraph arcs;
	size_t *component_of;
	struct component *components;
	bool *is_covered; /* by node */
	struct vs_roots roots;
};

static void find_components(struct search *search)
{
	const struct vs_graph *graph = search->graph;

	VS_EACH(node, graph->nodes) {
		VS_EACH(edge, (*node)->edges) {
			vs_add_arc(&search->arcs, (*node)->number, edge->to->number);
			if (vs_is_overruled_by_target(*node, edge))
				vs_add_arc(&search->arcs, edge->to->number, (*node)->number);
		}
	}
	search->component_of = vs_components(&search->arcs);
	VS_EACH(each, graph->nodes) {
		struct vs_node *node = *each;
		struct component *own = &search->components[search->component_of[node->number]];

		VS_PUSH(own->nodes.all, node);
		own->reaches_symptom |= node->is_symptom;
		if (node->kind && (!own->best || (own->best->gives_way && node->type == VS_FAULT)))
			own->best = node;
	}
}

/* Arcs lead to lower components, so one pass each way settles all. */
static void spread(struct search *search, size_t number, bool downwards)
{
	struct component *own = &search->components[number];

	VS_EACH(node, own->nodes.all) {
		VS_EACH(to, search->arcs.of[(*node)->number].all) {
			struct component *next = &search->components[search->component_of[*to]];

			if (downwards && next != own)
				next->has_cause |= own->has_cause || own->best;
			own->reaches_symptom |= next->reaches_symptom;
		}
	}
}

/* Whether `kept` cites the call that `other` cites first. */
static bool cites_line_of(const struct vs_node *kept, const struct vs_node *other)
{
	VS_EACH(item, kept->evidence)
		if (vs_same_text(item->event, other->evidence.at[0].event) &&
		    vs_same_text(vs_site_of(&item->at).line,
				 vs_site_of(&other->evidence.at[0].at).line))
			return true;
	return false;
}

static bool is_same_mistake(const struct vs_node *kept, const struct vs_node *other)
{
	if (kept->kind != other->kind || !other->evidence.len)
		return false;
	if (kept->identity || other->identity)
		return vs_same_text(kept->identity, other->identity);
	return cites_line_of(kept, other);
}

static bool is_named_otherwise(const struct search *search, const struct vs_node *node)
{
	if (!node->is_secondary || node->stops_job || !node->evidence.len)
		return false;
	for (size_t i = 0; i < search->roots.all.len && i < MAX_COMPARED; i++) {
		const struct vs_node *root = search->roots.all.at[i].node;

		if (!root->is_secondary && cites_line_of(root, node))
			return true;
	}
	return false;
}

/* Adds to `effects` what the node leads to and nothing has covered. Returns how many symptoms. */
static size_t cover(struct search *search, struct vs_node *from, struct vs_nodes *effects)
{
	size_t next = effects->all.len, symptoms = 0;

	search->is_covered[from->number] = true;
	VS_PUSH(effects->all, from);
	for (; next < effects->all.len; next++) {
		symptoms += effects->all.at[next]->is_symptom;
		VS_EACH(to, search->arcs.of[effects->all.at[next]->number].all) {
			if (!search->is_covered[*to])
				VS_PUSH(effects->all, search->graph->nodes.at[*to]);
			search->is_covered[*to] = true;
		}
	}
	return symptoms;
}

static void add_root(struct search *search, const struct component *component)
{
	struct vs_root own = { .node = component->best }, *root = NULL;
	struct vs_node *node = component->best;

	if (is_named_otherwise(search, node))
		return;
	for (size_t i = 0; !root && i < search->roots.all.len && i < MAX_COMPARED; i++)
		if (is_same_mistake(search->roots.all.at[i].node, node))
			root = &search->roots.all.at[i];
	if (!cover(search, node, &(root ?: &own)->effects) && node->is_unfelt) {
		VS_LOG("graph", "explains nothing new: %s", node->summary);
		free(own.effects.all.at);
		return;
	}
	if (!root) {
		VS_LOG("graph", "root: %s", node->summary);
		VS_PUSH(search->roots.all, own);
		root = &search->roots.all.at[search->roots.all.len - 1];
	}
	VS_EACH(each, component->nodes.all) {
		struct vs_node *other = *each;

		if (other == root->node || !is_same_mistake(root->node, other))
			continue;
		VS_EACH(process, other->ranks.all)
			vs_processes_add(&root->alike, *process);
		VS_EACH(place, other->places)
			VS_PUSH(root->node->places, *place);
		vs_cite_all(root->node, other);
		vs_doubt(root->node, other->confidence != VS_PROVEN);
		other->listed_as = NULL;
	}
}

/* What stops the job, with faults that were felt before those that were not; then the rest. */
static int class_of(const struct vs_node *node)
{
	return node->is_warning ? 4 : !node->stops_job ? 2 + node->is_secondary : node->is_unfelt;
}

static int by_class(const void *a, const void *b)
{
	const struct vs_node *p = *(struct vs_node *const *)a, *q = *(struct vs_node *const *)b;

	return VS_COMPARE(class_of(p), class_of(q)) ?: VS_COMPARE(p->number, q->number);
}

struct vs_roots vs_find_roots(struct vs_graph *graph)
{
	size_t count = graph->nodes.len;
	struct search search = { graph, vs_digraph_new(count),
				 .components = vs_alloc(count, sizeof(struct component)),
				 .is_covered = vs_alloc(count, sizeof(bool)) };
	VS_FREED struct vs_nodes sources = { 0 };

	find_components(&search);
	for (size_t i = 0; i < 2 * count; i++)
		spread(&search, i < count ? i : 2 * count - 1 - i, i >= count);
	for (struct component *each = search.components; each < search.components + count; each++) {
		if (!each->best || each->has_cause)
			continue;
		each->best->stops_job = each->reaches_symptom;
		VS_PUSH(sources.all, each->best);
	}
	VS_SORT(sources.all, by_class);
	VS_EACH(node, sources.all)
		add_root(&search, &search.components[search.component_of[(*node)->number]]);
	for (size_t i = 0; i < count; i++) {
		const struct vs_node *node = graph->nodes.at[i];

		if (node->type == VS_WAIT && node->is_symptom && !search.is_covered[i])
			vs_processes_add(&search.roots.unexplained, node->ranks.all.at[0]);
		free(search.components[i].nodes.all.at);
	}
	vs_digraph_clear(&search.arcs);
	free(search.component_of);
	free(search.components);
	free(search.is_covered);
	return search.roots;
}

void vs_roots_clear(struct vs_roots *roots)
{
	VS_EACH(root, roots->all) {
		free(root->effects.all.at);
		vs_processes_clear(&root->alike);
	}
	free(roots->all.at);
	vs_processes_clear(&roots->unexplained);
}
