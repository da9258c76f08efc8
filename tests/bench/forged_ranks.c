#include "tests/bench/forged_ranks.h"

#include <stdlib.h>
#include <sys/param.h>

enum { DUPLICATE = 3, NEIGHBOURS };
enum { NEIGHBOURHOOD = 8, FIRST_QPN = 0x100, QPS = 3, LAP_NS = 20000, STEP_NS = 2000 };

struct forge *forge;
struct process *self;
int ranks, hosts;
uint32_t laps;
char host[VS_HOST_SIZE];
enum clock_fault clock_fault;

int left_of(int rank)
{
	return (rank + ranks - 1) % ranks;
}

int right_of(int rank)
{
	return (rank + 1) % ranks;
}

int host_of(int rank)
{
	return (int)((int64_t)rank * hosts / ranks);
}

int first_rank_on(int number)
{
	return (int)(((int64_t)number * ranks + hosts - 1) / hosts);
}

static uint32_t place_of(int rank)
{
	return (uint32_t)(rank - first_rank_on(host_of(rank)));
}

uint32_t pid_of(int rank)
{
	return RECORDER_PID + 1 + place_of(rank);
}

uint32_t qpn_of(int rank, int qp)
{
	return FIRST_QPN + QPS * place_of(rank) + (uint32_t)(qp - TO_LEFT);
}

uint64_t start_of(uint32_t lap)
{
	return 2 * VS_SECOND + (uint64_t)lap * LAP_NS;
}

void emit(enum vs_event_id id, struct vs_head *event)
{
	*event = (struct vs_head){
		.seq = ++self->seq, .tid = self->pid, .call = self->call, .process = self->pid
	};
	event->setup_seq = vs_event_is_setup(id) ? ++self->setup_seq : 0;
	if (!self->is_muted)
		forge_event(forge, reading_at(self->now), id, event);
}

/* Ranks take each step at slightly different times, as real ones do. */
/* A steered clock falls behind in the middle of the run, and then catches up; or the reverse. */
uint64_t reading_at(uint64_t time)
{
	uint64_t from = start_of(laps / 3), to = start_of(laps / 6 * 5);

	if (clock_fault == IS_STEERED && time > from && time < to)
		return time - MIN(time - from, to - time) / 100;
	if (clock_fault == IS_HURRIED && time > from && time < to)
		return time + MIN(time - from, to - time) / 100;
	return time + (clock_fault == IS_AHEAD	     ? VS_MS
		       : clock_fault == IS_FAR_AHEAD ? 5 * VS_SECOND
						     : 0);
}

void step(uint32_t lap, int number)
{
	self->now = start_of(lap) + (uint64_t)(number * STEP_NS + random() % STEP_NS);
}

void open_call(void)
{
	self->call = self->seq + 1;
}

void close_call(void)
{
	EMIT(mpi_exit, .error = VS_MPI_SUCCESS);
	self->call = 0;
}

void connect_qp(int rank, int qp, int peer, uint32_t peer_qpn)
{
	EMIT(qp_create, .qp = qp, .context = CONTEXT, .pd = PD, .qpn = qpn_of(rank, qp),
	     .type = IBV_QPT_RC, .send_cq = CQ, .recv_cq = CQ, .max_send_wr = DEPTH,
	     .max_recv_wr = DEPTH, .max_send_sge = 1, .max_recv_sge = 1);
	EMIT(qp_modify, .qp = qp, .mask = IBV_QP_STATE | IBV_QP_PORT, .state = IBV_QPS_INIT,
	     .port = 1);
	EMIT(qp_modify, .qp = qp,
	     .mask = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
	     .state = IBV_QPS_RTR, .path_mtu = 4096, .dest_qp_num = peer_qpn,
	     .dlid = host_of(peer) + 1, .ah_port = 1);
	EMIT(qp_modify, .qp = qp, .mask = IBV_QP_STATE | IBV_QP_SQ_PSN, .state = IBV_QPS_RTS);
}

static void post_receive(uint32_t number)
{
	EMIT(post_recv, .queue = TO_LEFT, .wqe = number, .wr_id = number % DEPTH,
	     ONE_SGE(BUFFER + number % DEPTH * BYTES));
}

static void describe_type(uint32_t type, enum vs_basic basic, int64_t size)
{
	const int64_t piece[VS_PIECE_WORDS] = { basic, size, 1 };

	EMIT(mpi_type, .type = type, .basic = basic, .size = size, .extent = size,
	     .true_extent = size, .signature = piece, .signature_len = VS_RUN_WORDS,
	     .layout = piece, .layout_len = VS_PIECE_WORDS);
}

void begin(int rank)
{
	self->pid = pid_of(rank);
	self->now = VS_SECOND + (uint64_t)rank;
	EMIT(process_start, .format = VS_FORMAT, .run = RUN, .host = host, .pid = self->pid,
	     .rank = rank, .ranks = ranks, .program = "forged", .uses_mpi = true,
	     .memlock = UINT64_MAX);
	open_call();
	EMIT(mpi_enter, .function = VS_MPI_Init);
	EMIT(device_open, .context = CONTEXT, .device = "forged0", .guid = host_of(rank) + 1,
	     .ports = 2);
	EMIT(port, .context = CONTEXT, .port = 1, .state = IBV_PORT_ACTIVE,
	     .link_layer = IBV_LINK_LAYER_INFINIBAND, .lid = host_of(rank) + 1, .active_mtu = 4096,
	     .max_msg_sz = 1 << 30);
	EMIT(port, .context = CONTEXT, .port = 2, .state = IBV_PORT_DOWN,
	     .link_layer = IBV_LINK_LAYER_INFINIBAND);
	EMIT(pd_alloc, .pd = PD, .context = CONTEXT);
	EMIT(cq_create, .cq = CQ, .context = CONTEXT, .cqe = 4 * DEPTH);
	EMIT(mr_reg, .mr = REGION, .pd = PD, .addr = BUFFER, .iova = BUFFER, .length = BUFFER,
	     .access = IBV_ACCESS_LOCAL_WRITE, .lkey = KEY, .rkey = KEY);
	connect_qp(rank, TO_LEFT, left_of(rank), qpn_of(left_of(rank), TO_RIGHT));
	connect_qp(rank, TO_RIGHT, right_of(rank), qpn_of(right_of(rank), TO_LEFT));
	for (uint32_t number = 1; number <= DEPTH; number++)
		post_receive(number);
	EMIT(mpi_init, .rank = rank, .ranks = ranks, .tag_ub = INT16_MAX, .library = "forged");
	EMIT(mpi_comm, .comm = WORLD, .rank = rank, .members = (int32_t[]){ 0, ranks, 1 },
	     .members_len = 3);
	describe_type(CHARS, VS_BASIC_CHAR, 1);
	describe_type(DOUBLES, VS_BASIC_DOUBLE, 8);
	close_call();
}

static void make_comm(uint32_t comm, enum vs_mpi_function function, int rank, int first, int size)
{
	uint32_t number = ++self->collectives;

	self->now = VS_SECOND + 20 * VS_MS * number + (uint64_t)rank;
	open_call();
	EMIT(mpi_collective, .function = function, .comm = WORLD, .coll_seq = number,
	     .root = VS_NO_RANK, .send_bytes = VS_NO_SIZE, .recv_bytes = VS_NO_SIZE,
	     .op_id = ++self->ops);
	self->now += 10 * VS_MS;
	EMIT(mpi_comm, .comm = comm, .function = function, .parent = WORLD, .parent_seq = number,
	     .rank = rank - first, .members = (int32_t[]){ first, size, 1 }, .members_len = 3,
	     .lineage = number);
	close_call();
}

void make_comms(int rank)
{
	int first = rank - rank % NEIGHBOURHOOD;

	make_comm(DUPLICATE, VS_MPI_Comm_dup, rank, 0, ranks);
	make_comm(NEIGHBOURS, VS_MPI_Comm_split, rank, first, MIN(NEIGHBOURHOOD, ranks - first));
}

static void exchange(uint32_t lap, int rank)
{
	int left = left_of(rank), right = right_of(rank);

	step(lap, 0);
	open_call();
	EMIT(mpi_send, .function = VS_MPI_Sendrecv, .comm = WORLD, .peer = right, .count = BYTES,
	     .type_size = 1, .type = CHARS, .buffer = BUFFER, .channel_seq = lap,
	     .op_id = ++self->ops);
	EMIT(mpi_recv, .function = VS_MPI_Sendrecv, .comm = WORLD, .peer = left, .count = BYTES,
	     .type_size = 1, .type = CHARS, .buffer = BUFFER + BYTES, .op_id = ++self->ops);
	step(lap, 1);
	EMIT(post_send, .qp = TO_RIGHT, .wqe = lap, .wr_id = DEPTH, .opcode = IBV_WR_SEND,
	     .flags = IBV_SEND_SIGNALED, ONE_SGE(BUFFER + DEPTH * BYTES));
	step(lap, 3);
	EMIT(completion, .cq = CQ, .cqe = 2 * lap - 1, .wr_id = DEPTH, .opcode = IBV_WC_SEND,
	     .qpn = qpn_of(rank, TO_RIGHT));
	step(lap, 4);
	EMIT(completion, .cq = CQ, .cqe = 2 * lap, .wr_id = lap % DEPTH, .opcode = IBV_WC_RECV,
	     .qpn = qpn_of(rank, TO_LEFT), .byte_len = BYTES);
	post_receive(lap + DEPTH);
	EMIT(mpi_done, .op = self->ops, .source = left, .bytes = BYTES, .channel_seq = lap);
	close_call();
}

void enter_reduction(void)
{
	open_call();
	EMIT(mpi_collective, .function = VS_MPI_Allreduce, .comm = WORLD,
	     .coll_seq = ++self->collectives, .root = VS_NO_RANK, .op = VS_OP_SUM, .send_bytes = 8,
	     .recv_bytes = 8, .send_type = DOUBLES, .recv_type = DOUBLES, .send_buffer = BUFFER,
	     .recv_buffer = BUFFER + BYTES, .send_count = 1, .recv_count = 1, .op_id = ++self->ops);
}

void run_lap(uint32_t lap, int rank)
{
	exchange(lap, rank);
	if (lap % LAPS_PER_REDUCTION)
		return;
	step(lap, 6);
	enter_reduction();
	step(lap, 8);
	close_call();
}
