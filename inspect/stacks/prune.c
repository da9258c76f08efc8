/* Bounds what is shown of a tree whose ranks are in very many places. */
#include "inspect/stacks/tree.h"

#include <sys/param.h>

/* A fork shows a branch for each so many frames that it may take. */
#define FRAMES_A_BRANCH 4

/* Makes the commonest of the children from `at` on the first of them. */
static void bring_commonest(struct vs_stack_node *fork, size_t at)
{
	struct vs_stack_node **children = fork->children.at, *commonest;
	size_t best = at;

	for (size_t i = at; i < fork->children.len; i++)
		if (children[i]->ranks.all.len > children[best]->ranks.all.len)
			best = i;
	commonest = children[best];
	for (; best > at; best--)
		children[best] = children[best - 1];
	children[at] = commonest;
}

/* Returns the frames that are shown below the fork. What a branch leaves goes to the next. */
/* NOLINTNEXTLINE(misc-no-recursion): the tree's depth is bounded */
static size_t prune(struct vs_stack_node *fork, size_t branches, size_t frames)
{
	size_t shown = MIN(MIN(fork->children.len, branches), frames / FRAMES_A_BRANCH), used = 0;

	fork->left_out = fork->children.len - shown;
	for (size_t i = shown - (shown + 2) / 4; fork->left_out && i < shown; i++)
		bring_commonest(fork, i);
	for (size_t i = 0; i < shown; i++) {
		struct vs_stack_node *node = fork->children.at[i];
		size_t share = (frames - MIN(used, frames)) / (shown - i), own = 1;

		for (; node->children.len == 1; own++)
			node = node->children.at[0];
		used += own + prune(node, branches, share - MIN(own, share));
	}
	return used;
}

void vs_prune_stack_tree(struct vs_stack_tree *tree, size_t branches, size_t frames)
{
	prune(&tree->root, branches, frames);
}
