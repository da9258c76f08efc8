/* The tally's counts of work requests, completions, queues and registrations. */
#include "inspect/stats/tally.h"

#include <sys/param.h>

#define RECENT_RANGES 256
#define MAX_PENDING 65536

/* A post is recorded before its call, so it counts only once its thread has gone on. */
struct post {
	struct vs_queue_tally *queue;
	const struct vs_connection *connection; /* of a send; or NULL */
	int64_t time, depth, bytes;		/* the depth is -1 where it is not known */
	uint32_t number;
	uint8_t opcode;
	bool fetches;
};

struct posting {
	VS_ARRAY(struct post) posts;
};

/* Its other end may not be known until later. */
struct vs_carried {
	const struct vs_connection *connection;
	struct vs_volume out, in;
};

void vs_posting_free(void *posting)
{
	free(((struct posting *)posting)->posts.at);
	free(posting);
}

static struct vs_queue_tally *queue_of(struct vs_tally *tally, const struct vs_process *process,
				       enum vs_queue_kind kind, uint32_t object)
{
	struct vs_queue_tally **last = &vs_tally_of(tally, process)->last_queues[kind];
	struct vs_queue_tally *queue = *last;

	vs_touch(queue, sizeof(*queue));
	if (queue && queue->object == object)
		return queue;
	queue = vs_map_ensure(&tally->queues, VS_KEY(process->number, kind, object),
			      sizeof(*queue));
	*last = queue;
	queue->process = process;
	queue->kind = kind;
	queue->object = object;
	return queue;
}

/* `object` is a QP or an SRQ. NULL if the model does not know it. */
static struct vs_queue_tally *work_queue(struct vs_tally *tally, uint32_t object, bool sends,
					 const struct vs_queue **model)
{
	const struct vs_process *process = tally->job->joined.at.process;
	const struct vs_qp *qp = vs_map_get(&vs_verbs(process)->qps, VS_KEY(object));
	const struct vs_srq *srq =
		qp ? qp->srq : vs_map_get(&vs_verbs(process)->srqs, VS_KEY(object));
	struct vs_queue_tally *queue;

	if (srq && !sends) {
		*model = &srq->queue;
		queue = queue_of(tally, process, VS_SHARED_QUEUE, srq->id);
	} else if (qp) {
		*model = sends ? &qp->sends : &qp->receives;
		queue = queue_of(tally, process, sends ? VS_SEND_QUEUE : VS_RECEIVE_QUEUE, object);
		queue->qpn = qp->qpn;
	} else {
		return NULL;
	}
	queue->capacity = (*model)->size;
	return queue;
}

static void set_depth(struct vs_tally *tally, struct vs_queue_tally *queue, int64_t time,
		      int64_t depth)
{
	queue->high_water = MAX(queue->high_water, depth);
	if (tally->on_depth && depth >= 0)
		tally->on_depth(tally->data, queue, time, depth);
}

static void count_send(struct vs_tally *tally, struct vs_process_tally *own,
		       const struct post *post)
{
	struct vs_carried *carried = post->queue->carried;

	vs_add_volume(&own->sends, 1, post->bytes);
	if (vs_is_chosen(tally, post->queue->process))
		vs_add_volume(&tally->requests[post->opcode], 1, post->bytes);
	if (!post->connection)
		return;
	if (!carried || carried->connection != post->connection)
		carried = vs_map_ensure(&tally->connections, VS_KEY(post->connection->number),
					sizeof(*carried));
	post->queue->carried = carried;
	carried->connection = post->connection;
	vs_add_volume(post->fetches ? &carried->in : &carried->out, 1, post->bytes);
}

static void accept_posts(struct vs_tally *tally, struct vs_process_tally *own,
			 struct posting *posting)
{
	VS_EACH(post, posting->posts) {
		VS_TOUCH(*post);
		VS_TOUCH(*post->queue);
		post->queue->posts++;
		set_depth(tally, post->queue, post->time, post->depth);
		if (post->queue->kind == VS_SEND_QUEUE)
			count_send(tally, own, post);
		else
			own->receives++;
	}
	posting->posts.len = 0;
}

static void hold_post(struct vs_tally *tally, struct posting *posting, bool sends)
{
	const struct vs_joined *joined = &tally->job->joined;
	const struct vs_process *process = joined->at.process;
	const struct vs_queue *model;
	struct vs_queue_tally *queue = work_queue(tally, joined->object, sends, &model);
	const struct vs_qp *qp;

	if (!queue)
		return;
	qp = sends ? vs_map_get(&vs_verbs(process)->qps, VS_KEY(joined->object)) : NULL;
	/* Requests whose completions were lost stay in the model's queue until the next one. */
	if (model->open.count == 1)
		queue->missing = process->lost + process->wrapped;
	VS_PUSH(posting->posts,
		(struct post){ .queue = queue,
			       .connection = qp && qp->type != IBV_QPT_UD ? qp->connection : NULL,
			       .time = joined->at.time,
			       .depth = queue->missing == process->lost + process->wrapped
						? (int64_t)model->open.count
						: -1,
			       .bytes = (int64_t)model->latest.bytes,
			       .number = model->latest.number,
			       .opcode = model->latest.opcode,
			       .fetches = vs_fetches(&model->latest) });
}

static void refuse_posts(struct vs_tally *tally, struct vs_process_tally *own,
			 struct posting *posting, const struct vs_ev_post_failed *failed)
{
	bool sends = failed->verb != VS_VERB_POST_RECV && failed->verb != VS_VERB_POST_SRQ_RECV;
	const struct vs_queue *model;
	struct vs_queue_tally *queue = work_queue(tally, failed->queue, sends, &model);
	size_t kept = 0;

	own->refused += failed->count;
	if (queue)
		queue->refused += failed->count;
	if (queue && tally->on_refusal)
		tally->on_refusal(tally->data, queue, tally->job->joined.at.time);
	VS_EACH(post, posting->posts)
		if (post->queue != queue || post->number - failed->wqe >= failed->count)
			posting->posts.at[kept++] = *post;
	posting->posts.len = kept;
}

static void note_latency(struct vs_tally *tally, const struct vs_ev_completion *completion)
{
	const struct vs_joined *joined = &tally->job->joined;
	struct vs_histogram **latency = &tally->latencies[completion->opcode];

	if (joined->send.process)
		vs_histogram_add(&tally->delivery, joined->at.time - joined->send.time);
	if (!joined->post.process)
		return;
	*latency = *latency ?: VS_NEW(struct vs_histogram);
	vs_histogram_add(*latency, joined->at.time - joined->post.time);
}

/* An error completion does not say which of the QP's two queues it came from. */
static void note_depth(struct vs_tally *tally, const struct vs_qp *qp, bool sends, bool is_sure)
{
	const struct vs_mark *at = &tally->job->joined.at;
	uint64_t missing = at->process->lost + at->process->wrapped;
	const struct vs_queue *model;
	struct vs_queue_tally *queue = work_queue(tally, qp->id, sends, &model);

	if (queue && is_sure)
		queue->missing = missing;
	if (queue && queue->missing == missing && tally->on_depth)
		tally->on_depth(tally->data, queue, at->time, (int64_t)model->open.count);
}

static void count_completion(struct vs_tally *tally, struct vs_process_tally *own,
			     const struct vs_ev_completion *completion)
{
	const struct vs_joined *joined = &tally->job->joined;
	const struct vs_qp *qp =
		vs_map_get(&vs_verbs(joined->at.process)->qps, VS_KEY(joined->object));
	bool received = completion->opcode & IBV_WC_RECV;

	own->completions++;
	own->flushes += completion->status == IBV_WC_WR_FLUSH_ERR;
	own->errors += completion->status && completion->status != IBV_WC_WR_FLUSH_ERR;
	if (!qp)
		return;
	if (completion->status) {
		note_depth(tally, qp, true, false);
		note_depth(tally, qp, false, false);
		return;
	}
	note_depth(tally, qp, !received, joined->post.process);
	if (vs_is_chosen(tally, joined->at.process))
		note_latency(tally, completion);
	if (qp->type == IBV_QPT_UD && joined->send.process)
		vs_add_volume(&vs_pair_of(tally, joined->send.process, joined->at.process)->verbs,
			      1,
			      completion->byte_len == VS_NOT_REPORTED
				      ? 0
				      : (int64_t)completion->byte_len - VS_GRH_BYTES);
}

/* Most ranks register few ranges, so only the slots in use take memory. */
static struct vs_recent_range *recent_range(struct vs_registration_tally *own, unsigned slot)
{
	VS_EACH(range, own->recent)
		if (range->slot == slot)
			return range;
	VS_PUSH(own->recent, (struct vs_recent_range){ .slot = slot });
	return &own->recent.at[own->recent.len - 1];
}

static void count_registration(struct vs_registration_tally *own, const struct vs_ev_mr_reg *event,
			       const struct vs_mark *at)
{
	uint64_t range[] = { event->addr, event->length };
	struct vs_recent_range *slot;

	if (event->error) {
		own->failed++;
		return;
	}
	vs_add_volume(&own->made, 1, (int64_t)event->length);
	slot = recent_range(own, vs_digest(range, sizeof(range)) % RECENT_RANGES);
	if (slot->length && slot->addr == event->addr && slot->length == event->length) {
		own->repeated++;
		own->repeat = *at;
	}
	slot->addr = event->addr;
	slot->length = event->length;
}

static void count_memory(struct vs_registration_tally *own, const struct vs_event *event,
			 const struct vs_mark *at)
{
	own->most_pinned = MAX(own->most_pinned, (int64_t)vs_verbs(at->process)->memory.pinned);
	if (event->id == VS_EV_mr_reg && !event->first_seq)
		count_registration(own, &event->as.mr_reg, at);
	if (event->id == VS_EV_destroy)
		own->released +=
			event->as.destroy.verb == VS_VERB_DEREG_MR && !event->as.destroy.error;
}

void vs_tally_verbs(struct vs_tally *tally, const struct vs_event *event)
{
	const struct vs_mark *at = &tally->job->joined.at;
	struct vs_process_tally *own = vs_tally_of(tally, at->process);
	bool posts = event->id == VS_EV_post_send || event->id == VS_EV_post_recv;
	struct posting *posting;

	/* These may come between a post and its refusal. */
	if (event->id == VS_EV_stack || event->id == VS_EV_module || event->id == VS_EV_mw_bind)
		return;
	if (!vs_counts_at(tally, event->time))
		return;
	posting = vs_map_ensure(&own->posting, VS_KEY(event->as.head.tid), sizeof(*posting));
	if (event->id == VS_EV_post_failed)
		refuse_posts(tally, own, posting, &event->as.post_failed);
	if (!posts || posting->posts.len >= MAX_PENDING)
		accept_posts(tally, own, posting);
	if (posts)
		hold_post(tally, posting, event->id == VS_EV_post_send);
	else if (event->id == VS_EV_completion)
		count_completion(tally, own, &event->as.completion);
	else if (event->id == VS_EV_mr_reg || event->id == VS_EV_destroy)
		count_memory(&own->registrations, event, at);
}

static void place(struct vs_tally *tally, const struct vs_process *from,
		  const struct vs_process *to, const struct vs_volume *volume)
{
	if (!from || !to)
		tally->unplaced += volume->count;
	else if (volume->count)
		vs_add_volume(&vs_pair_of(tally, from, to)->verbs, volume->count, volume->bytes);
}

void vs_finish_verbs_tally(struct vs_tally *tally)
{
	VS_EACH(process, tally->job->processes) {
		struct vs_process_tally *own = vs_tally_of(tally, *process);

		VS_EACH_VALUE(struct posting, posting, own->posting)
			accept_posts(tally, own, posting);
		VS_EACH_VALUE(struct vs_cq, cq, vs_verbs(*process)->cqs) {
			struct vs_queue_tally *queue =
				queue_of(tally, *process, VS_COMPLETION_QUEUE, cq->id);

			queue->capacity = cq->size;
			queue->high_water = (int64_t)cq->most_due;
		}
	}
	VS_EACH_VALUE(struct vs_carried, carried, tally->connections) {
		const struct vs_connection *here = carried->connection;
		const struct vs_connection *there = here->peer ?: here->former_peer;

		place(tally, here->rtr.process, there ? there->rtr.process : NULL, &carried->out);
		place(tally, there ? there->rtr.process : NULL, here->rtr.process, &carried->in);
	}
}
