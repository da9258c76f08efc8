/*
 * What we keep beside each object of verbs and of the connection manager, found by its address.
 *
 * Finding takes no lock. A record is never freed, only reused, and holds for as long as the program
 * may use its object. All else here is for use between vs_enter() and vs_leave().
 */
#ifndef VS_INTERPOSE_VERBS_OBJECTS_H
#define VS_INTERPOSE_VERBS_OBJECTS_H

#include "interpose/hash.h"
#include "interpose/polling.h"
#include "interpose/process.h"
#include "interpose/verbs/real.h"

#define VS_OBJECT_BUCKETS 16384

enum vs_kind {
	VS_CONTEXT,
	VS_PD,
	VS_MR,
	VS_MW,
	VS_CHANNEL,
	VS_CQ,
	VS_SRQ,
	VS_QP,
	VS_AH,
	VS_CM_CHANNEL,
	VS_CM_ID,
	VS_DEVX, /* a QP, CQ, shared receive queue, key or DCT */
	VS_UMEM,
	VS_KINDS
};

struct vs_object {
	struct vs_object *next;
	enum vs_kind kind;
	void *_Atomic handle; /* NULL while the record is spare */
	const struct ibv_context *context;
	uint32_t id;
	atomic_bool described; /* in this process's trace, which a fork's child starts anew */
	int changing;	       /* calls under way that the agent must keep out of */
	struct vs_mlx5 *_Atomic mlx5; /* what libmlx5 has told of it, or NULL */
};

/* Members named `real` hold the provider's functions, where hooks have taken their places. */
struct vs_context {
	struct vs_object object;
	uint8_t ports;
	struct verbs_context real;
};

struct vs_mr {
	struct vs_object object;
	uint64_t addr, length, iova;
	uint32_t access;
	bool watched; /* for unmapping */
};

struct vs_cq {
	struct vs_object object;
	_Atomic uint32_t completions;
	bool has_datagrams;
	struct vs_poll_run run;
	const void *_Atomic poller;
	_Atomic uint32_t poller_site; /* with callers, once the run has been reported */
	uint64_t wc_flags;
	struct {
		int (*start_poll)(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attr);
		int (*next_poll)(struct ibv_cq_ex *cq);
	} real;
};

struct vs_srq {
	struct vs_object object;
	_Atomic uint32_t receives;
};

struct vs_qp {
	struct vs_object object;
	uint32_t qpn;
	uint8_t port;
	bool modified;
	_Atomic uint32_t sends, receives;
	struct vs_builders *builders;
};

extern struct vs_object *_Atomic vs_objects[VS_OBJECT_BUCKETS];

static inline struct vs_object *_Atomic *vs_bucket_of(const void *handle)
{
	return &vs_objects[vs_scatter((uintptr_t)handle) % VS_OBJECT_BUCKETS];
}

/* NULL if unknown. `handle` is not read, so it may be anything. */
static inline void *vs_object_find(enum vs_kind kind, const void *handle)
{
	struct vs_object *object = handle ? *vs_bucket_of(handle) : NULL;

	while (object && (object->handle != handle || object->kind != kind))
		object = object->next;
	return object;
}

/* The same, but faster if it is `guess`: a record of that kind, or NULL. */
static inline void *vs_object_refind(enum vs_kind kind, const void *handle, void *guess)
{
	const struct vs_object *object = guess;

	return __builtin_expect(object && object->handle == handle, 1)
		       ? guess
		       : vs_object_find(kind, handle);
}

/* The number of an object that the trace knows, else 0. Like vs_object_find(). */
uint32_t vs_known_id(enum vs_kind kind, const void *handle);

/* A record with a new number, for an object whose event the caller emits. NULL without either. */
void *vs_object_add(enum vs_kind kind, void *handle, const struct ibv_context *context);
void *vs_object_adopt(enum vs_kind kind, void *handle, const void *caller);

/* The record of a live object, which is adopted if its creation was not seen. May be NULL. */
static inline void *vs_object_get(enum vs_kind kind, void *handle, const void *caller)
{
	struct vs_object *object = vs_object_find(kind, handle);

	return !handle || (object && object->described) ? object
							: vs_object_adopt(kind, handle, caller);
}

/* The record of an object that the trace knows, else NULL. */
static inline void *vs_object_described(enum vs_kind kind, const void *handle)
{
	struct vs_object *object = vs_object_find(kind, handle);

	return VS_LIKELY(object) && VS_LIKELY(object->described) ? object : NULL;
}

/* Returns the first of a queue's next `count` numbers. */
static inline uint32_t vs_take_numbers(_Atomic uint32_t *counter, uint32_t count)
{
	return atomic_fetch_add_explicit(counter, count, memory_order_relaxed) + 1;
}

static inline uint32_t vs_id(const void *record)
{
	return record ? ((const struct vs_object *)record)->id : 0;
}

static inline uint32_t vs_get_id(enum vs_kind kind, void *handle, const void *caller)
{
	return vs_id(vs_object_get(kind, handle, caller));
}

/* Names one object, even after another thread has got its address and its record. */
struct vs_claim {
	struct vs_object *object;
	uint32_t id;
};

/* Brackets a real call that changes or destroys the object. A context takes its objects along. */
struct vs_claim vs_change_begin(void *record);
void vs_change_end(struct vs_claim claim, bool destroyed);

/* vs_objects_lock, with cancellation held off, as queries may read files. */
int vs_objects_hold(void);
void vs_objects_release(int held);

/* Whether it is described, and no call is changing it or its context. Under the lock. */
bool vs_is_at_rest(const struct vs_object *object);
/* Visits such objects of a kind, each under the lock. */
void vs_objects_visit(enum vs_kind kind, void (*visit)(void *record));

/* Emit the events of an adopted object, under the lock. */
void vs_adopt_context(void *record, const void *caller);
void vs_adopt_pd(void *record, const void *caller);
void vs_adopt_channel(void *record, const void *caller);
void vs_adopt_cq(void *record, const void *caller);
void vs_adopt_srq(void *record, const void *caller);
void vs_adopt_qp(void *record, const void *caller);

/* Let go of what a record owns, under the lock. */
void vs_release_mr(void *record);
void vs_release_qp(void *record);
void vs_release_mlx5(struct vs_object *object);

/* In the child of a fork: the hooks stay in place, but the trace knows no object. */
void vs_objects_disown(void);

#endif
