/*
 * What libmlx5 has told of an object: where its rings are, and the numbers by which commands, CQEs
 * and events name it. It hangs on the object's record and goes with that. All is under
 * vs_objects_lock.
 */
#ifndef VS_INTERPOSE_MLX5_RECORDS_H
#define VS_INTERPOSE_MLX5_RECORDS_H

#include "interpose/mlx5/commands.h"
#include "interpose/mlx5/cq_ring.h"
#include "interpose/mlx5/send_ring.h"
#include "interpose/verbs/objects.h"

/* Also what a number counts. The numbers of the last are an event channel's cookies. */
enum vs_mlx5_type { VS_MLX5_PD, VS_MLX5_UMEM, VS_MLX5_CQ, VS_MLX5_SRQ, VS_MLX5_QP, VS_MLX5_COOKIE };

/* What a QP's CQEs have shown since it went to RTR. */
struct vs_tally {
	uint32_t sent, received, flushed;
	bool has_completed;
	uint16_t completed;  /* the latest send's index */
	uint32_t gaps;	     /* the send CQ's, when that was last known to hold */
	struct vs_cqe error; /* if it has a syndrome */
	bool is_error_new;
};

struct vs_mlx5_qp {
	struct vs_send_ring ring;
	uintptr_t doorbells;
	struct vs_claim send_cq, recv_cq, srq;
	uint8_t port;	 /* of one that DEVX made */
	unsigned denied; /* the remote rights that commands have not given */
	bool is_up;	 /* it has not been closed since it was made or went to RTR */
	struct vs_tally tally;
};

struct vs_mlx5_cq {
	struct vs_cq_ring ring;
	bool is_zipped, is_readable;
	uint64_t scanned; /* by which look */
};

struct vs_mlx5 {
	enum vs_mlx5_type type;
	bool is_direct; /* the program has its rings */
	struct vs_mlx5_name *names;
	union {
		struct vs_mlx5_qp qp;
		struct vs_mlx5_cq cq;
		uintptr_t srq_doorbell;
		struct {
			uintptr_t start;
			size_t size;
		} umem;
	};
};

struct vs_mlx5_key {
	const void *scope; /* the context, or the event channel */
	enum vs_mlx5_type type;
	uint64_t number;
};

struct vs_mlx5_name {
	struct vs_mlx5_key key;
	struct vs_object *object;
	uint16_t event; /* of a cookie that stands for just one */
	struct vs_mlx5_name *next;
};

/* Makes it if need be. NULL without an object, or without memory. */
struct vs_mlx5 *vs_mlx5_of(struct vs_object *object, enum vs_mlx5_type type);
/* Takes the name from any object that had it. The object must have its `mlx5`. May be NULL. */
struct vs_mlx5_name *vs_mlx5_add_name(struct vs_object *object, struct vs_mlx5_key key);
/* vs_mlx5_of(), and names it by its number in its context. */
struct vs_mlx5 *vs_mlx5_number(struct vs_object *object, enum vs_mlx5_type type, uint32_t number);

/* These return NULL for what is unknown, and are async-signal-safe. */
const struct vs_mlx5_name *vs_mlx5_find_name(struct vs_mlx5_key key);
struct vs_object *vs_mlx5_numbered(const void *context, enum vs_mlx5_type type, uint32_t number);
struct vs_mlx5 *vs_mlx5_claimed(struct vs_claim claim);

static inline struct vs_claim vs_claim_of(void *record)
{
	return (struct vs_claim){ record, vs_id(record) };
}

/* The address of `size` bytes, or 0 if they are not all in the process's own memory. */
uintptr_t vs_mlx5_address(const void *context, struct vs_devx_place place, uint64_t size);

#endif
