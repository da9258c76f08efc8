#include "interpose/mlx5/readings.h"

#include "interpose/mlx5/copying.h"
#include "interpose/mlx5/errors.h"
#include "interpose/mlx5/real.h"
#include "interpose/mlx5/records.h"
#include "interpose/verbs/calls.h"

#include <time.h>

/* A thread that holds the lock may itself wait for one that the failing thread holds. */
#define LOCK_WAIT_S 1
/* With these a receive is aborted, its message is sent again, and the QP goes on. */
#define VENDOR_PAGE_FAULT MLX5_CQE_VENDOR_SYNDROME_ODP_PFAULT
#define VENDOR_OUT_OF_SEQUENCE 0x99

/* One pass over some QPs. */
struct look {
	uint64_t number;
	enum vs_occasion occasion;
	bool only_errors, asks_device;
	const void *caller; /* or NULL */
	const struct ibv_context *failed_on;
};

static atomic_bool has_direct_qps;
static _Atomic uint64_t looks;
static VS_THREAD_LOCAL struct look *present_look;

static bool is_benign(const struct vs_cqe *cqe)
{
	return cqe->type == MLX5_CQE_RESP_ERR &&
	       cqe->syndrome == MLX5_CQE_SYNDROME_REMOTE_ABORTED_ERR &&
	       (cqe->vendor_err == VENDOR_PAGE_FAULT || cqe->vendor_err == VENDOR_OUT_OF_SEQUENCE);
}

static bool is_flush(const struct vs_cqe *cqe)
{
	return cqe->syndrome == MLX5_CQE_SYNDROME_WR_FLUSH_ERR;
}

static void count_error(struct vs_tally *tally, const struct vs_cqe *cqe)
{
	tally->flushed += is_flush(cqe);
	if (tally->error.syndrome && (is_flush(cqe) || !is_flush(&tally->error)))
		return;
	tally->error = *cqe;
	tally->is_error_new = true;
}

static void count_entry(const struct vs_cqe *cqe, void *data)
{
	const struct vs_object *cq = data;
	struct vs_object *object = vs_mlx5_numbered(cq->context, VS_MLX5_QP, cqe->qpn);
	struct vs_mlx5_qp *qp = object ? &object->mlx5->qp : NULL;
	bool is_send = cqe->type == MLX5_CQE_REQ || cqe->type == MLX5_CQE_REQ_ERR;

	if (!qp || (is_send ? qp->send_cq : qp->recv_cq).id != cq->id || is_benign(cqe))
		return;
	if (cqe->syndrome) {
		count_error(&qp->tally, cqe);
	} else if (cqe->type == MLX5_CQE_REQ) {
		qp->tally.sent += vs_wqe_travels(cqe->wqe_opcode);
		qp->tally.has_completed = true;
		qp->tally.completed = cqe->index;
		qp->tally.gaps = cq->mlx5->cq.ring.gaps;
	} else if (cqe->type <= MLX5_CQE_RESP_SEND_INV) {
		qp->tally.received++;
	}
}

/* NULL unless the program has its ring. */
static struct vs_mlx5_cq *direct_cq(struct vs_claim claim)
{
	struct vs_mlx5 *mlx5 = vs_mlx5_claimed(claim);

	return mlx5 && mlx5->is_direct && vs_is_at_rest(claim.object) ? &mlx5->cq : NULL;
}

/* False if it is unreadable. A scan in order is cheap, and must follow each doorbell's reading. */
static bool scan(struct vs_claim claim, const struct look *look)
{
	struct vs_mlx5_cq *cq = direct_cq(claim);

	if (cq && (cq->scanned != look->number || (!cq->ring.digests && !look->only_errors))) {
		cq->is_readable = vs_cq_ring_scan(&cq->ring, count_entry, claim.object);
		cq->scanned = look->number;
	}
	return !cq || cq->is_readable;
}

static bool scan_both(const struct vs_mlx5_qp *qp, const struct look *look)
{
	bool is_readable = scan(qp->send_cq, look);

	return (qp->recv_cq.id == qp->send_cq.id || scan(qp->recv_cq, look)) && is_readable;
}

static bool read_doorbells(struct vs_mlx5_qp *qp, struct vs_ev_mlx5_queue *event)
{
	const struct vs_mlx5 *srq = vs_mlx5_claimed(qp->srq);
	__be32 records[2] = { 0 };
	bool is_read = vs_fetch(records, qp->doorbells, sizeof(records));

	if (srq && srq->srq_doorbell)
		is_read &= vs_fetch(&records[MLX5_RCV_DBR], srq->srq_doorbell, sizeof(*records));
	event->send_doorbell = qp->ring.doorbell = (uint16_t)be32toh(records[MLX5_SND_DBR]);
	event->receive_doorbell = (uint16_t)be32toh(records[MLX5_RCV_DBR]);
	return is_read;
}

/* Where requests begin is known only from a CQE after which none can have been missed. */
static bool find_wqe(const struct vs_mlx5_qp *qp, const struct look *look,
		     struct vs_ev_mlx5_wqe *wqe)
{
	const struct vs_mlx5_cq *cq = direct_cq(qp->send_cq);
	const struct vs_tally *tally = &qp->tally;

	if (tally->error.syndrome)
		return tally->is_error_new && tally->error.type == MLX5_CQE_REQ_ERR &&
		       vs_read_wqe(&qp->ring, tally->error.index, wqe);
	return look->occasion != VS_AT_CLOSING && qp->ring.type == IBV_QPT_RC && cq &&
	       cq->ring.gaps == tally->gaps &&
	       vs_find_open_wqe(&qp->ring, tally->completed, tally->has_completed, wqe);
}

static void emit_error(const struct vs_object *object, struct look *look)
{
	struct vs_tally *tally = &object->mlx5->qp.tally;

	VS_EMIT(mlx5_error, .qp = object->id, .of_receive = tally->error.type == MLX5_CQE_RESP_ERR,
		.index = tally->error.index, .syndrome = tally->error.syndrome,
		.vendor_err = tally->error.vendor_err, .hardware_err = tally->error.hardware_err,
		.site = look->caller ? vs_stack(look->caller) : 0);
	tally->is_error_new = false;
	/* As after a completion of verbs. The agent has just looked at the ports. */
	if (look->occasion != VS_AT_EXIT && look->occasion != VS_AT_CAPTURE &&
	    tally->error.syndrome == MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR &&
	    look->failed_on != object->context)
		vs_report_ports(look->failed_on = object->context);
}

static bool query(const struct vs_object *object, struct ibv_qp_attr *attr)
{
	uint8_t command[VS_QUERY_QP_BYTES], reply[VS_QUERIED_QP_BYTES] = { 0 };

	/* A QP of verbs may have been destroyed past our hooks, if it was not moved through them.
	 */
	if (object->kind == VS_QP)
		return ((const struct vs_qp *)object)->modified &&
		       vs_query_qp(object->handle, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_RQ_PSN,
				   attr);
	vs_devx_write_query(command, object->mlx5->qp.ring.qpn);
	if (VS_MLX5(mlx5dv_devx_obj_query)(object->handle, command, sizeof(command), reply,
					   sizeof(reply)))
		return false;
	vs_devx_read_query((struct vs_devx_message){ reply, sizeof(reply) }, attr);
	return true;
}

static void read_qp(const struct vs_object *object, struct look *look)
{
	struct vs_mlx5_qp *qp = &object->mlx5->qp;
	struct vs_ev_mlx5_queue event = { .qp = object->id, .at = look->occasion };
	struct vs_ev_mlx5_wqe wqe;
	struct ibv_qp_attr attr;

	event.unreadable = !read_doorbells(qp, &event);
	event.unreadable |= !scan_both(qp, look);
	event.sent = qp->tally.sent;
	event.received = qp->tally.received;
	event.flushed = qp->tally.flushed;
	if (event.send_doorbell || event.sent || event.received || event.unreadable ||
	    qp->tally.is_error_new)
		vs_emit(VS_EV_mlx5_queue, &event.head);
	if (find_wqe(qp, look, &wqe)) {
		wqe.qp = object->id;
		vs_emit(VS_EV_mlx5_wqe, &wqe.head);
	}
	if (qp->tally.is_error_new)
		emit_error(object, look);
	if (look->asks_device && query(object, &attr))
		VS_EMIT(mlx5_state, .qp = object->id, .state = attr.qp_state,
			.next_send_psn = attr.sq_psn, .next_receive_psn = attr.rq_psn);
}

/* A program may ask for the rings only to learn a number, and then post through verbs. */
static bool is_direct_qp(const struct vs_object *object)
{
	const struct vs_mlx5 *mlx5 = object->mlx5;

	return mlx5 && mlx5->type == VS_MLX5_QP && mlx5->is_direct &&
	       (object->kind != VS_QP || !((const struct vs_qp *)object)->sends);
}

static void visit(void *record)
{
	const struct vs_object *object = record;

	if (!is_direct_qp(object) || !object->mlx5->qp.is_up)
		return;
	if (present_look->only_errors)
		scan_both(&object->mlx5->qp, present_look);
	if (!present_look->only_errors || object->mlx5->qp.tally.is_error_new)
		read_qp(object, present_look);
}

static void look_at_all(struct look look)
{
	look.number = ++looks;
	present_look = &look;
	vs_objects_visit(VS_QP, visit);
	vs_objects_visit(VS_DEVX, visit);
	present_look = NULL;
}

void vs_mlx5_record_errors(void)
{
	if (has_direct_qps)
		look_at_all((struct look){ .occasion = VS_AT_ERROR,
					   .only_errors = true,
					   .asks_device = true,
					   .caller = VS_CALLER });
}

void vs_mlx5_before_failure(void)
{
	struct timespec limit;

	if (!has_direct_qps || clock_gettime(CLOCK_REALTIME, &limit))
		return;
	limit.tv_sec += LOCK_WAIT_S;
	if (pthread_mutex_timedlock(&vs_objects_lock, &limit))
		return;
	look_at_all(
		(struct look){ .occasion = VS_AT_EXIT, .only_errors = true, .caller = VS_CALLER });
	pthread_mutex_unlock(&vs_objects_lock);
}

void vs_mlx5_capture(enum vs_occasion occasion)
{
	if (has_direct_qps)
		look_at_all((struct look){ .occasion = occasion, .asks_device = true });
}

/* The CQs may still hold entries of the QP's last connection, or of an earlier QP of its number. */
static void begin_anew(struct vs_mlx5_qp *qp)
{
	const struct vs_mlx5_cq *cq = direct_cq(qp->send_cq);

	scan_both(qp, &(struct look){ .number = ++looks });
	qp->tally = (struct vs_tally){ .gaps = cq ? cq->ring.gaps : 0 };
	qp->is_up = true;
}

void vs_mlx5_hand_over(struct vs_object *object, uint32_t entries, const void *caller)
{
	struct vs_mlx5 *mlx5 = object->mlx5;

	if (mlx5->is_direct)
		return;
	mlx5->is_direct = true;
	VS_EMIT(mlx5_direct, .object = object->id, .entries = entries, .site = vs_stack(caller));
	if (mlx5->type != VS_MLX5_QP)
		return;
	has_direct_qps = true;
	begin_anew(&mlx5->qp);
}

void vs_mlx5_before_state(enum vs_kind kind, void *handle, enum ibv_qp_state state)
{
	struct vs_object *object = has_direct_qps ? vs_object_described(kind, handle) : NULL;
	int held;

	if (!object || !object->mlx5 || !vs_enter())
		return;
	held = vs_objects_hold();
	if (is_direct_qp(object) && state == IBV_QPS_RTR)
		begin_anew(&object->mlx5->qp);
	if (is_direct_qp(object) && object->mlx5->qp.is_up &&
	    (state == IBV_QPS_ERR || state == IBV_QPS_RESET)) {
		read_qp(object, &(struct look){ .number = ++looks, .occasion = VS_AT_CLOSING });
		object->mlx5->qp.is_up = false;
	}
	vs_objects_release(held);
	vs_leave();
}
