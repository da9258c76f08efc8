/* What the rest of the job went through because of a root. */
#include "analyzers/core/roots.h"

#define MAX_OF_A_KIND 5

static const char *kind_of(const struct vs_node *root, const struct vs_node *node)
{
	bool is_shown = node->evidence.len && vs_cites(root, &node->evidence.at[0].at);

	if (node == root || (node->type == VS_WAIT && root->kind == VS_CYCLE && node->listed_as &&
			     vs_rank_of(node->ranks.all.at[0])->cycle))
		return NULL;
	/* Of the waits and errors, those that the evidence does not show. */
	if (node->listed_as)
		return is_shown && (node->type == VS_WAIT || node->kind == VS_NO_CAUSE)
			       ? NULL
			       : node->listed_as;
	if (node->type == VS_FAULT && node->confidence == VS_PROVEN && !node->is_tentative &&
	    !node->is_symptom && !is_shown)
		return vs_kinds[node->kind].name;
	return NULL;
}

static void add(struct vs_node *root, const struct vs_node *node, const char *kind)
{
	struct vs_consequence *same = NULL, *last = NULL;
	size_t of_kind = 0;

	VS_EACH(known, root->consequences) {
		if (!vs_same_text(known->kind, kind))
			continue;
		of_kind++;
		last = known;
		if (node->predicate && vs_same_text(known->predicate, node->predicate))
			same = known;
	}
	if (!same && last && of_kind > MAX_OF_A_KIND) {
		same = last;
		same->predicate = node->type == VS_WAIT ? "wait in other calls" : "fared likewise";
	}
	if (same) {
		same->text = NULL;
	} else {
		VS_PUSH(root->consequences,
			(struct vs_consequence){ kind, node->summary,
						 .predicate = node->predicate });
		same = &root->consequences.at[root->consequences.len - 1];
	}
	VS_EACH(process, node->ranks.all)
		vs_processes_add(&same->ranks, *process);
	if (!node->ranks.all.len && node->evidence.len)
		vs_processes_add(&same->ranks, node->evidence.at[0].at.process);
}

void vs_list_consequences(const struct vs_root *root)
{
	struct vs_node *node = root->node;

	VS_EACH(effect, root->effects.all)
		if (kind_of(node, *effect))
			add(node, *effect, kind_of(node, *effect));
	VS_EACH(each, node->consequences) {
		const char *who = vs_ranks_name(node->pool, &each->ranks);

		each->text = each->text ?: vs_join(node->pool, who, " ", each->predicate);
	}
}
