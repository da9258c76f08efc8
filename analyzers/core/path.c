/* A finding's path from its root to a symptom, which is its evidence and bounds its confidence. */
#include "analyzers/core/roots.h"
#include "base/log.h"

static bool has_loss(const struct vs_process *process)
{
	const struct vs_rank *rank = vs_rank_of(process);

	return process->lost || (rank && rank->unseen);
}

/* What was left undone, or may be an answer, can have its cause on ranks that are not on its path.
 */
static bool may_hide_cause(const struct vs_node *root)
{
	const struct vs_group *group =
		root->ranks.all.len ? vs_group_of(root->ranks.all.at[0]) : NULL;

	VS_EACH(rank, root->graph->state->ranks)
		if (rank->process->lost &&
		    (root->reacts == VS_TO_JOB ||
		     ((root->reacts || root->is_tentative) && vs_group_of(rank->process) == group)))
			return true;
	return false;
}

static bool is_whole(const struct vs_node *node)
{
	VS_EACH(process, node->ranks.all)
		if (has_loss(*process) && (node->kind || node->evidence.len))
			return false;
	VS_EACH(item, node->evidence)
		if (has_loss(item->at.process))
			return false;
	return true;
}

/* The nearest failure or symptom that facts lead to, or NULL. `before` gets each node's
 * predecessor. */
static struct vs_node *find_symptom(struct vs_node *root, struct vs_map *before)
{
	struct vs_nodes queue = { 0 };
	struct vs_node *found = NULL;

	VS_PUSH(queue.all, root);
	vs_map_put(before, VS_KEY(root->number), root);
	for (size_t i = 0; !found && i < queue.all.len; i++) {
		struct vs_node *node = queue.all.at[i];

		if (node->is_symptom || (node->is_failure && node != root))
			found = node;
		VS_EACH(edge, node->edges) {
			if (edge->type == VS_GUESS || vs_map_get(before, VS_KEY(edge->to->number)))
				continue;
			vs_map_put(before, VS_KEY(edge->to->number), node);
			VS_PUSH(queue.all, edge->to);
		}
	}
	free(queue.all.at);
	return found;
}

/* It leads to another possible cause that came first, or that may have and could have led to it. */
static bool has_rival(const struct vs_root *root)
{
	const struct vs_node *node = root->node;

	VS_EACH(each, root->effects.all) {
		const struct vs_node *other = *each;

		if (!other->kind || other->kind == VS_NO_CAUSE || other == node || !node->reacts ||
		    (other->identity && vs_same_text(other->identity, node->identity)))
			continue;
		if (other->time < node->time)
			return true;
		VS_EACH(edge, other->edges)
			if (edge->to == node)
				return true;
	}
	return false;
}

void vs_follow_path(const struct vs_root *root)
{
	struct vs_node *node = root->node;
	struct vs_map before = { 0 };
	struct vs_nodes path = { 0 };
	struct vs_node *step = find_symptom(node, &before);
	bool is_lossy = !is_whole(node) || may_hide_cause(node),
	     is_guessed = node->stops_job && !step;

	for (; step && step != node; step = vs_map_get(&before, VS_KEY(step->number)))
		VS_PUSH(path.all, step);
	while (path.all.len) {
		step = path.all.at[--path.all.len];
		is_lossy |= !is_whole(step);
		VS_EACH(item, step->evidence)
			vs_cite(node, &item->at, item->event, item->text);
	}
	free(path.all.at);
	VS_LOG("graph", "path of %s: lossy %d, guessed %d, rival %d", node->summary, is_lossy,
	       is_guessed, has_rival(root));
	vs_doubt(node, is_lossy || is_guessed || has_rival(root));
	if (is_lossy)
		node->ruled_out = NULL;
	vs_map_clear(&before, NULL);
}
