#include "replay/layers/verbs/layer.h"

#include "replay/model/processes.h"
#include "tracepoints/schema.h"

static void clear_job(struct vs_job *job)
{
	vs_address_book_clear(&vs_verbs_job(job)->addresses);
	free(vs_verbs_job(job)->connections.at);
}

static void clear_process(struct vs_process *process)
{
	struct vs_verbs_process *verbs = vs_verbs(process);

	vs_map_clear(&verbs->qps, vs_qp_free);
	vs_map_clear(&verbs->qps_by_qpn, NULL);
	vs_map_clear(&verbs->srqs, vs_srq_free);
	vs_map_clear(&verbs->cqs, vs_cq_free);
	vs_map_clear(&verbs->addresses, free);
	vs_map_clear(&verbs->objects, free);
	vs_map_clear(&verbs->unacked, free);
	vs_map_clear(&verbs->refusals, free);
	vs_map_clear(&verbs->devices, vs_device_free);
	vs_memory_clear(&verbs->memory);
	vs_buffers_clear(&verbs->buffers);
}

static size_t count_objects(const struct vs_process *process)
{
	const struct vs_verbs_process *verbs = vs_verbs(process);

	return vs_map_count(&verbs->qps) + vs_map_count(&verbs->cqs) +
	       vs_map_count(&verbs->memory.live) + vs_map_count(&verbs->addresses);
}

static bool is_report(enum vs_event_id id)
{
	return id == VS_EV_cq_polling || id == VS_EV_qp_state || id == VS_EV_port ||
	       id == VS_EV_gid;
}

/* What was on its way counts as having arrived: to err the other way would blame the receiver. */
static void recount_messages(struct vs_connection *from, struct vs_connection *to)
{
	if (from->undelivered.list)
		from->delivered = from->undelivered.list->prev->number;
	vs_wqes_clear(&from->undelivered);
	to->received = from->messages;
}

/* The next completion of a send or receive queue retires what came before it. An SRQ's does not. */
static void note_gap(struct vs_process *process)
{
	VS_EACH_VALUE(struct vs_qp, qp, vs_verbs(process)->qps) {
		struct vs_connection *here = qp->connection;

		vs_wqes_clear(&qp->inbox);
		qp->unwelcome.at.process = NULL;
		qp->receives.is_partial = true;
		if (here && here->peer) {
			recount_messages(here, here->peer);
			recount_messages(here->peer, here);
		}
	}
	VS_EACH_VALUE(struct vs_srq, srq, vs_verbs(process)->srqs) {
		vs_wqes_clear(&srq->queue.open);
		srq->queue.is_partial = true;
	}
	VS_EACH_VALUE(struct vs_cq, cq, vs_verbs(process)->cqs)
		vs_recount_entries(cq);
	vs_verbs(process)->last_failure.at.process = NULL;
}

static void finish(struct vs_job *job)
{
	VS_EACH(process, job->processes) {
		VS_EACH_VALUE(struct vs_qp, qp, vs_verbs(*process)->qps)
			vs_finish_qp(qp);
	}
}

static void link_to_number(const struct vs_qp *from, uint32_t qpn, const struct vs_address *address,
			   vs_link_visitor *visit, void *data)
{
	VS_EACH_QP_AT(to, from->created.process->job, qpn, address)
		if (vs_reaches(address, vs_port_of(to)))
			visit(data, from->created.process, to->created.process,
			      !vs_is_library_qp(from));
}

static void list_links(const struct vs_job *job, vs_link_visitor *visit, void *data)
{
	VS_EACH(each, vs_verbs_job(job)->connections) {
		const struct vs_connection *here = *each;

		if (here->peer)
			visit(data, here->rtr.process, here->peer->rtr.process,
			      !vs_is_library_qp(here->qp));
		else if (here->has_attributes)
			link_to_number(here->qp, here->dest_qpn, &here->address, visit, data);
		VS_EACH_VALUE(struct vs_route, route, here->qp->routes)
			link_to_number(here->qp, route->qpn, &route->address, visit, data);
	}
}

static const char *queues_text(struct vs_pool *pool, const struct vs_qp *qp)
{
	if (vs_is_driven_directly(qp))
		return "posts unseen";
	return vs_text(
		pool, "%s not known to be complete, %s",
		vs_counted(pool, (int64_t)qp->sends.open.count, "send"),
		qp->srq ? "receives on an SRQ"
			: vs_text(pool, "%s posted",
				  vs_counted(pool, (int64_t)qp->receives.open.count, "receive")));
}

static struct vs_open_item qp_item(struct vs_pool *pool, const struct vs_qp *qp)
{
	const struct vs_connection *peer = qp->connection ? qp->connection->peer : NULL;
	/* On iWARP only the model knows it. */
	uint32_t dest_qpn = peer ? peer->qp->qpn : qp->connection ? qp->connection->dest_qpn : 0;
	const char *to = dest_qpn ? vs_text(pool, ", to QP 0x%x", dest_qpn) : "";
	int peer_rank = peer ? peer->rtr.process->rank : -1;

	if (peer)
		to = vs_text(pool, "%s of %s", to, peer->rtr.process->name);
	return (struct vs_open_item){
		vs_text(pool, "QP 0x%x %s %s%s: %s", qp->qpn, vs_qp_type_name(qp->type),
			vs_qp_state_name(qp->state), to, queues_text(pool, qp)),
		json_pack("{s:I, s:s, s:s, s:o?, s:o?, s:I, s:I, s:b}", "qpn", (json_int_t)qp->qpn,
			  "type", vs_qp_type_name(qp->type), "state", vs_qp_state_name(qp->state),
			  "dest_qpn", dest_qpn ? json_integer(dest_qpn) : NULL, "peer_rank",
			  peer_rank < 0 ? NULL : json_integer(peer_rank), "sends",
			  (json_int_t)qp->sends.open.count, "receives",
			  (json_int_t)qp->receives.open.count, "posts_unseen",
			  vs_is_driven_directly(qp))
	};
}

static void list_qps(struct vs_open_items *items, const struct vs_process *process)
{
	VS_EACH_VALUE(struct vs_qp, qp, vs_verbs(process)->qps)
		if (qp->destroyed == VS_NEVER)
			VS_PUSH(items->all, qp_item(items->pool, qp));
}

void vs_cover_ranks(struct vs_coverage *coverage, struct vs_processes *ranks, const char *what)
{
	if (ranks->all.len)
		VS_BLIND_SPOT(coverage, VS_CALLS_UNCHECKED, "%s: %s",
			      vs_ranks_name(coverage->pool, ranks), what);
	vs_processes_clear(ranks);
}

static bool is_unread(const struct vs_cq *cq)
{
	return vs_is_out_of_view(cq) && !cq->is_direct;
}

/* A connection that has worked has another end. */
static void cover_connections(struct vs_coverage *coverage, const struct vs_job *job)
{
	struct vs_processes strangers = { 0 }, vendors = { 0 };

	VS_EACH(each, vs_verbs_job(job)->connections) {
		const struct vs_connection *here = *each;

		if (here->has_attributes && !here->peer && (here->received || here->acknowledged))
			vs_processes_add(&strangers, here->rtr.process);
		if (is_unread(here->qp->send_cq) || is_unread(here->qp->recv_cq))
			vs_processes_add(&vendors, here->rtr.process);
	}
	vs_cover_ranks(coverage, &strangers, VS_UNTRACED_PEER);
	vs_cover_ranks(
		coverage, &vendors,
		"a CQ was made by a vendor's own call, and its completions and errors are not "
		"seen");
}

static bool cover(struct vs_coverage *coverage, const struct vs_job *job)
{
	bool posted = false, completed = false, is_direct = false;

	VS_EACH(process, job->processes) {
		coverage->has_device |= vs_map_count(&vs_verbs(*process)->devices) > 0;
		posted |= vs_verbs(*process)->posts > 0;
		completed |= vs_verbs(*process)->completions > 0;
		VS_EACH_QP(qp, *process)
			is_direct |= qp->posts_unseen && qp->connections.len;
	}
	coverage->has_traffic |= posted || is_direct;
	cover_connections(coverage, job);
	return posted || completed;
}

const struct vs_layer vs_verbs_layer = {
	.number = VS_LAYER_verbs,
	.name = "verbs",
	.title = "verbs",
	.first_event = VS_EV_fork,
	.last_event = VS_EV_verb_wait,
	.job_size = sizeof(struct vs_verbs_job),
	.process_size = sizeof(struct vs_verbs_process),
	.clear_job = clear_job,
	.clear_process = clear_process,
	.count_objects = count_objects,
	.apply = vs_verbs_apply,
	.is_report = is_report,
	.note_gap = note_gap,
	.finish = finish,
	.awaited_sender = vs_verbs_awaited_sender,
	.describe = vs_verbs_describe,
	.waits = vs_verbs_find_waits,
	.needs = vs_verbs_find_needs,
	.links = list_links,
	.state = list_qps,
	.state_key = "qps",
	.state_noun = "QPs",
	.coverage = cover,
};
