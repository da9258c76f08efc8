/* The whole causal graph, for `diagnose --why`. Nodes are numbered from 1, in order of time. */
#include "inspect/output.h"
#include "inspect/verdict/verdict.h"

static const char *const node_types[] = {
	[VS_FAULT] = "fault", [VS_EFFECT] = "effect", [VS_WAIT] = "wait"
};

static const char *edge_type(const struct vs_node *from, const struct vs_edge *edge)
{
	return vs_is_overruled_by_target(from, edge) ? "account"
	       : edge->type == VS_GUESS		     ? "guess"
						     : "fact";
}

/* Those that have a kind or an edge. free() it. */
static bool *find_shown(const struct vs_graph *graph)
{
	bool *is_shown = vs_alloc(graph->nodes.len, sizeof(bool));

	VS_EACH(node, graph->nodes) {
		is_shown[(*node)->number] |=
			(*node)->kind || (*node)->edges.len || (*node)->is_symptom;
		VS_EACH(edge, (*node)->edges)
			is_shown[edge->to->number] = true;
	}
	return is_shown;
}

static void print_node(struct vs_verdict *verdict, const struct vs_node *node)
{
	const struct vs_kind_name *kind = &vs_kinds[node->kind];
	struct vs_pool *pool = &verdict->graph.pool;
	size_t finding = node->finding;
	const char *label = vs_join(pool, vs_join(pool, kind->name, "/", kind->reason), ", ",
				    finding ? vs_text(pool, "finding %zu", finding) : NULL);

	vs_print_wrapped(0, 14, "%4zu  %-6s  %s%s", node->number + 1, node_types[node->type],
			 node->summary, label ? vs_text(pool, " [%s]", label) : "");
	VS_EACH(edge, node->edges)
		vs_print_wrapped(0, 20, "%14s-> %zu (%s): %s", "", edge->to->number + 1,
				 edge_type(node, edge), edge->reason);
}

void vs_print_graph(struct vs_verdict *verdict)
{
	bool *is_shown = find_shown(&verdict->graph), is_empty = true;

	vs_print_line("%s", "");
	VS_EACH(node, verdict->graph.nodes) {
		if (!is_shown[(*node)->number])
			continue;
		if (is_empty)
			vs_print_line("The causal graph, with each arrow from a cause to what it "
				      "led to:");
		is_empty = false;
		print_node(verdict, *node);
	}
	if (is_empty)
		vs_print_line("The causal graph is empty: there is no fault, error or wait.");
	free(is_shown);
}

json_t *vs_causal_graph_json(struct vs_verdict *verdict)
{
	json_t *nodes = json_array(), *edges = json_array();
	bool *is_shown = find_shown(&verdict->graph);

	VS_EACH(each, verdict->graph.nodes) {
		const struct vs_node *node = *each;
		json_int_t id = (json_int_t)node->number + 1;
		size_t finding = node->finding;

		if (is_shown[node->number])
			json_array_append_new(
				nodes,
				json_pack("{s:I, s:s, s:s?, s:s?, s:o?, s:I, s:o, s:o}", "id", id,
					  "type", node_types[node->type], "kind",
					  vs_kinds[node->kind].name, "reason",
					  vs_kinds[node->kind].reason, "finding",
					  finding ? json_integer((json_int_t)finding - 1) : NULL,
					  "time_ns", (json_int_t)node->time, "ranks",
					  vs_ranks_json(&node->ranks), "text",
					  vs_json_text(node->summary)));
		VS_EACH(edge, node->edges)
			json_array_append_new(
				edges, json_pack("{s:I, s:I, s:s, s:s}", "from", id, "to",
						 (json_int_t)edge->to->number + 1, "type",
						 edge_type(node, edge), "reason", edge->reason));
	}
	free(is_shown);
	return json_pack("{s:o, s:o}", "nodes", nodes, "edges", edges);
}
