/*
 * Between the adapter and a vendor's library, through which a program fills and reads queues in its
 * own memory. An object with such a queue has a `direct` record, which only that library reads.
 * The library reaches the adapter by a table, so that no preload sees its calls.
 */
#ifndef VS_SOFTDEV_DRIVER_H
#define VS_SOFTDEV_DRIVER_H

#include "transport/softdev/cq.h"
#include "transport/softdev/qp.h"

/* What the adapter calls, always under its lock. */
struct vs_driver {
	/* Looks at the doorbell records, and takes what the program has posted. */
	void (*poll)(void);
	/* Of a request that is `in_ring`. They last until the next call. */
	struct vs_buffers (*buffers_of)(const struct vs_qp *qp, const struct vs_wqe *wqe);
	/* Returns how many were posted, the one that it took among them. */
	uint32_t (*take_receive)(struct vs_rq *rq, struct vs_receive *receive);
	/* Writes an entry to an exposed CQ, and sets its `position`. False if there is no room. */
	bool (*complete)(struct vs_cq *cq, struct vs_cqe *cqe, bool solicited);
	/* The program has polled that entry through the verbs. */
	void (*consume)(struct vs_cq *cq, const struct vs_cqe *cqe);
	/* Sees each event of vs_raise(). Returns true for one that the verbs must not report. */
	bool (*raise)(struct ibv_context *context, enum ibv_event_type type, void *object);
	void (*reset)(struct vs_qp *qp);
	void (*release)(struct vs_direct *direct);
	void (*close)(struct ibv_context *context);
};

/* Each is the function of that name, with `vs_` or `ibv_` before it, and has its rules. */
struct vs_adapter {
	struct vs_nic *nic;

	__typeof__(vs_is_mlx5) *is_mlx5;
	__typeof__(ibv_open_device) *open_device;
	__typeof__(vs_create_cq_ex) *create_cq_ex;
	__typeof__(vs_create_qp_ex) *create_qp_ex;
	__typeof__(ibv_create_srq) *create_srq;
	__typeof__(ibv_destroy_cq) *destroy_cq;
	__typeof__(ibv_destroy_qp) *destroy_qp;
	__typeof__(ibv_destroy_srq) *destroy_srq;

	__typeof__(vs_enter) *enter;
	__typeof__(vs_leave_with) *leave_with;
	__typeof__(vs_count_doorbells) *count_doorbells;

	__typeof__(vs_modify_qp) *modify_qp;
	__typeof__(vs_set_destination) *set_destination;
	__typeof__(vs_commit_wqe) *commit_wqe;
	__typeof__(vs_run_qp) *run_qp;
	__typeof__(vs_flush_receives) *flush_receives;
	__typeof__(vs_resize_cq) *resize_cq;
	__typeof__(vs_notify) *notify;

	__typeof__(vs_pin) *pin;
	__typeof__(vs_unpin) *unpin;
	__typeof__(vs_add_indirect_key) *add_indirect_key;
	__typeof__(vs_remove_indirect_key) *remove_indirect_key;
	__typeof__(vs_gather) *gather;
	void (*load)(void *to, const void *region, size_t size);
	void (*store)(void *region, const void *from, size_t size);
	uint32_t (*load_word)(const uint32_t *word);
};

VS_EXPORT extern const struct vs_adapter vs_adapter;

/* Needs the lock. Due when the object of `*direct` goes. */
static inline void vs_release_direct(struct vs_direct **direct)
{
	if (*direct)
		vs_nic.driver->release(*direct);
	*direct = NULL;
}

#endif
