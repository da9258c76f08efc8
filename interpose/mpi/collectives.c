/* Collectives. An argument is read only on the ranks where the standard makes it significant. */
#include "interpose/mpi/call.h"

/* An event must fit a ring. Larger communicators go without sizes by peer. */
#define MAX_PEERS 2048

/* The letters of one side's arguments. */
struct side {
	char buffer, count, counts, type, types;
};

static const struct side send_side = { 'b', 'c', 'v', 't', 'w' };
static const struct side recv_side = { 'B', 'C', 'V', 'T', 'W' };

struct sizes {
	int64_t bytes;
	int64_t *by_peer;
	uint16_t peers;
};

static int64_t bytes_of(int64_t count, int64_t type_size, int64_t *bad_count)
{
	int64_t bytes;

	if (count < 0 && !*bad_count)
		*bad_count = count;
	if (count < 0 || type_size < 0 || __builtin_mul_overflow(count, type_size, &bytes))
		return VS_NO_SIZE;
	return bytes;
}

static void read_by_peer(const struct vs_call *call, const struct side *side, int peers,
			 struct sizes *sizes, int64_t *bad_count)
{
	const void *counts = vs_pointer(call, side->counts), *types = vs_pointer(call, side->types);
	int64_t type_size = -1;

	if (!counts || !sizes->by_peer || peers > MAX_PEERS)
		return;
	if (vs_has(call, side->type))
		type_size = vs_use_type(vs_handle(vs_word(call, side->type))).size;
	for (int i = 0; i < peers; i++) {
		int64_t count =
			call->hook->large ? ((const int64_t *)counts)[i] : ((const int *)counts)[i];

		if (types)
			type_size =
				count > 0 ? vs_use_type(vs_handle_at(types, (size_t)i)).size : 0;
		sizes->by_peer[sizes->peers++] = bytes_of(count, type_size, bad_count);
	}
}

static void read_side(const struct vs_call *call, const struct side *side, int peers,
		      struct sizes *sizes, int64_t *bad_count)
{
	/* A reduction has one count, which holds in place too. */
	if (vs_has(call, side->buffer) && vs_word(call, side->buffer) == vs_abi.in_place &&
	    call->info->variety != VS_IS_REDUCE)
		return;
	if (vs_has(call, side->count))
		sizes->bytes =
			bytes_of(vs_count(call, side->count),
				 vs_use_type(vs_handle(vs_word(call, side->type))).size, bad_count);
	else
		read_by_peer(call, side, peers, sizes, bad_count);
}

static void read_sizes(struct vs_call *call, struct vs_ev_mpi_collective *event)
{
	const struct vs_comm *comm = call->work.comm;
	enum vs_mpi_variety variety = call->info->variety;
	bool inter = comm->remote.size > 0;
	int peers = inter && variety != VS_IS_REDUCE ? comm->remote.size : comm->local.size;
	bool is_root =
		event->root == VS_ROOT || (!inter && comm->rank >= 0 && event->root == comm->rank);
	bool is_leaf = event->root != VS_ROOT;
	size_t room = (size_t)MIN(peers, MAX_PEERS);
	int64_t *by_peer = vs_call_buffer(call, VS_SIZES, 2 * room * sizeof(*by_peer));
	struct sizes send = { VS_NO_SIZE, by_peer, 0 };
	struct sizes recv = { VS_NO_SIZE, by_peer ? by_peer + room : NULL, 0 };

	if (event->root != VS_PROC_NULL) {
		if (variety == VS_IS_GATHER ? is_leaf : variety != VS_IS_SCATTER || is_root)
			read_side(call, &send_side, peers, &send, &event->bad_count);
		if (variety == VS_IS_SCATTER ? is_leaf : variety != VS_IS_GATHER || is_root)
			read_side(call, &recv_side, peers, &recv, &event->bad_count);
	}
	event->send_bytes = send.bytes;
	event->send_sizes = send.by_peer;
	event->send_sizes_len = send.peers;
	event->recv_bytes = recv.bytes;
	event->recv_sizes = recv.by_peer;
	event->recv_sizes_len = recv.peers;
}

/* The special roots exist only on intercommunicators. Elsewhere they are mistakes. */
static int read_root(const struct vs_call *call)
{
	const struct vs_comm *comm = call->work.comm;
	int root = vs_int(call, 'r');

	if (!vs_has(call, 'r'))
		return VS_NO_RANK;
	if (root == vs_abi.any_source || (comm->rank >= 0 && !comm->remote.size))
		return root;
	return vs_abi_rank(root);
}

static void open_collective(struct vs_call *call)
{
	struct vs_comm *comm = vs_call_comm(call);
	struct vs_ev_mpi_collective *event = &call->collective;
	struct vs_work *work = &call->work;

	*event = (struct vs_ev_mpi_collective){ VS_CALL_FIELDS(call), .comm = comm->id,
						.root = read_root(call), .op_id = vs_new_op(call) };
	if (comm->id)
		event->coll_seq = call->coll_seq = vs_shared_add(&comm->collectives, 1);
	if (vs_has(call, 'o'))
		event->op = vs_abi_op(vs_handle(vs_word(call, 'o')));
	if (vs_mpi_subject(call->info) == VS_COMMUNICATOR) {
		read_sizes(call, event);
	} else {
		/* Of all their arguments, only a file's new size must be the same on every rank. */
		bool has_size = call->info->variety == VS_IS_IO && vs_has(call, 'z');

		event->send_bytes = has_size ? (int64_t)vs_word(call, 'z') : VS_NO_SIZE;
		event->recv_bytes = VS_NO_SIZE;
	}
	vs_self.call = vs_emit_mpi_collective(vs_self.tid, VS_OPENS_CALL, event);
	work->collective = event;
	work->op = event->op_id;
	work->tid = vs_self.tid;
	work->origin = vs_origin_of(vs_self.call);
}

static void finish_collective(struct vs_call *call, enum vs_mpi_error error)
{
	bool is_persistent = call->info->kind == VS_KIND_COLLECTIVE_INIT;

	if (error)
		return;
	vs_call_add_comm(call);
	if (vs_has(call, 'F'))
		vs_comm_freed(call->work.comm);
	/* The making of a persistent collective is over. Its starts are not followed. */
	if (is_persistent) {
		call->work.collective = NULL;
		call->work.op = 0;
	}
	vs_call_add_request(call, is_persistent);
}

const struct vs_steps vs_collective_steps = { NULL, open_collective, finish_collective };
