/* The tree of stacks, for people and for programs. Frames up to the next fork make one branch. */
#include "inspect/output.h"
#include "inspect/stacks/tree.h"
#include "inspect/verdict/verdict.h"

static const char *who_of(struct vs_pool *pool, struct vs_stack_node *node)
{
	return vs_join(pool, vs_ranks_name(pool, &node->ranks), ", ",
		       node->threads > node->ranks.all.len
			       ? vs_counted(pool, (int64_t)node->threads, "thread")
			       : NULL);
}

/* False at a fork, and at the end. */
static bool step_down(struct vs_stack_node **node)
{
	if ((*node)->children.len != 1)
		return false;
	*node = (*node)->children.at[0];
	return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree's depth is bounded */
static void print_branch(struct vs_pool *pool, struct vs_stack_node *node, int indent)
{
	vs_print_line("%*s%s:", indent, "", who_of(pool, node));
	do
		vs_print_line("%*s%s", indent + 2, "", node->text);
	while (step_down(&node));
	VS_EACH(child, node->children)
		print_branch(pool, *child, indent + 2);
}

void vs_print_stack_tree(struct vs_stack_tree *tree)
{
	VS_EACH(child, tree->root.children) {
		if (child != tree->root.children.at)
			vs_print_line("%s", "");
		print_branch(&tree->pool, *child, 0);
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree's depth is bounded */
static json_t *branches_json(struct vs_pool *pool, const struct vs_stack_node *fork)
{
	json_t *branches = json_array();

	VS_EACH(child, fork->children) {
		struct vs_stack_node *node = *child;
		json_t *frames = json_pack("[o]", vs_json_text(node->text));

		while (step_down(&node))
			json_array_append_new(frames, vs_json_text(node->text));
		json_array_append_new(branches,
				      json_pack("{s:o, s:o, s:I, s:b, s:o, s:o}", "ranks",
						vs_ranks_json(&node->ranks), "who",
						vs_json_text(who_of(pool, node)), "threads",
						(json_int_t)node->threads, "has_own_line",
						node->has_own_line, "frames", frames, "branches",
						branches_json(pool, node)));
	}
	return branches;
}

json_t *vs_stack_tree_json(struct vs_stack_tree *tree)
{
	return branches_json(&tree->pool, &tree->root);
}
