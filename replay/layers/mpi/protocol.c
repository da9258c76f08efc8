#include "replay/layers/mpi/protocol.h"

#include "tracepoints/schema.h"

#include <inttypes.h>

static struct vs_peer_link *link_to(struct vs_process *process, int peer)
{
	return vs_map_ensure(&vs_mpi(process)->links, VS_KEY((unsigned)peer),
			     sizeof(struct vs_peer_link));
}

static void apply_step(const struct vs_ev_protocol *event, const struct vs_mark *at)
{
	struct vs_peer_link *link = link_to(at->process, event->peer);
	struct vs_step_seen seen = { *at, *event };
	struct vs_key message = VS_KEY(event->message);
	bool is_answer = event->step == VS_STEP_CTS || event->step == VS_STEP_CANCELLED;

	if (event->returned && event->incoming)
		link->stalled.at.process = NULL;
	if (event->step == VS_STEP_NO_CREDIT) {
		link->stalled = seen;
	} else if (event->step == VS_STEP_QUEUED) {
		link->latest.queued++;
		link->latest.queued_bytes += event->bytes;
	} else if (event->step == VS_STEP_UNEXPECTED) {
		free(vs_map_put(&link->unexpected, message, vs_copy(&seen, 1, sizeof(seen))));
	} else if (event->step == VS_STEP_RTS && !event->incoming) {
		free(vs_map_put(&link->unanswered, message, vs_copy(&seen, 1, sizeof(seen))));
	} else if (is_answer && event->incoming) {
		free(vs_map_take(&link->unanswered, message));
	} else if (event->step == VS_STEP_CTS) {
		link->granted = seen;
	} else if (event->step == VS_STEP_MATCH || event->step == VS_STEP_CANCELLED) {
		free(vs_map_take(&link->unexpected, message));
	} else if (event->step == VS_STEP_FINISH && event->incoming &&
		   event->message == link->granted.event.message) {
		link->granted.at.process = NULL;
	}
}

static void apply_rma(const struct vs_ev_rma *event, const struct vs_mark *at)
{
	struct vs_peer_link *link = link_to(at->process, event->peer);
	struct vs_rma_seen seen = { *at, *event };

	if (event->step < VS_RMA_DONE)
		free(vs_map_put(&link->accesses, VS_KEY(event->wr_id),
				vs_copy(&seen, 1, sizeof(seen))));
	else if (event->step == VS_RMA_DONE)
		free(vs_map_take(&link->accesses, VS_KEY(event->wr_id)));
	else if (event->step == VS_RMA_LOCK_WAIT)
		link->lock_wait = seen;
	else if (event->step == VS_RMA_LOCK && event->addr == link->lock_wait.event.addr)
		link->lock_wait.at.process = NULL;
}

void vs_protocol_apply(const struct vs_event *event, const struct vs_mark *at)
{
	if (event->id == VS_EV_protocol) {
		apply_step(&event->as.protocol, at);
	} else if (event->id == VS_EV_rma) {
		apply_rma(&event->as.rma, at);
	} else if (event->id == VS_EV_peer_link) {
		struct vs_peer_link *link = link_to(at->process, event->as.peer_link.peer);

		link->changed = *at;
		link->latest = event->as.peer_link;
	}
}

static void free_link(void *value)
{
	struct vs_peer_link *link = value;

	vs_map_clear(&link->unanswered, free);
	vs_map_clear(&link->unexpected, free);
	vs_map_clear(&link->accesses, free);
	free(link);
}

void vs_protocol_clear(struct vs_process *process)
{
	vs_map_clear(&vs_mpi(process)->links, free_link);
}

static const char *peer_text(struct vs_pool *pool, int peer)
{
	return peer < 0 ? vs_text(pool, "process %ld of the other jobs", -(long)peer)
			: vs_text(pool, "rank %d", peer);
}

struct vs_description vs_describe_rma(struct vs_pool *pool, const struct vs_ev_rma *rma)
{
	const char *text = peer_text(pool, rma->peer);

	if (rma->step < VS_RMA_DONE)
		text = vs_text(pool, "%s of %s", vs_counted(pool, rma->bytes, "byte"), text);
	if (rma->step != VS_RMA_DONE)
		text = vs_text(pool, "%s at 0x%" PRIx64 ", rkey 0x%x", text, rma->addr, rma->rkey);
	if (rma->wr_id)
		text = vs_text(pool, "%s, wr_id 0x%" PRIx64, text, rma->wr_id);
	return (struct vs_description){ vs_text(pool, "window %s", vs_rma_step_name(rma->step)),
					text };
}

struct vs_description vs_describe_step(struct vs_pool *pool, const struct vs_ev_protocol *step)
{
	const char *text =
		vs_text(pool, "%s %s", step->incoming ? "from" : "to", peer_text(pool, step->peer));

	if (step->message)
		text = vs_text(pool, "message %u %s", step->message, text);
	if (step->step != VS_STEP_CREDIT && step->step != VS_STEP_CANCEL &&
	    step->step != VS_STEP_CANCELLED && step->step != VS_STEP_FINISH &&
	    step->step < VS_STEP_ADD)
		text = vs_text(pool, "%s, tag %d, %s", text, step->tag,
			       vs_counted(pool, (int64_t)step->bytes, "byte"));
	if (step->returned)
		text = vs_text(pool, "%s, returning %s", text,
			       vs_counted(pool, step->returned, "credit"));
	if (step->step <= VS_STEP_DATA && !step->incoming)
		text = vs_text(pool, "%s, %s left", text,
			       vs_counted(pool, step->credits, "credit"));
	return (struct vs_description){ vs_step_name(step->step), text };
}

struct vs_description vs_describe_link(struct vs_pool *pool, const struct vs_ev_peer_link *link)
{
	const char *text = vs_text(pool, "to %s: %s", peer_text(pool, link->peer),
				   vs_link_state_name(link->state));

	if (link->qpn)
		text = vs_text(pool, "%s on QP 0x%x", text, link->qpn);
	if (link->queued)
		text = vs_text(pool, "%s, with %s of %s queued", text,
			       vs_counted(pool, link->queued, "message"),
			       vs_counted(pool, (int64_t)link->queued_bytes, "byte"));
	return (struct vs_description){ "connection", text };
}

struct vs_description vs_describe_cache(struct vs_pool *pool, const struct vs_ev_cache *cache)
{
	const char *text = vs_text(pool, "%s at 0x%" PRIx64,
				   vs_counted(pool, (int64_t)cache->length, "byte"), cache->addr);

	if (cache->step != VS_CACHE_FULL)
		text = vs_text(pool, "%s, rkey 0x%x, %s", text, cache->rkey,
			       vs_counted(pool, cache->users, "user"));
	return (struct vs_description){ vs_text(pool, "cache %s", vs_cache_step_name(cache->step)),
					vs_text(pool, "%s; it holds %s", text,
						vs_counted(pool, (int64_t)cache->pinned, "byte")) };
}
