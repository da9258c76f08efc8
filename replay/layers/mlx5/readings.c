/* Turns readings of rings into what completions and posts would have told. */
#include "replay/layers/mlx5/mlx5.h"

#include <sys/param.h>

/* NULL if the QP is not connected. */
static struct vs_reading *reading_of(const struct vs_qp *qp)
{
	struct vs_reading *reading;

	if (!qp->connection)
		return NULL;
	reading = vs_map_ensure(&vs_mlx5(qp->created.process)->readings,
				VS_KEY(qp->connection->number), sizeof(*reading));
	reading->connection = qp->connection;
	return reading;
}

void vs_read_queue(struct vs_qp *qp, const struct vs_ev_mlx5_queue *queue, const struct vs_mark *at)
{
	struct vs_mlx5_process *mlx5 = vs_mlx5(at->process);
	struct vs_reading *reading = reading_of(qp);
	struct vs_connection *connection = qp->connection;

	mlx5->has_unreadable_rings |= queue->unreadable;
	mlx5->has_sent_on_dc |= qp->type == IBV_QPT_DRIVER && queue->send_doorbell;
	vs_verbs(at->process)->has_sent_directly |= queue->send_doorbell || queue->sent;
	qp->received = MAX(qp->received, queue->received);
	if (!reading)
		return;
	reading->send.at.process = NULL;
	connection->confirmed = MAX(connection->confirmed, queue->sent);
	connection->received = MAX(connection->received, queue->received);
	if (qp->type == IBV_QPT_RC && queue->sent)
		connection->acknowledged = queue->sent;
}

void vs_read_send(struct vs_qp *qp, const struct vs_ev_mlx5_wqe *wqe, const struct vs_mark *at)
{
	struct vs_reading *reading = reading_of(qp);

	if (!reading)
		return;
	reading->is_awaited = wqe->awaited;
	/* The call that found it need not be the one that posted it. */
	reading->send =
		(struct vs_wqe){ .at = { .process = at->process, .time = at->time, .seq = at->seq },
				 .found = at->time,
				 .is_found = true,
				 .number = wqe->index + 1U,
				 .wr_id = wqe->index,
				 .bytes = wqe->bytes,
				 .opcode = wqe->opcode,
				 .flags = wqe->flags,
				 .sges = wqe->length > 0,
				 .signaled = wqe->flags & IBV_SEND_SIGNALED,
				 .local = { wqe->addr, wqe->length, wqe->lkey },
				 .remote = { wqe->remote_addr, wqe->bytes, wqe->rkey } };
}

/* No later than its failure, less the time for which it was tried again. */
static int64_t latest_post(const struct vs_connection *connection, enum ibv_wc_status status,
			   int64_t failed)
{
	int64_t tried = status == IBV_WC_RETRY_EXC_ERR ? vs_retry_span(connection) : 0;

	return MIN(failed - 1, MAX(failed - tried, connection->rts.time));
}

void vs_read_error(struct vs_qp *qp, const struct vs_ev_mlx5_error *error, const struct vs_mark *at)
{
	struct vs_syndrome syndrome = vs_syndrome_of(error->syndrome);
	struct vs_reading *reading = reading_of(qp);
	struct vs_connection *connection = qp->connection;

	vs_fail_unseen(qp, &(struct vs_failure){ .at = *at,
						 .status = (uint8_t)syndrome.status,
						 .syndrome = syndrome.words,
						 .vendor_err = error->vendor_err,
						 .wr_id = error->index,
						 .of_receive = error->of_receive });
	if (!reading || error->of_receive)
		return;
	/* The device names the oldest request that was not acknowledged. */
	if (qp->type == IBV_QPT_RC && error->index && syndrome.status != IBV_WC_WR_FLUSH_ERR)
		connection->acknowledged = error->index;
	if (reading->send.at.process) {
		reading->send.at.time = latest_post(connection, syndrome.status, at->time);
		vs_wqes_append(&connection->stranded, &reading->send, VS_MAX_QUEUED);
	}
	reading->send.at.process = NULL;
}

void vs_read_state(struct vs_qp *qp, const struct vs_ev_mlx5_state *state, const struct vs_mark *at)
{
	struct vs_reading *reading = reading_of(qp);

	vs_find_qp_in(qp, state->state, at);
	if (!reading || !qp->connection->has_attributes || state->state != IBV_QPS_RTS)
		return;
	reading->queried = *at;
	reading->next_send_psn = state->next_send_psn & VS_PSN_MASK;
	reading->next_receive_psn = state->next_receive_psn & VS_PSN_MASK;
	if (reading->next_receive_psn != qp->connection->rq_psn && !qp->connection->received)
		qp->connection->received = 1;
}

static bool is_of_last_capture(const struct vs_reading *reading)
{
	const struct vs_process *process = reading ? reading->queried.process : NULL;

	return process && process->job->captured >= 0 &&
	       reading->queried.time >= process->job->captured;
}

/*
 * An unsignaled send that has arrived looks like one that has not. But the one end's next PSN is
 * the other's once all has arrived, and with no peer nothing has unless some was acknowledged.
 */
static bool has_not_arrived(const struct vs_reading *reading)
{
	const struct vs_connection *here = reading->connection, *there = here->peer;
	const struct vs_reading *theirs =
		there ? vs_map_get(&vs_mlx5(there->rtr.process)->readings, VS_KEY(there->number))
		      : NULL;
	bool has_send = reading->send.at.process;

	if (has_send && (reading->is_awaited || (!there && !here->received && !here->confirmed)))
		return true;
	return is_of_last_capture(reading) && is_of_last_capture(theirs) &&
	       reading->next_send_psn != here->sq_psn &&
	       reading->next_send_psn != theirs->next_receive_psn;
}

/* A process that has since entered no call and completed nothing posted it by then, most likely. */
static int64_t likely_post(const struct vs_connection *connection, int64_t found)
{
	const struct vs_process *process = connection->rtr.process;
	int64_t time = MAX(connection->rts.time, process->progress);

	VS_EACH_VALUE(struct vs_thread, thread, process->threads)
		if (vs_present_call(thread))
			time = MAX(time, vs_present_call(thread)->time);
	return MIN(time, found);
}

static void finish(struct vs_reading *reading)
{
	struct vs_connection *connection = reading->connection;
	struct vs_wqe send = reading->send;

	if (connection->qp->type != IBV_QPT_RC || connection->stranded.count ||
	    connection->failed.at.process || !has_not_arrived(reading))
		return;
	/* It stands in for one that the ring did not show. */
	if (!send.at.process)
		send = (struct vs_wqe){ .found = reading->queried.time,
					.is_found = true,
					.opcode = IBV_WR_DRIVER1 };
	send.at.time = likely_post(connection, send.found);
	vs_wqes_append(&connection->stranded, &send, VS_MAX_QUEUED);
}

void vs_finish_readings(struct vs_job *job)
{
	VS_EACH(process, job->processes) {
		VS_EACH_VALUE(struct vs_reading, reading, vs_mlx5(*process)->readings)
			finish(reading);
	}
}
