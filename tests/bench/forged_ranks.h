/* The ranks of forged-job: how they begin, and their laps. One host is written at a time. */
#ifndef VS_TESTS_BENCH_FORGED_RANKS_H
#define VS_TESTS_BENCH_FORGED_RANKS_H

#include "format/heartbeat.h"
#include "tests/bench/forge.h"
#include "tracepoints/mpi_types.h"
#include "tracepoints/schema.h"

#define RUN "00000000000000000000000000000001"
#define EMIT(name, ...) emit(VS_EV_##name, &(struct vs_ev_##name){ __VA_ARGS__ }.head)
#define ONE_SGE(address) \
	.sge_addr = &(uint64_t){ address }, .sge_length = &(uint32_t){ BYTES }, \
	.sge_lkey = &(uint32_t){ KEY }, .sge_addr_len = 1, .sge_length_len = 1, .sge_lkey_len = 1

enum { CONTEXT = 1, PD, CQ, REGION, TO_LEFT, TO_RIGHT, ON_DEMAND };
enum { WORLD = 1, KEY = 0x100, BUFFER = 0x10000, BYTES = 64, DEPTH = 8, RECORDER_PID = 999 };
enum { CHARS = 1, DOUBLES };
enum { EVENTS_PER_LAP = 8, LAPS_PER_REDUCTION = 16 };

struct process {
	uint32_t pid, seq, setup_seq, call, ops, collectives;
	uint64_t now;
	bool is_muted; /* its events are counted, and not written */
};

extern struct forge *forge;
extern struct process *self; /* whose events are emitted */
extern int ranks, hosts;
extern uint32_t laps;
extern char host[VS_HOST_SIZE];
extern enum clock_fault {
	IS_TRUE,
	IS_AHEAD,
	IS_FAR_AHEAD,
	IS_STEERED,
	IS_HURRIED
} clock_fault; /* of that host */

int left_of(int rank);
int right_of(int rank);
int host_of(int rank);
int first_rank_on(int number);
/* Both repeat from host to host. */
uint32_t pid_of(int rank);
uint32_t qpn_of(int rank, int qp);
uint64_t start_of(uint32_t lap);
/* What the host's clock says at that time. */
uint64_t reading_at(uint64_t time);

void emit(enum vs_event_id id, struct vs_head *event);
void step(uint32_t lap, int number);
void open_call(void);
void close_call(void);
void connect_qp(int rank, int qp, int peer, uint32_t peer_qpn);
void enter_reduction(void);

void begin(int rank);
/* A duplicate of the world, and one of a few neighbours. */
void make_comms(int rank);
void run_lap(uint32_t lap, int rank);

#endif
