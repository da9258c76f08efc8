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

static size_t count_shown(const struct vs_stack_node *fork)
{
	return fork->children.len - fork->left_out;
}

/* "12 more branches, of ranks 4-80"; or NULL. */
static const char *left_out_text(struct vs_pool *pool, const struct vs_stack_node *fork)
{
	VS_LOCAL_SET(ranks);

	if (!fork->left_out)
		return NULL;
	for (size_t i = count_shown(fork); i < fork->children.len; i++) {
		VS_EACH(process, fork->children.at[i]->ranks.all)
			vs_processes_add(&ranks, *process);
	}
	return vs_text(pool, "%zu more %s, of %s", fork->left_out,
		       fork->left_out == 1 ? "branch" : "branches", vs_ranks_name(pool, &ranks));
}

static void print_left_out(struct vs_pool *pool, const struct vs_stack_node *fork, int indent)
{
	if (fork->left_out)
		vs_print_line("%*sand %s; --json lists them", indent, "",
			      left_out_text(pool, fork));
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree's depth is bounded */
static void print_branch(struct vs_pool *pool, struct vs_stack_node *node, int indent)
{
	vs_print_line("%*s%s:", indent, "", who_of(pool, node));
	do
		vs_print_line("%*s%s", indent + 2, "", node->text);
	while (step_down(&node));
	for (size_t i = 0; i < count_shown(node); i++)
		print_branch(pool, node->children.at[i], indent + 2);
	print_left_out(pool, node, indent + 2);
}

void vs_print_stack_tree(struct vs_stack_tree *tree)
{
	for (size_t i = 0; i < count_shown(&tree->root); i++) {
		if (i)
			vs_print_line("%s", "");
		print_branch(&tree->pool, tree->root.children.at[i], 0);
	}
	if (tree->root.left_out)
		vs_print_line("%s", "");
	print_left_out(&tree->pool, &tree->root, 0);
}

/* Steps down to the end of the branch. */
static json_t *frames_json(struct vs_stack_node **node)
{
	json_t *frames = json_array();

	do
		json_array_append_new(frames, vs_json_text((*node)->text));
	while (step_down(node));
	return frames;
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree's depth is bounded */
static json_t *branches_json(struct vs_pool *pool, const struct vs_stack_node *fork)
{
	json_t *branches = json_array();

	VS_EACH(child, fork->children) {
		struct vs_stack_node *node = *child;
		json_t *frames = frames_json(&node);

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

/* NOLINTNEXTLINE(misc-no-recursion): the tree's depth is bounded */
static json_t *short_fork_json(struct vs_pool *pool, const struct vs_stack_node *fork)
{
	json_t *branches = json_array();

	for (size_t i = 0; i < count_shown(fork); i++) {
		struct vs_stack_node *node = fork->children.at[i];
		json_t *frames = frames_json(&node), *branch = short_fork_json(pool, node);

		json_object_update_new(branch,
				       json_pack("{s:o, s:b, s:o}", "who",
						 vs_json_text(who_of(pool, node)), "has_own_line",
						 node->has_own_line, "frames", frames));
		json_array_append_new(branches, branch);
	}
	return json_pack("{s:o, s:o}", "branches", branches, "more",
			 vs_json_text(left_out_text(pool, fork)));
}

json_t *vs_short_stack_tree_json(struct vs_stack_tree *tree)
{
	return short_fork_json(&tree->pool, &tree->root);
}
