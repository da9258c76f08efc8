/*
 * forged-job METADATA TRACE RANKS HOSTS EVENTS well|deadlock
 *
 * Writes the trace of a job that would be too large to run: ranks that pass messages round a ring
 * of RC connections, with a reduction now and then. METADATA is that of any recorded trace.
 */
#include "format/documents.h"
#include "format/heartbeat.h"
#include "tests/bench/forge.h"
#include "tracepoints/mpi_types.h"
#include "tracepoints/schema.h"

#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define RUN "00000000000000000000000000000001"
#define EMIT(name, ...) emit(VS_EV_##name, &(struct vs_ev_##name){ __VA_ARGS__ }.head)
#define ONE_SGE(address) \
	.sge_addr = &(uint64_t){ address }, .sge_length = &(uint32_t){ BYTES }, \
	.sge_lkey = &(uint32_t){ KEY }, .sge_addr_len = 1, .sge_length_len = 1, .sge_lkey_len = 1

enum { CONTEXT = 1, PD, CQ, REGION, TO_LEFT, TO_RIGHT };
enum { WORLD = 1, KEY = 0x100, BUFFER = 0x10000, BYTES = 64, DEPTH = 8, FIRST_PID = 1000 };
enum { CHARS = 1, DOUBLES };
enum { EVENTS_PER_LAP = 8, LAPS_PER_REDUCTION = 16, LAP_NS = 20000, STEP_NS = 2000 };

#define PACKET_SIZE (256 << 10)
#define FILE_SIZE (16 << 20)

struct process {
	uint32_t pid, seq, call, ops;
	uint64_t now;
};

static struct forge *forge;
static struct process processes[VS_MAX_RANKS], *self;
static int ranks, hosts;
static uint32_t laps;
static bool hangs;
static char host[VS_HOST_SIZE];

static void emit(enum vs_event_id id, struct vs_head *event)
{
	*event = (struct vs_head){
		.seq = ++self->seq, .tid = self->pid, .call = self->call, .process = self->pid
	};
	event->setup_seq = vs_event_is_setup(id) ? event->seq : 0;
	forge_event(forge, self->now, id, event);
}

static int left_of(int rank)
{
	return (rank + ranks - 1) % ranks;
}

static int right_of(int rank)
{
	return (rank + 1) % ranks;
}

static int host_of(int rank)
{
	return (int)((int64_t)rank * hosts / ranks);
}

static uint32_t qpn_of(int rank, int qp)
{
	return 2 * (uint32_t)rank + (uint32_t)qp;
}

static uint64_t start_of(uint32_t lap)
{
	return 2 * VS_SECOND + (uint64_t)lap * LAP_NS;
}

static void open_call(void)
{
	self->call = self->seq + 1;
}

static void close_call(void)
{
	EMIT(mpi_exit, .error = VS_MPI_SUCCESS);
	self->call = 0;
}

static void connect_qp(int rank, int qp, int peer)
{
	EMIT(qp_create, .qp = qp, .context = CONTEXT, .pd = PD, .qpn = qpn_of(rank, qp),
	     .type = IBV_QPT_RC, .send_cq = CQ, .recv_cq = CQ, .max_send_wr = DEPTH,
	     .max_recv_wr = DEPTH, .max_send_sge = 1, .max_recv_sge = 1);
	EMIT(qp_modify, .qp = qp, .mask = IBV_QP_STATE | IBV_QP_PORT, .state = IBV_QPS_INIT,
	     .port = 1);
	EMIT(qp_modify, .qp = qp,
	     .mask = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
	     .state = IBV_QPS_RTR, .path_mtu = 4096,
	     .dest_qp_num = qpn_of(peer, TO_LEFT + TO_RIGHT - qp), .dlid = host_of(peer) + 1,
	     .ah_port = 1);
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

static void begin(int rank)
{
	self = &processes[rank];
	self->pid = FIRST_PID + (uint32_t)rank;
	self->now = VS_SECOND + (uint64_t)rank;
	EMIT(process_start, .format = VS_FORMAT, .run = RUN, .host = host, .pid = self->pid,
	     .rank = rank, .ranks = ranks, .program = "forged", .uses_mpi = true,
	     .memlock = UINT64_MAX);
	open_call();
	EMIT(mpi_enter, .function = VS_MPI_Init);
	EMIT(device_open, .context = CONTEXT, .device = "forged0", .guid = host_of(rank) + 1,
	     .ports = 1);
	EMIT(port, .context = CONTEXT, .port = 1, .state = IBV_PORT_ACTIVE,
	     .link_layer = IBV_LINK_LAYER_INFINIBAND, .lid = host_of(rank) + 1, .active_mtu = 4096,
	     .max_msg_sz = 1 << 30);
	EMIT(pd_alloc, .pd = PD, .context = CONTEXT);
	EMIT(cq_create, .cq = CQ, .context = CONTEXT, .cqe = 4 * DEPTH);
	EMIT(mr_reg, .mr = REGION, .pd = PD, .addr = BUFFER, .iova = BUFFER, .length = BUFFER,
	     .access = IBV_ACCESS_LOCAL_WRITE, .lkey = KEY, .rkey = KEY);
	connect_qp(rank, TO_LEFT, left_of(rank));
	connect_qp(rank, TO_RIGHT, right_of(rank));
	for (uint32_t number = 1; number <= DEPTH; number++)
		post_receive(number);
	EMIT(mpi_init, .rank = rank, .ranks = ranks, .tag_ub = INT16_MAX, .library = "forged");
	EMIT(mpi_comm, .comm = WORLD, .rank = rank, .members = (int32_t[]){ 0, ranks, 1 },
	     .members_len = 3);
	describe_type(CHARS, VS_BASIC_CHAR, 1);
	describe_type(DOUBLES, VS_BASIC_DOUBLE, 8);
	close_call();
}

/* Ranks take each step at slightly different times, as real ones do. */
static void step(uint32_t lap, int number)
{
	self->now = start_of(lap) + (uint64_t)(number * STEP_NS + random() % STEP_NS);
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

static void enter_reduction(uint32_t number)
{
	open_call();
	EMIT(mpi_collective, .function = VS_MPI_Allreduce, .comm = WORLD, .coll_seq = number,
	     .root = VS_NO_RANK, .op = VS_OP_SUM, .send_bytes = 8, .recv_bytes = 8,
	     .send_type = DOUBLES, .recv_type = DOUBLES, .send_buffer = BUFFER,
	     .recv_buffer = BUFFER + BYTES, .send_count = 1, .recv_count = 1, .op_id = ++self->ops);
}

static void finish(int rank)
{
	self = &processes[rank];
	step(laps + 1, 0);
	if (hangs && rank >= 2) {
		enter_reduction(laps / LAPS_PER_REDUCTION + 1);
		return;
	}
	open_call();
	if (hangs) {
		EMIT(mpi_recv, .function = VS_MPI_Recv, .comm = WORLD, .peer = 1 - rank, .count = 1,
		     .type_size = 4, .op_id = ++self->ops);
		return;
	}
	EMIT(mpi_enter, .function = VS_MPI_Finalize);
	step(laps + 1, 2);
	close_call();
	EMIT(process_exit, .code = 0);
}

static void run_lap(uint32_t lap, int rank)
{
	self = &processes[rank];
	exchange(lap, rank);
	if (lap % LAPS_PER_REDUCTION)
		return;
	step(lap, 6);
	enter_reduction(lap / LAPS_PER_REDUCTION);
	step(lap, 8);
	close_call();
}

static void begin_recorder(int first, int end)
{
	self->now = VS_SECOND / 2;
	EMIT(record_start, .format = VS_FORMAT, .run = RUN, .host = host, .command = "forged",
	     .rank = -1);
	for (int rank = first; rank < end; rank++)
		EMIT(process_seen, .pid = FIRST_PID + (uint32_t)rank, .rank = rank, .ranks = ranks);
}

static void finish_recorder(int first, int end)
{
	self->now = start_of(laps + 2) + (hangs ? 30 * VS_SECOND : 0);
	if (hangs) {
		EMIT(capture, .trigger = VS_TRIGGER_HANG);
		EMIT(job_ending, .trigger = VS_TRIGGER_HANG);
	}
	self->now += VS_MS;
	for (int rank = first; rank < end; rank++)
		EMIT(process_end, .pid = FIRST_PID + (uint32_t)rank, .ended_ns = self->now,
		     .status = hangs ? SIGTERM : 0, .events = processes[rank].seq);
	EMIT(record_end, .status = 0);
}

static void write_events(const char *folder, int first, int end)
{
	static struct process recorder;

	forge = forge_open(folder, (unsigned)host_of(first), PACKET_SIZE, FILE_SIZE);
	recorder = (struct process){ .pid = FIRST_PID + (uint32_t)ranks };
	self = &recorder;
	begin_recorder(first, end);
	for (int rank = first; rank < end; rank++)
		begin(rank);
	for (uint32_t lap = 1; lap <= laps; lap++) {
		forge_flush(forge);
		for (int rank = first; rank < end; rank++)
			run_lap(lap, rank);
	}
	for (int rank = first; rank < end; rank++)
		finish(rank);
	self = &recorder;
	finish_recorder(first, end);
	forge_close(forge);
}

/* Returns the next host's first rank. */
static int write_host(const char *trace, int first)
{
	struct vs_heartbeat heartbeat = { .identity.run = RUN,
					  .ranks = json_array(),
					  .size = -1,
					  .finished = true,
					  .ended = true };
	char folder[PATH_MAX];
	int end = first;

	snprintf(host, sizeof(host), "node%d", host_of(first));
	snprintf(heartbeat.host, sizeof(heartbeat.host), "%s", host);
	snprintf(heartbeat.part, sizeof(heartbeat.part), "host-%s", host);
	for (; end < ranks && host_of(end) == host_of(first); end++)
		json_array_append_new(heartbeat.ranks, json_integer(end));
	snprintf(folder, sizeof(folder), "%s/%s/" VS_EVENTS_PREFIX "1", trace, heartbeat.part);
	write_events(folder, first, end);
	heartbeat.clock_ns = (json_int_t)self->now;
	if (vs_write_heartbeat(&heartbeat, trace))
		errx(1, "cannot write the heartbeat of %s", host);
	vs_clear_heartbeat(&heartbeat);
	return end;
}

int main(int argc, char **argv)
{
	char path[PATH_MAX];

	if (argc == 7) {
		ranks = (int)strtol(argv[3], NULL, 10);
		hosts = (int)strtol(argv[4], NULL, 10);
	}
	if (ranks < 2 || ranks > VS_MAX_RANKS || hosts < 1 || hosts > ranks)
		errx(2, "usage: forged-job METADATA TRACE RANKS HOSTS EVENTS well|deadlock");
	laps = (uint32_t)(strtod(argv[5], NULL) / ranks /
			  (EVENTS_PER_LAP + 2.0 / LAPS_PER_REDUCTION));
	hangs = !strcmp(argv[6], "deadlock");
	forge_learn(argv[1]);
	if (mkdir(argv[2], 0700) || mkdir(vs_path(path, argv[2], VS_HOSTS), 0700))
		err(1, "%s", argv[2]);
	if (vs_create_document(vs_path(path, argv[2], VS_MANIFEST),
			       json_pack("{s:i, s:s}", "format", VS_FORMAT, "run", RUN)))
		errx(1, "cannot write %s", path);
	for (int first = 0; first < ranks;)
		first = write_host(argv[2], first);
	return 0;
}
