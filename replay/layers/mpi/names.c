#include "replay/layers/mpi/names.h"

#include "replay/layers/mpi/partitions.h"
#include "tracepoints/schema.h"

const char *vs_tag_name(struct vs_pool *pool, int tag)
{
	return tag == VS_ANY ? "any tag" : vs_text(pool, "tag %d", tag);
}

static const char *bytes_text(struct vs_pool *pool, int64_t bytes)
{
	return bytes < 0 ? NULL : vs_counted(pool, bytes, "byte");
}

static const char *peer_text(struct vs_pool *pool, const struct vs_op *op)
{
	const char *name = vs_member_name(pool, op->comm, op->peer);

	if (op->any_source && op->peer != VS_ANY)
		name = vs_text(pool, "any rank (it was %s)", name);
	return vs_text(pool, "%s %s", op->kind == VS_SEND ? "to" : "from", name);
}

static const char *root_text(struct vs_pool *pool, const struct vs_comm *comm, int root)
{
	if (root == VS_NO_RANK)
		return NULL;
	if (root == VS_ROOT || root == VS_PROC_NULL)
		return root == VS_ROOT ? "root MPI_ROOT" : "root MPI_PROC_NULL";
	if (root >= 0 && root < comm->size && comm->first_group == comm->size &&
	    vs_rank_of_member(comm, root) != root)
		return vs_text(pool, "root %d (%s)", root, vs_member_name(pool, comm, root));
	return vs_text(pool, "root %d", root);
}

const char *vs_part_details(struct vs_pool *pool, const struct vs_collective *collective,
			    int member)
{
	const struct vs_part *part = &collective->parts[member];
	enum vs_mpi_variety variety = vs_mpi_info(part->at.function)->variety;
	bool has_direction =
		variety != VS_IS_BCAST && variety != VS_IS_REDUCE && variety != VS_IS_IO;
	const char *sends =
		part->send_sizes ? "a size for each rank" : bytes_text(pool, part->send_bytes);
	const char *takes =
		part->recv_sizes ? "a size for each rank" : bytes_text(pool, part->recv_bytes);
	const char *text =
		vs_text(pool, "#%u on %s", collective->seq, vs_comm_name(pool, collective->comm));

	text = vs_join(pool, text, ", ", root_text(pool, collective->comm, part->root));
	text = vs_join(pool, text, has_direction ? ", sends " : ", ", sends);
	text = vs_join(pool, text, ", receives ", takes);
	return vs_join(pool, text, ", ", part->op ? vs_mpi_op_name(part->op) : NULL);
}

static const char *partitions_text(struct vs_pool *pool, const struct vs_op *op)
{
	const char *text = vs_counted(pool, op->partitions->count, "partition");

	if (op->kind != VS_SEND || !op->partitions->unready)
		return text;
	return vs_text(pool, "%s (%u not ready)", text, op->partitions->unready);
}

const char *vs_op_details(struct vs_pool *pool, const struct vs_op *op)
{
	const char *size = bytes_text(pool, op->bytes);

	if (op->kind == VS_COLLECTIVE)
		return op->collective ? vs_part_details(pool, op->collective, op->self)
				      : vs_text(pool, "on %s", vs_comm_name(pool, op->comm));
	if (op->kind == VS_ONE_SIDED)
		return vs_rma_details(pool, op->access);
	if (op->kind == VS_LOCAL_OP)
		return vs_mpi_info(op->at.function)->variety == VS_IS_IO ? "on a file"
									 : "of buffered sends";
	if (op->partitions)
		size = vs_join(pool, size, " in ", partitions_text(pool, op));
	else if (size && op->kind == VS_RECEIVE)
		size = vs_text(pool, "up to %s", size);
	return vs_text(pool, "%s, %s, on %s", vs_join(pool, size, " ", peer_text(pool, op)),
		       vs_tag_name(pool, op->tag), vs_comm_name(pool, op->comm));
}

const char *vs_op_phrase(struct vs_pool *pool, const struct vs_op *op)
{
	if (op->kind == VS_COLLECTIVE || op->kind == VS_ONE_SIDED || op->kind == VS_LOCAL_OP)
		return vs_call_name(pool, &op->at);
	return vs_text(pool, "%s %s with %s", op->kind == VS_SEND ? "its send" : "a message",
		       peer_text(pool, op), vs_tag_name(pool, op->tag));
}
