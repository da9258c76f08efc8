/* One rank of a random job: its objects, and the sound ways to use them. */
#ifndef VS_TESTS_RANDOM_RANK_H
#define VS_TESTS_RANDOM_RANK_H

#include "tests/random/plan.h"

#include <infiniband/verbs.h>
#include <stdatomic.h>

enum {
	SEND_DEPTH = 15,
	RECEIVE_DEPTH = 31,
	CQ_DEPTH = 1023,
	MOST_INLINE = 64,
	BUFFER = 4 * LONGEST
};
enum {
	ALL_RIGHTS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE |
		     IBV_ACCESS_REMOTE_ATOMIC
};

struct target {
	uint64_t addr;
	uint32_t rkey;
};

/* What the ranks share without verbs, in a mapped file. */
struct board {
	atomic_int arrivals, meetings, failed, planted;
	struct {
		uint32_t qpn, psn;
		uint16_t lid;
		union ibv_gid gid;
	} ends[MAX_EDGES][2];
	struct target targets[MAX_RANKS], special;
};

struct link {
	struct ibv_qp *qp; /* NULL if the rank is on neither end */
	int edge, end, peer;
	int unsignaled,
		pending; /* sends since the last signaled one; signaled ones not yet polled */
	int arrived;	 /* messages polled and not yet claimed by a step */
};

extern struct plan plan;
extern struct board *board;
extern int rank;
extern struct style style;
extern struct ibv_context *context;
extern struct ibv_port_attr port;
extern struct ibv_pd *pd;
extern struct ibv_comp_channel *channel;
extern struct ibv_cq *send_cq, *recv_cq;
extern struct ibv_srq *srq;
extern struct ibv_mr *own, *offered;
extern struct link links[MAX_EDGES];

/* Reacts to an error in the rank's style. */
__attribute__((noreturn)) void fail(const char *what);
#define CHECK(call) ((call) ? fail(#call) : (void)0)
#define NEED(call) \
	({ \
		__auto_type made = (call); \
\
		CHECK(!made); \
		made; \
	})
__attribute__((noreturn)) void idle_for_ever(void);

void barrier(void);
/* The two ends of edge 0 wait for each other. */
void meet(void);

void *map_pages(size_t size);
struct ibv_mr *make_region(struct ibv_pd *in, size_t size, int rights);
struct ibv_qp_init_attr qp_shape(void);
void to_init(struct ibv_qp *qp, int rights);
void to_rts(const struct link *link);
void set_up(void);
void tear_down(void);
/* All of the plan, as this rank of it. */
void play_verbs(int self);

struct ibv_sge start_of(const struct ibv_mr *mr, uint32_t bytes);
uint64_t next_id(void);
/* A signaled request for the peer's offered region, with `sge` as its one SGE. */
struct ibv_send_wr request(const struct link *link, enum ibv_wr_opcode opcode, struct ibv_sge *sge);
int post(struct link *link, struct ibv_send_wr *wr);
int post_receive(const struct link *link, struct ibv_sge sge);
/* Polls once, and returns how many completions it took. */
int pump(struct ibv_cq *cq, int most);
/* Waits, in the rank's style, for at least one completion. */
void await(struct ibv_cq *cq);
void await_sends(struct link *link);
void await_message(struct link *link);
/* Returns once all the link's sends have completed. */
void flush(struct link *link);
void take_event(void);
/* Acknowledges the events that take_event() has left for later. */
void settle_events(void);

#endif
