#include "inspect/stacks/tree.h"

#include "replay/model/samples.h"

#include <string.h>

/* Twice what a recorder takes, for inlined functions. It bounds each walk of the tree. */
#define MAX_DEPTH 256

static struct vs_stack_node *enter(struct vs_pool *pool, struct vs_map *nodes,
				   struct vs_stack_node *parent, const char *text,
				   const struct vs_thread *thread)
{
	struct vs_stack_node *node = vs_map_ensure(
		nodes, VS_KEY((uintptr_t)parent, vs_digest(text, strlen(text))), sizeof(*node));

	if (!node->threads++) {
		VS_PUSH(parent->children, node);
		node->text = vs_text(pool, "%s", text);
	}
	node->has_own_line = node->has_own_line || vs_site_of(&thread->captured).line;
	vs_processes_add(&node->ranks, thread->captured.process);
	return node;
}

static const char *activity_of(struct vs_pool *pool, const struct vs_thread *thread)
{
	if (thread->lock)
		return thread->lock == VS_LOCK_MUTEX ? "(waiting for a mutex)"
						     : "(waiting for a critical section)";
	if (thread->captured.site && thread->state == 'S')
		return "(sleeping)";
	return vs_text(pool, "(%s%s)", vs_captured_state(pool, thread),
		       thread->captured.site ? "" : "; no stack");
}

static void add_thread(struct vs_stack_tree *tree, struct vs_map *nodes,
		       const struct vs_thread *thread, bool is_whole)
{
	const struct vs_process *process = thread->captured.process;
	struct vs_pool pool = { 0 };
	VS_FREED struct vs_frame_texts frames = vs_code_frames(
		&pool, process->code, process->job->symbols, thread->captured.site, is_whole);
	struct vs_stack_node *node = &tree->root;

	for (size_t i = frames.all.len > MAX_DEPTH ? frames.all.len - MAX_DEPTH : 0;
	     i < frames.all.len; i++)
		node = enter(&tree->pool, nodes, node, frames.all.at[i], thread);
	enter(&tree->pool, nodes, node, activity_of(&pool, thread), thread);
	vs_pool_clear(&pool);
}

static int by_interest(const void *a, const void *b)
{
	const struct vs_stack_node *p = *(struct vs_stack_node *const *)a;
	const struct vs_stack_node *q = *(struct vs_stack_node *const *)b;

	return VS_COMPARE(q->has_own_line, p->has_own_line)
		       ?: VS_COMPARE(p->ranks.all.len, q->ranks.all.len)
		       ?: VS_COMPARE(p->ranks.all.at[0]->rank, q->ranks.all.at[0]->rank)
		       ?: strcmp(p->text, q->text);
}

void vs_make_stack_tree(struct vs_stack_tree *tree, const struct vs_job *job, bool is_whole)
{
	VS_LOCAL_MAP(nodes);

	*tree = (struct vs_stack_tree){ 0 };
	VS_EACH(process, job->processes) {
		VS_EACH_VALUE(struct vs_thread, thread, (*process)->threads)
			if (thread->captured.process)
				add_thread(tree, &nodes, thread, is_whole);
	}
	VS_EACH_VALUE(struct vs_stack_node, node, nodes)
		vs_processes_settle(&node->ranks);
	VS_EACH_VALUE(struct vs_stack_node, node, nodes)
		VS_SORT(node->children, by_interest);
	VS_SORT(tree->root.children, by_interest);
}

/* NOLINTNEXTLINE(misc-no-recursion): see MAX_DEPTH */
static void clear_node(struct vs_stack_node *node)
{
	VS_EACH(child, node->children) {
		clear_node(*child);
		free(*child);
	}
	free(node->children.at);
	vs_processes_clear(&node->ranks);
}

void vs_stack_tree_clear(struct vs_stack_tree *tree)
{
	clear_node(&tree->root);
	vs_pool_clear(&tree->pool);
}
