#include "analyzers/mpi/pending.h"

#include <sys/param.h>

struct node {
	struct vs_interval bounds;
	struct vs_busy_buffer buffer;
};

static const void *owner_of(const struct vs_busy_buffer *buffer)
{
	return buffer->op ? (const void *)buffer->op : buffer->access;
}

static void put_owner(const struct vs_busy_buffer *buffer)
{
	if (buffer->op)
		vs_op_put(buffer->op);
	else
		vs_rma_put(buffer->access);
}

static void free_node(void *node)
{
	put_owner(&((struct node *)node)->buffer);
	free(node);
}

bool vs_is_lost_from_view(const struct vs_op *op)
{
	return op->done ? op->cancelled
			: vs_map_get(&vs_mpi(op->at.process)->ops, VS_KEY(op->id)) != op;
}

static void remove_one_of_few(struct vs_pending *pending, struct vs_busy_buffer *buffer)
{
	put_owner(buffer);
	*buffer = pending->few[--pending->few_count];
	pending->count--;
}

static void remove_one_of_many(struct vs_pending *pending, const void *owner, bool is_written)
{
	struct node *node =
		vs_map_take(&pending->many_by_owner, VS_KEY((uintptr_t)owner, is_written));

	if (!node)
		return;
	vs_intervals_remove(&pending->many[is_written], &node->bounds);
	free_node(node);
	pending->count--;
}

/* The model tells nobody when it loses sight of an operation. */
static void sweep(struct vs_pending *pending)
{
	for (size_t i = pending->few_count; i--;)
		if (pending->few[i].op && vs_is_lost_from_view(pending->few[i].op))
			remove_one_of_few(pending, &pending->few[i]);
	VS_EACH_VALUE(struct node, node, pending->many_by_owner)
		if (node->buffer.op && vs_is_lost_from_view(node->buffer.op))
			remove_one_of_many(pending, node->buffer.op, node->buffer.is_written);
	pending->next_sweep = MAX(2 * pending->count, VS_FEW_BUFFERS);
}

void vs_pending_add(struct vs_pending *pending, const struct vs_busy_buffer *buffer)
{
	struct node *node;

	if (pending->count >= pending->next_sweep)
		sweep(pending);
	if (buffer->op)
		vs_op_get(buffer->op);
	else
		vs_rma_get(buffer->access);
	pending->count++;
	if (pending->few_count < VS_FEW_BUFFERS) {
		pending->few[pending->few_count++] = *buffer;
		return;
	}
	node = VS_NEW(struct node);
	*node = (struct node){ { .from = buffer->from, .to = buffer->to }, *buffer };
	vs_intervals_add(&pending->many[buffer->is_written], &node->bounds);
	vs_map_put(&pending->many_by_owner, VS_KEY((uintptr_t)owner_of(buffer), buffer->is_written),
		   node);
}

void vs_pending_remove(struct vs_pending *pending, const void *owner)
{
	for (size_t i = pending->few_count; i--;)
		if (owner_of(&pending->few[i]) == owner)
			remove_one_of_few(pending, &pending->few[i]);
	for (int is_written = 0; is_written < 2; is_written++)
		if (pending->many[is_written].count)
			remove_one_of_many(pending, owner, is_written);
}

void vs_pending_clear(struct vs_pending *pending)
{
	while (pending->few_count)
		remove_one_of_few(pending, pending->few);
	vs_intervals_clear(&pending->many[false], free_node);
	vs_intervals_clear(&pending->many[true], free_node);
	vs_map_clear(&pending->many_by_owner, NULL);
}

static size_t add_rivals(const struct vs_intervals *set, const struct vs_busy_buffer *buffer,
			 const struct vs_busy_buffer **found, size_t room)
{
	struct vs_interval *nodes[VS_FEW_BUFFERS];
	size_t count = vs_intervals_find(set, buffer->from, buffer->to, nodes, room);

	for (size_t i = 0; i < count; i++)
		found[i] = &((struct node *)nodes[i])->buffer;
	return count;
}

size_t vs_pending_rivals(const struct vs_pending *pending, const struct vs_busy_buffer *buffer,
			 const struct vs_busy_buffer *found[VS_FEW_BUFFERS])
{
	size_t count = 0;

	for (const struct vs_busy_buffer *other = pending->few;
	     other < pending->few + pending->few_count; other++)
		if (other->from < buffer->to && buffer->from < other->to &&
		    (other->is_written || buffer->is_written))
			found[count++] = other;
	if (pending->count == pending->few_count)
		return count;
	count += add_rivals(&pending->many[true], buffer, found + count, VS_FEW_BUFFERS - count);
	if (buffer->is_written)
		count += add_rivals(&pending->many[false], buffer, found + count,
				    VS_FEW_BUFFERS - count);
	return count;
}
