/*
 * The software libmlx5's record of each object: the rings that the program shares with the adapter,
 * and the number by which commands name it. Rings may lie in memory that the program has unmapped,
 * so all access to them is guarded. Unless noted, these functions need the adapter's lock.
 */
#ifndef VS_SOFTDEV_MLX5_OBJECTS_H
#define VS_SOFTDEV_MLX5_OBJECTS_H

#include "transport/softdev/driver.h"

#pragma GCC visibility push(default)
#include <infiniband/mlx5dv.h>
#pragma GCC visibility pop

#define VS_SEGMENT 16U
#define VS_MAX_SEGMENTS 63U /* of a send request, whose count has six bits */

/* A page of registers. The send doorbell is written and never read: the record says the same. */
#define VS_UAR_BYTES 4096U
#define VS_BLUEFLAME_AT 0x800U
#define VS_BLUEFLAME_BYTES 256U

enum vs_kind { VS_PD, VS_AH, VS_CQ, VS_SRQ, VS_QP, VS_KEY, VS_UMEM, VS_UAR, VS_CHANNEL, VS_KINDS };

/* The first member of each record. To the program it is a mlx5dv_devx_obj. */
struct vs_direct {
	enum vs_kind kind;
	uint32_t number;
	struct ibv_context *context;
	void *object; /* the ibv_pd, ibv_cq, ibv_srq or ibv_qp, or the vs_indirect of a key */
	void *memory; /* what we allocated for it */
	bool by_command;
	bool watched; /* the program knows where its doorbell record is */
	unsigned users;
	struct vs_direct *uses[3]; /* the memory and registers that a command gave it */
	struct vs_direct *prev, *next;
};

struct vs_ring {
	char *start;
	uint32_t count, stride; /* both powers of two, but the count may be 0 */
	uint32_t *doorbell;	/* big-endian */
};

struct vs_receive_ring {
	struct vs_ring ring;
	bool is_list; /* each entry names the next */
	uint16_t taken, head;
};

struct vs_direct_cq {
	struct vs_direct direct;
	struct vs_ring ring; /* its record has two words: what was consumed, and the arming */
	char *uar;
	uint32_t produced, solicited; /* the latter is `produced` after the last such entry */
	uint32_t events;
};

struct vs_direct_srq {
	struct vs_direct direct;
	struct vs_receive_ring receives;
};

struct vs_direct_qp {
	struct vs_direct direct;
	struct vs_ring sends;
	uint16_t taken; /* in blocks, as the record counts */
	struct vs_receive_ring receives;
	char *uar;
	uint32_t user_index;
	uint8_t scatter_sends, scatter_receives; /* bytes that may come inside a completion */
};

struct vs_umem {
	struct vs_direct direct;
	struct mlx5dv_devx_umem umem;
	char *start;
	size_t size;
};

#define VS_RECORD(type, pointer) VS_CONTAINER(pointer, struct vs_direct_##type, direct)

static inline char *vs_ring_at(const struct vs_ring *ring, uint32_t index)
{
	return ring->start + (size_t)(index & (ring->count - 1)) * ring->stride;
}

static inline size_t vs_ring_bytes(const struct vs_ring *ring)
{
	return (size_t)ring->count * ring->stride;
}

static inline uint32_t vs_read_doorbell(const uint32_t *word)
{
	return be32toh(vs_adapter.load_word(word));
}

static inline struct ibv_sge vs_sge_of(const struct mlx5_wqe_data_seg *segment)
{
	/* A count of zero stands for 2 GiB. */
	return (struct ibv_sge){ be64toh(segment->addr), be32toh(segment->byte_count) ?: 1U << 31,
				 be32toh(segment->lkey) };
}

/* objects.c. Without the lock; takes it and returns 0, or else returns an errno. */
int vs_enter_mlx5(struct ibv_context *context);
/* Lists a record from calloc(), which is the list's from then on. It gets a number if it has none.
 */
void vs_enlist(struct vs_direct *direct, enum vs_kind kind, struct ibv_context *context);
struct vs_direct *vs_find(struct ibv_context *context, enum vs_kind kind, uint32_t number);
void vs_watch(struct vs_direct *direct);
/* Frees the record and its `memory`. */
void vs_release(struct vs_direct *direct);

/* send.c */
void vs_take_sends(struct vs_direct_qp *direct);
struct vs_buffers vs_ring_buffers(const struct vs_qp *qp, const struct vs_wqe *wqe);
/* How completions and the QP's context name the request at `index` of the adapter's queue. */
uint16_t vs_send_counter(const struct vs_qp *qp, uint32_t index);
uint8_t vs_send_opcode(const struct vs_wqe *wqe);
void vs_write_address(struct mlx5_wqe_av *vector, const struct ibv_ah_attr *attr);

/* receive.c */
uint32_t vs_take_ring_receive(struct vs_rq *rq, struct vs_receive *receive);

/* complete.c */
bool vs_write_cqe(struct vs_cq *cq, struct vs_cqe *cqe, bool solicited);
void vs_consume_cqe(struct vs_cq *cq, const struct vs_cqe *cqe);
void vs_notify_if_armed(struct vs_direct_cq *direct);

/* events.c */
bool vs_route_event(struct ibv_context *context, enum ibv_event_type type, void *object);
void vs_announce_completion(struct vs_direct *cq);
/* Ends the subscriptions to this object, or those of this channel. */
void vs_unsubscribe(const struct vs_direct *direct);

#endif
