/* The ids of operations. A thread takes a block at a time, and so seldom writes what is shared. */
#include "interpose/mpi/call.h"

#define BLOCKS (UINT32_MAX / VS_OP_BLOCK + 1)
/* More blocks in a row are in use only if the program leaks requests without end. */
#define MAX_TRIES 1024

static _Atomic uint64_t blocks_taken;

static bool lies_in(uint32_t op, uint32_t block)
{
	return op && op / VS_OP_BLOCK == block;
}

static bool is_in_use(uint32_t block)
{
	size_t count;

	/* An open call's two operations may lie on both sides of a change of blocks. */
	for (const struct vs_call *call = vs_threads; call; call = call->next)
		if (lies_in(VS_PEEK(call->last_op), block) ||
		    lies_in(VS_PEEK(call->op_of_former_block), block))
			return true;
	for (const struct vs_request *open = vs_open_requests(&count); open; open = open->newer)
		if (lies_in(open->work.op, block) || lies_in(open->work.recv_op, block))
			return true;
	return false;
}

/* A busy rank uses up all ids in an hour, and a receive may stay open for longer. */
static uint32_t take_block_again(uint32_t block)
{
	bool alone = vs_lock_requests();

	for (int tries = 0; tries < MAX_TRIES && is_in_use(block); tries++)
		block = blocks_taken++ % BLOCKS;
	vs_unlock_requests(alone);
	return block;
}

uint32_t vs_take_op_block(struct vs_call *call)
{
	uint64_t taken = blocks_taken++;
	uint32_t block = taken < BLOCKS ? (uint32_t)taken : take_block_again(taken % BLOCKS);

	VS_POKE(call->op_of_former_block, VS_PEEK(call->last_op));
	return block * VS_OP_BLOCK + 1;
}
