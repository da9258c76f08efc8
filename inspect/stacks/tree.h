/* The captured threads' stacks, merged from their outermost frames on. */
#ifndef VS_INSPECT_STACKS_TREE_H
#define VS_INSPECT_STACKS_TREE_H

#include "replay/model/names.h"

#include <jansson.h>

/* A frame, with all the threads that pass through it. */
struct vs_stack_node {
	const char *text;
	struct vs_processes ranks;
	size_t threads;
	bool has_own_line; /* one of them is the program's, and not a library's */
	VS_ARRAY(struct vs_stack_node *)
	children;	 /* the program's first, and then by their ranks */
	size_t left_out; /* so many of the last children are not shown */
};

struct vs_stack_tree {
	struct vs_stack_node root; /* has no text. A leaf is what its threads were doing */
	struct vs_pool pool;
};

/* Of each thread's latest capture. `is_whole` is as for vs_code_frames(). */
void vs_make_stack_tree(struct vs_stack_tree *tree, const struct vs_job *job, bool is_whole);
void vs_stack_tree_clear(struct vs_stack_tree *tree);

/*
 * Leaves out all but `branches` at each fork, and more to come to about `frames` in all. The rarest
 * and the commonest stay.
 */
void vs_prune_stack_tree(struct vs_stack_tree *tree, size_t branches, size_t frames);

void vs_print_stack_tree(struct vs_stack_tree *tree);
/* An array of branches: `frames` up to the next fork, `ranks`, `who`, `threads` and `branches`. */
json_t *vs_stack_tree_json(struct vs_stack_tree *tree);
/* A fork: its `branches`, without `ranks`, and in `more` words on those left out. */
json_t *vs_short_stack_tree_json(struct vs_stack_tree *tree);

#endif
