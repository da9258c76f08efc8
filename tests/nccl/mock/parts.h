/* The parts of the mock, for each other. */
#ifndef VS_TESTS_NCCL_MOCK_PARTS_H
#define VS_TESTS_NCCL_MOCK_PARTS_H

#include "tests/nccl/mock/nccl.h"

#include <stdatomic.h>
#include <stdint.h>

#define MOST_RANKS 8
#define HISTORY 64

/* What a member shows the others. Each sequence has the signatures of its latest operations. */
struct shared_member {
	atomic_int has_joined, splits;
	int colors[HISTORY];
	uint32_t lid, qpns[2];
	struct sequence {
		_Atomic uint64_t started, signatures[HISTORY];
	} collectives, sends[MOST_RANKS], receives[MOST_RANKS];
};

struct comm {
	ncclUniqueId id;
	int rank, size, splits;
	struct shared_member *members;
	void *context; /* the profiler's */
	uint64_t launched[4];
	struct ring *ring; /* or NULL */
	atomic_int error;
};

enum function { ALL_REDUCE, REDUCE, ALL_GATHER, BROADCAST, SEND, RECV };

struct task {
	enum function function;
	struct comm *comm;
	size_t count;
	int type, op, peer;
	void *call_handle, *handle, *steps[3];
	uint64_t number;
	bool ends_batch;
	struct task *next;
};

void profiler_init(struct comm *comm);
void profiler_finalize(struct comm *comm);
void profiler_call(struct task *task, bool in_graph);
void profiler_launch(struct task *tasks);
void profiler_end_group(void);
void profiler_start_steps(struct task *task);
void profiler_stop_steps(struct task *task);

/* Before the member shows that it has joined, and after all have. */
void ring_open(struct comm *comm);
void ring_connect(struct comm *comm);
/* False after an error. */
bool ring_exchange(struct comm *comm);

#endif
