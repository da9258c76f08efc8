#include "analyzers/core/graph.h"

#define MAX_EVIDENCE 16

const struct vs_kind_name vs_kinds[VS_KINDS] = {
#define VS_KIND(id, name, reason) [VS_##id] = { name, reason },
#include "analyzers/core/kinds.def"
#undef VS_KIND
};

void vs_graph_clear(struct vs_graph *graph)
{
	VS_EACH(each, graph->nodes) {
		struct vs_node *node = *each;

		VS_EACH(consequence, node->consequences)
			vs_processes_clear(&consequence->ranks);
		vs_processes_clear(&node->ranks);
		free(node->consequences.at);
		free(node->evidence.at);
		free(node->omitted.at);
		free(node->edges.at);
		free(node->places.at);
		free(node);
	}
	free(graph->nodes.at);
	free(graph->notes.at);
	vs_map_clear(&graph->by_object, NULL);
	vs_map_clear(&graph->omitted, NULL);
	vs_pool_clear(&graph->pool);
}

struct vs_node *vs_add_fault(struct vs_graph *graph, enum vs_kind kind, int64_t time)
{
	struct vs_node *node = VS_NEW(struct vs_node);

	*node = (struct vs_node){ graph, &graph->pool, .kind = kind, .time = time };
	node->number = graph->nodes.len;
	VS_PUSH(graph->nodes, node);
	return node;
}

struct vs_node *vs_node_for(struct vs_graph *graph, const void *object)
{
	struct vs_node *node = vs_map_get(&graph->by_object, VS_KEY((uintptr_t)object));

	if (!node) {
		node = vs_add_fault(graph, VS_NO_KIND, 0);
		node->type = VS_EFFECT;
		vs_map_put(&graph->by_object, VS_KEY((uintptr_t)object), node);
	}
	return node;
}

void vs_link(struct vs_node *from, struct vs_node *to, enum vs_edge_type type, const char *reason)
{
	if (from && to && from != to)
		VS_PUSH(from->edges, (struct vs_edge){ to, type, reason });
}

void vs_doubt(struct vs_node *node, bool reason)
{
	if (reason && node->confidence == VS_PROVEN)
		node->confidence = VS_LIKELY;
}

bool vs_cites(const struct vs_node *node, const struct vs_mark *at)
{
	VS_EACH(item, node->evidence)
		if (item->at.process == at->process && item->at.seq == at->seq &&
		    item->at.time == at->time)
			return true;
	return false;
}

static void omit(struct vs_node *node, struct vs_evidence item)
{
	struct vs_key key =
		VS_KEY(node->number, item.at.process->number, item.at.seq, (uint64_t)item.at.time);

	if (!vs_map_put(&node->graph->omitted, key, node))
		VS_PUSH(node->omitted, item);
}

void vs_cite(struct vs_node *node, const struct vs_mark *at, const char *event, const char *text)
{
	if (!at->process || vs_cites(node, at))
		return;
	if (node->evidence.len < MAX_EVIDENCE)
		VS_PUSH(node->evidence, (struct vs_evidence){ *at, event, .text = text });
	else
		omit(node, (struct vs_evidence){ *at, event, .text = text });
}

void vs_cite_all(struct vs_node *node, const struct vs_node *other)
{
	VS_EACH(item, other->evidence)
		vs_cite(node, &item->at, item->event, item->text);
	VS_EACH(item, other->omitted)
		vs_cite(node, &item->at, item->event, item->text);
}

void vs_cite_call(struct vs_node *node, const struct vs_mark *call, const char *text)
{
	struct vs_mark at = *call;

	if (!at.process)
		return;
	/* For a call that never returned, a capture has the callers too. */
	VS_EACH_VALUE(struct vs_thread, thread, at.process->threads)
		if (vs_present_call(thread) && thread->call->seq == at.seq)
			at = vs_wait_mark(&(struct vs_wait){ .at = at, .thread = thread });
	vs_cite(node, &at, at.in_call ? vs_function_name(&at) : "a call", text);
}

void vs_cite_need(struct vs_node *node, const struct vs_need *need)
{
	const char *text;

	if (!need->object)
		return;
	text = vs_text(node->pool, "%s; never %s", need->wait->layer->need_text(node->pool, need),
		       need->at.seq == need->wait->at.seq ? "returned" : "finished");
	if (need->call)
		vs_cite(node, &need->at, need->call, text);
	else
		vs_cite_call(node, &need->at, text);
}

void vs_cite_wait(struct vs_node *node, const struct vs_wait *wait, int64_t until)
{
	struct vs_mark at = vs_wait_mark(wait);

	VS_CITE(node, &at, wait->name, "%s %s",
		vs_duration(node->pool, until > at.time ? until - at.time : 0),
		vs_wait_text(node->pool, wait));
}

const char *vs_ranks_do(struct vs_pool *pool, struct vs_processes *ranks, const char *one,
			const char *many)
{
	const char *who = vs_ranks_name(pool, ranks);

	return vs_join(pool, who, " ", ranks->all.len == 1 ? one : many);
}

const char *vs_placed(struct vs_pool *pool, const char *text, const struct vs_mark *at)
{
	const char *line = vs_site_of(at).line;

	return line ? vs_text(pool, "%s (%s)", text, line) : text;
}
