#include "inspect/export/flows.h"

#include "inspect/timeline/events.h"
#include "replay/layers/mpi/mpi.h"

#define FIRST_SWEEP 1024

/*
 * An MPI operation that waits for its arrow. The model may match a receive before it is done, or
 * long after.
 */
struct end {
	struct vs_op *op;
	struct vs_place sent, received;
};

static struct vs_key key_of(const struct vs_op *op)
{
	return VS_KEY((uintptr_t)op);
}

static void free_end(void *end)
{
	if (end)
		vs_op_put(((struct end *)end)->op);
	free(end);
}

/* Operations that only we still hold will never be matched. */
static void sweep(struct vs_flows *flows)
{
	if (vs_map_count(&flows->ends) < flows->sweep_at)
		return;
	VS_EACH_VALUE(struct end, end, flows->ends)
		if (end->op->refs == 1)
			free_end(vs_map_take(&flows->ends, key_of(end->op)));
	flows->sweep_at = FIRST_SWEEP + 2 * vs_map_count(&flows->ends);
}

static struct end *end_of(struct vs_flows *flows, const struct vs_op *op)
{
	struct end *end = vs_map_ensure(&flows->ends, key_of(op), sizeof(*end));

	end->op = end->op ?: vs_op_get((struct vs_op *)op);
	return end;
}

static void draw_if_whole(struct vs_flows *flows, const struct end *end)
{
	if (!end->sent.track || !end->received.track)
		return;
	vs_add_flow(flows->tracks, "mpi", end->sent, end->received);
	free_end(vs_map_take(&flows->ends, key_of(end->op)));
}

static void on_match(void *data, const struct vs_op *send, const struct vs_op *receive)
{
	struct vs_flows *flows = data;
	struct end *sent = vs_map_take(&flows->ends, key_of(send)), *end;

	if (!sent)
		return;
	end = end_of(flows, receive);
	end->sent = sent->sent;
	free_end(sent);
	draw_if_whole(flows, end);
}

/* NULL if a datagram does not say, and its sender has several QPs that could have sent it. */
static const struct vs_qp *sending_qp(const struct vs_qp *qp, const struct vs_process *sender,
				      uint32_t src_qp)
{
	const struct vs_qp *found = NULL;

	if (qp->type != IBV_QPT_UD)
		return qp->connection && qp->connection->peer ? qp->connection->peer->qp : NULL;
	if (src_qp != VS_NOT_REPORTED) {
		found = vs_qps_numbered(sender->job, src_qp);
		while (found && found->created.process != sender)
			found = found->same_qpn;
		return found;
	}
	VS_EACH_VALUE(struct vs_qp, other, vs_verbs(sender)->qps) {
		if (other->type == IBV_QPT_UD && found)
			return NULL;
		found = other->type == IBV_QPT_UD ? other : found;
	}
	return found;
}

static void follow_completion(struct vs_flows *flows, const struct vs_mark *send,
			      const struct vs_ev_completion *completion, struct vs_place at)
{
	const struct vs_qp *qp =
		at.track->qp && send->process && send->time >= flows->from
			? sending_qp(at.track->qp, send->process, completion->src_qp)
			: NULL;

	if (qp)
		vs_add_flow(flows->tracks, "verbs",
			    (struct vs_place){ vs_qp_track(flows->tracks, qp), send->time }, at);
}

/* A send that was restated after a gap is not drawn at its own time. */
static void follow_delivery(struct vs_flows *flows, const struct vs_layer *layer,
			    const struct vs_mark *send, struct vs_place at)
{
	if (send->time >= flows->from &&
	    (!vs_has_gaps(send->process) || send->time >= send->process->intact_since))
		vs_add_flow(
			flows->tracks, layer->name,
			(struct vs_place){ vs_library_track(flows->tracks, send->process, layer),
					   send->time },
			at);
}

void vs_follow_flows(struct vs_flows *flows, const struct vs_job *job, const struct vs_event *event,
		     struct vs_place at)
{
	const struct vs_op *op = vs_joined_op(job);

	if (event->id == VS_EV_completion) {
		follow_completion(flows, &job->joined.send, &event->as.completion, at);
	} else if (vs_delivered_send(job, event)) {
		follow_delivery(flows, job->events_of[event->id].layer, &job->joined.send, at);
	} else if (event->id == VS_EV_mpi_send && op) {
		end_of(flows, op)->sent = at;
	} else if (event->id == VS_EV_mpi_done && op &&
		   (op->kind == VS_RECEIVE || op->kind == VS_PROBE)) {
		struct end *end = end_of(flows, op);

		end->received = at;
		draw_if_whole(flows, end);
	}
	sweep(flows);
}

void vs_open_flows(struct vs_flows *flows, struct vs_job *job, struct vs_tracks *tracks,
		   int64_t from)
{
	*flows = (struct vs_flows){ .tracks = tracks, .from = from };
	vs_observe_mpi(job, (struct vs_mpi_observer){ .data = flows, .matched = on_match });
}

void vs_close_flows(struct vs_flows *flows)
{
	vs_map_clear(&flows->ends, free_end);
}
