/*
 * The fabric: all that the processes of one run share. It is one System V segment, marked for
 * removal from the start, so it ends with its last user. Each process is a node with an adapter of
 * its own, and nodes meet only through frames (wire.h). Nobody ever waits for a lock in here, and
 * every change is one atomic store, so a process may die at any instant.
 */
#ifndef VS_SOFTDEV_FABRIC_H
#define VS_SOFTDEV_FABRIC_H

#include "base/environment.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define VS_DEVICE "soft0"
#define VS_DEVICE_FILE "uverbs-" VS_DEVICE
#define VS_FABRIC_MAGIC 0x3163697262616676ULL

#define VS_LINE 64
#define VS_MAX_NODES 1024U
#define VS_QP_SLOTS (1U << 20)
#define VS_MAX_FAULTS 32
#define VS_PORT_SPACES 2
#define VS_24_BITS 0xffffffU
#define VS_NEVER UINT64_MAX
#define VS_US 1000ULL
#define VS_ANY_RANK (-1)

/* Name, default and least value. A fault may lower each. */
#define VS_LIMITS(X) \
	X(max_qp, 262144, 0) \
	X(max_qp_wr, 32768, 1) \
	X(max_sge, 32, 1) \
	X(max_inline_data, 1024, 0) \
	X(max_cq, 65536, 0) \
	X(max_cqe, 4194303, 1) \
	X(max_mr, 131072, 0) \
	X(max_mr_size, 1ULL << 47, 1) \
	X(max_pd, 65536, 0) \
	X(max_ah, 1048576, 0) \
	X(max_srq, 65536, 0) \
	X(max_srq_wr, 32768, 1) \
	X(max_qp_rd_atom, 16, 0) \
	X(max_msg_sz, 1U << 30, 1) \
	X(mtu, 4096, 256) \
	X(memlock, VS_NEVER, 0) \
	X(cm_timeout_ms, 68719, 1)

#define VS_LIMIT_FIELD(name, most, least) uint64_t name;
#define VS_LIMIT_DEFAULT(name, most, least) most,
struct vs_limits {
	VS_LIMITS(VS_LIMIT_FIELD)
};

enum vs_fault_kind { VS_PORT_DOWN, VS_CUT, VS_DROP, VS_DELAY, VS_QP_FAIL, VS_LIMIT };

struct vs_fault {
	enum vs_fault_kind kind;
	int rank, other; /* or VS_ANY_RANK */
	uint64_t after;	 /* posts that must pass first */
	uint64_t at, lasts, delay, seed, qp;
	double percent;
	struct vs_limits limits;
	_Atomic uint64_t posts, triggered;
};

/* A process's name on the fabric: its slot, and above that how often the slot was taken. Not 0. */
typedef uint32_t vs_node_id;

struct vs_node {
	/*
	 * Robust, and held by the adapter's thread: the kernel releases it
	 * when the process ends.
	 */
	_Alignas(VS_LINE) pthread_mutex_t life;
	_Atomic vs_node_id id;
	_Atomic int rank;
	_Atomic bool has_qps;
	/* `bell` is a futex. Senders ring it only if `listening`, or else with `nudged`. */
	_Alignas(VS_LINE) _Atomic uint32_t bell;
	_Atomic bool listening, nudged;
	/* One bit for each slot that has sent something on a link that is not watched. */
	_Alignas(VS_LINE) _Atomic uint64_t ready[VS_MAX_NODES / 64];
};

struct vs_fabric {
	uint64_t magic, token, size;
	uint64_t memlock; /* the limit with which the job was started */
	unsigned cpus, fault_count;
	bool iwarp, mlx5;
	_Atomic uint32_t slots; /* in use at some time */
	_Atomic uint32_t crowd; /* nodes with QPs for each CPU, rounded up */
	_Atomic uint64_t opened;

	_Alignas(VS_LINE) _Atomic uint64_t counted, arena_used;
	_Atomic uint32_t joined, serial, last_qpn, last_key, last_port;

	struct vs_fault faults[VS_MAX_FAULTS];
	struct vs_node nodes[VS_MAX_NODES];
	_Atomic uint32_t links[VS_MAX_NODES][VS_MAX_NODES]; /* [to][from]; see wire.c */
	_Atomic uint64_t qps[VS_QP_SLOTS];		    /* number << 32 | owner */
	_Atomic vs_node_id ports[VS_PORT_SPACES][UINT16_MAX + 1];
	_Atomic vs_node_id last_listeners[VS_PORT_SPACES][UINT16_MAX + 1];
	_Alignas(4096) unsigned char arena[];
};

extern struct vs_fabric *vs_fabric;

/* Maps the fabric that the environment names. Returns 0 or a negative errno. */
int vs_attach_fabric(void);
/* Takes a slot for as long as the calling thread lives. NULL if all are taken. */
struct vs_node *vs_take_node(void);

static inline struct vs_node *vs_node_of(vs_node_id id)
{
	return &vs_fabric->nodes[id % VS_MAX_NODES];
}

bool vs_slot_is_live(const struct vs_node *node);
bool vs_is_live(vs_node_id id);
void vs_count_crowd(void);

/* Wakes all who sleep on the node's bell. */
void vs_ring(struct vs_node *node);
/* Sleeps until the bell differs from `seen`, or until the time `until`. */
void vs_await_bell(struct vs_node *node, uint32_t seen, uint64_t until);

/* A QP number that was not used lately, or 0. */
uint32_t vs_take_qpn(vs_node_id owner);
void vs_release_qpn(uint32_t qpn);
/* 0 if there is no such QP. */
vs_node_id vs_qp_owner(uint32_t qpn);

#endif
