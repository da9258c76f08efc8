/* A finding's path from its root to a symptom, which is its evidence and bounds its confidence. */
#include "analyzers/core/roots.h"
#include "base/log.h"

static bool has_loss(const struct vs_process *process)
{
	return process->lost || (vs_rank_of(process) && vs_rank_of(process)->unseen);
}

/* What was left undone, or may be an answer, can have its cause on ranks off its path. */
static bool may_hide_cause(const struct vs_node *root)
{
	if (root->reacts == VS_TO_JOB)
		return root->graph->state->has_losses;
	return (root->reacts || root->is_tentative) && root->ranks.all.len &&
	       vs_group_of(root->ranks.all.at[0])->has_losses;
}

static bool is_lossy(const struct vs_node *node)
{
	bool any = false;

	if (!node->kind && !node->evidence.len)
		return false;
	VS_EACH(process, node->ranks.all)
		any |= has_loss(*process);
	VS_EACH(item, node->evidence)
		any |= has_loss(item->at.process);
	return any;
}

/* The nearest failure or symptom that facts lead to, or NULL. `before` gets the way back. */
static struct vs_node *find_symptom(struct vs_node *root, struct vs_map *before)
{
	VS_LOCAL_ARRAY(struct vs_node *, queue);

	if (root->is_symptom)
		return root;
	VS_PUSH(queue, root);
	vs_map_put(before, VS_KEY(root->number), root);
	for (size_t i = 0; i < queue.len; i++) {
		struct vs_node *node = queue.at[i];

		VS_EACH(edge, node->edges) {
			if (edge->type == VS_GUESS || vs_map_get(before, VS_KEY(edge->to->number)))
				continue;
			vs_map_put(before, VS_KEY(edge->to->number), node);
			if (edge->to->is_symptom || edge->to->is_failure)
				return edge->to;
			VS_PUSH(queue, edge->to);
		}
	}
	return NULL;
}

/* An effect is a possible cause too if it came first, or may have and could have led to it. */
static bool is_rival(const struct vs_node *other, const struct vs_node *root)
{
	if (!other->kind || other->kind == VS_NO_CAUSE || other == root || !root->reacts ||
	    (other->identity && vs_same_text(other->identity, root->identity)))
		return false;
	VS_EACH(edge, other->edges)
		if (edge->to == root)
			return true;
	return other->time < root->time;
}

void vs_follow_path(const struct vs_root *root)
{
	VS_LOCAL_ARRAY(struct vs_node *, path);
	VS_LOCAL_MAP(before);
	struct vs_node *node = root->node, *step = find_symptom(node, &before);
	bool lossy = is_lossy(node) || may_hide_cause(node);
	bool is_guessed = node->stops_job && !step, has_rival = false;

	for (; step && step != node; step = vs_map_get(&before, VS_KEY(step->number)))
		VS_PUSH(path, step);
	while (path.len) {
		step = path.at[--path.len];
		lossy |= is_lossy(step);
		vs_cite_all(node, step);
	}
	VS_EACH(effect, root->effects.all)
		has_rival |= is_rival(*effect, node);
	VS_LOG("graph", "path of %s: lossy %d, guessed %d, rival %d", node->summary, lossy,
	       is_guessed, has_rival);
	vs_doubt(node, lossy || is_guessed || has_rival);
	if (lossy)
		node->ruled_out = NULL;
}
