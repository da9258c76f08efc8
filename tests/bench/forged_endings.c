#include "tests/bench/forged_endings.h"

#include "base/units.h"
#include "tests/bench/forged_ranks.h"

#include <string.h>

int culprit(void)
{
	return ranks / 2;
}

static void receive(int peer, int tag)
{
	open_call();
	EMIT(mpi_recv, .function = VS_MPI_Recv, .comm = WORLD, .peer = peer, .tag = tag,
	     .count = BYTES, .type_size = 1, .type = CHARS, .buffer = BUFFER, .op_id = ++self->ops);
}

static void send_to(int rank, int peer, int tag)
{
	open_call();
	EMIT(mpi_send, .function = VS_MPI_Send, .comm = WORLD, .peer = peer, .tag = tag,
	     .count = BYTES, .type_size = 1, .type = CHARS, .buffer = BUFFER,
	     .channel_seq = peer == right_of(rank) ? laps + 1 : 1, .op_id = ++self->ops);
}

static void well(int rank)
{
	(void)rank;
	open_call();
	EMIT(mpi_enter, .function = VS_MPI_Finalize);
	step(laps + 1, 2);
	close_call();
	EMIT(process_exit, .code = 0);
}

static void deadlock(int rank)
{
	if (rank < 2)
		receive(1 - rank, 0);
	else
		enter_reduction();
}

static void cycle(int rank)
{
	const int three[] = { ranks / 6, ranks / 2, 5 * ranks / 6 };

	for (size_t i = 0; i < VS_COUNT(three); i++) {
		if (rank == three[i]) {
			receive(three[(i + 1) % VS_COUNT(three)], 0);
			return;
		}
	}
	enter_reduction();
}

/* The data never gets to the culprit, nor to those below it in a binomial tree. */
static void root(int rank)
{
	int wrong = culprit();

	open_call();
	EMIT(mpi_collective, .function = VS_MPI_Bcast, .comm = WORLD,
	     .coll_seq = ++self->collectives, .root = rank == wrong ? ranks - 1 : 0,
	     .send_bytes = rank ? VS_NO_SIZE : 8, .recv_bytes = rank ? 8 : VS_NO_SIZE,
	     .send_type = rank ? 0 : DOUBLES, .recv_type = rank ? DOUBLES : 0,
	     .send_buffer = rank ? 0 : BUFFER, .recv_buffer = rank ? BUFFER : 0,
	     .send_count = !rank, .recv_count = !!rank, .op_id = ++self->ops);
	if (rank >= wrong && rank < wrong + (wrong & -wrong))
		return;
	step(laps + 1, 2);
	close_call();
	enter_reduction();
}

/* Two ranks connect for their first message. Nobody answers it, so its retries run out. */
static void misconnected(int rank)
{
	int sender = culprit(), receiver = ranks / 6;

	if (rank == receiver) {
		receive(sender, 0);
		connect_qp(rank, ON_DEMAND, sender, qpn_of(sender, ON_DEMAND));
		EMIT(post_recv, .queue = ON_DEMAND, .wqe = 1, ONE_SGE(BUFFER + 2 * DEPTH * BYTES));
	} else if (rank == sender) {
		send_to(rank, receiver, 0);
		connect_qp(rank, ON_DEMAND, receiver, qpn_of(receiver, ON_DEMAND) | 0x800000);
		step(laps + 1, 2);
		EMIT(post_send, .qp = ON_DEMAND, .wqe = 1, .wr_id = DEPTH, .opcode = IBV_WR_SEND,
		     .flags = IBV_SEND_SIGNALED, ONE_SGE(BUFFER + DEPTH * BYTES));
		self->now += VS_SECOND / 2;
		EMIT(completion, .cq = CQ, .cqe = 2 * laps + 1, .wr_id = DEPTH,
		     .status = IBV_WC_RETRY_EXC_ERR, .qpn = qpn_of(rank, ON_DEMAND));
	} else {
		enter_reduction();
	}
}

static void absent(int rank)
{
	if (rank != culprit())
		enter_reduction();
}

static void ring(int rank)
{
	receive(left_of(rank), 0);
}

static void wildcards(int rank)
{
	(void)rank;
	receive(VS_ANY, 0);
}

static void tags(int rank)
{
	send_to(rank, right_of(rank), 1);
	close_call();
	receive(left_of(rank), 2);
}

/* All send to the first rank, which asks for another tag. */
static void funnel(int rank)
{
	if (rank) {
		send_to(rank, 0, 1);
		close_call();
		enter_reduction();
	} else {
		receive(VS_ANY, 2);
	}
}

const struct ending *ending_named(const char *name)
{
	static const struct ending endings[] = {
		{ "well", well, EXITS },
		{ "deadlock", deadlock, HANGS },
		{ "cycle", cycle, HANGS },
		{ "root", root, HANGS },
		{ "misconnected", misconnected, HANGS },
		{ "killed", absent, IS_KILLED },
		{ "stalled", absent, HANGS },
		{ "ring", ring, HANGS },
		{ "wildcards", wildcards, HANGS },
		{ "tags", tags, HANGS },
		{ "funnel", funnel, HANGS },
	};

	for (size_t i = 0; i < VS_COUNT(endings); i++)
		if (!strcmp(endings[i].name, name))
			return &endings[i];
	return NULL;
}
