/* The tally's counts of UCX and libfabric: operations, and what each transport carried. */
#include "inspect/stats/tally.h"
#include "inspect/timeline/events.h"
#include "tracepoints/schema.h"

#include <string.h>
#include <sys/param.h>

/*
 * Traffic is counted by the model's own objects, whose far ends may not be known until later. It is
 * of an endpoint to a peer, or of a UCT interface to another. Any of the four may be NULL.
 */
struct channel {
	const struct vs_messaging_library *library;
	const struct vs_process *process;
	const struct vs_endpoint *endpoint;
	struct vs_remote *remote;
	const struct vs_uct_interface *interface, *far_end;
	bool is_uct;
	struct vs_traffic traffic;
	int64_t messages; /* of its posts, those that arrive */
};

struct poll_run {
	uint64_t since_ns;
	int64_t polls;
};

static struct vs_library_tally *library_of(struct vs_tally *tally, const struct vs_process *process,
					   const struct vs_messaging_library *library)
{
	struct vs_library_tally *own = vs_map_ensure(
		&tally->libraries, VS_KEY(process->number, library->layer->number), sizeof(*own));

	own->process = process;
	own->library = library;
	vs_tally_of(tally, process)->uses_library = true;
	return own;
}

static struct channel *channel_of(struct vs_tally *tally, struct channel wanted)
{
	const void *here = wanted.is_uct ? (const void *)wanted.interface : wanted.endpoint;
	const void *there = wanted.is_uct ? (const void *)wanted.far_end : wanted.remote;
	struct channel *channel;

	wanted.process = tally->job->joined.at.process;
	channel = vs_map_ensure(&tally->channels,
				VS_KEY(wanted.process->number,
				       2 * wanted.library->layer->number + wanted.is_uct,
				       (uintptr_t)here, (uintptr_t)there),
				sizeof(*channel));
	if (!channel->process)
		*channel = wanted;
	return channel;
}

static struct channel *peer_channel(struct vs_tally *tally,
				    const struct vs_messaging_library *library,
				    const struct vs_endpoint *endpoint, struct vs_remote *remote)
{
	return channel_of(tally,
			  (struct channel){ library, .endpoint = endpoint, .remote = remote });
}

static struct channel *uct_channel(struct vs_tally *tally, const struct vs_uct_interface *interface,
				   const struct vs_uct_interface *far_end)
{
	return channel_of(tally, (struct channel){ &vs_ucx_library, .interface = interface,
						   .far_end = far_end, .is_uct = true });
}

/* `call` is a constant. */
static struct vs_operation_tally *
operation_of(struct vs_tally *tally, const struct vs_messaging_library *library, const char *call)
{
	struct vs_operation_tally *operation = &tally->others_operations;

	if (vs_is_chosen(tally, tally->job->joined.at.process))
		operation = vs_map_ensure(&tally->operations,
					  VS_KEY(library->layer->number, (uintptr_t)call),
					  sizeof(*operation));
	operation->library = library;
	operation->call = call;
	return operation;
}

static void time_since(struct vs_tally *tally, const struct vs_messaging_library *library,
		       const char *call, const struct vs_mark *start)
{
	if (start->process)
		vs_histogram_add(&operation_of(tally, library, call)->times,
				 tally->job->joined.at.time - start->time);
}

/* `sign` is -1 to take it back. */
static void add_post(struct vs_volume *volume, int sign, int64_t bytes)
{
	if (sign > 0)
		vs_add_volume(volume, 1, bytes);
	else if (volume->count)
		*volume = (struct vs_volume){ volume->count - 1,
					      MAX(volume->bytes - MAX(bytes, 0), 0) };
}

static bool is_send(enum vs_operation_kind kind)
{
	return kind == VS_TAGGED_SEND || kind == VS_PLAIN_SEND || kind == VS_ACTIVE_MESSAGE ||
	       kind == VS_STREAM_SEND;
}

static bool is_one_sided(enum vs_operation_kind kind)
{
	return kind == VS_REMOTE_WRITE || kind == VS_REMOTE_READ || kind == VS_REMOTE_ATOMIC;
}

/* A post is recorded before its call, so one that is then refused is taken back. */
static void count_post(struct vs_tally *tally, struct vs_library_tally *own,
		       const struct vs_posted *post, int sign)
{
	struct channel *channel;

	add_post(&operation_of(tally, own->library, post->call)->posts, sign,
		 vs_is_receive(post->kind) ? 0 : post->bytes);
	if (!is_send(post->kind) && !is_one_sided(post->kind))
		return;
	channel = peer_channel(tally, own->library, post->endpoint, post->remote);
	add_post(is_send(post->kind) ? &own->sends : &own->one_sided, sign, post->bytes);
	add_post(post->kind == VS_REMOTE_READ ? &channel->traffic.fetched : &channel->traffic.sent,
		 sign, post->bytes);
	channel->messages = MAX(channel->messages + (vs_is_message(post->kind) ? sign : 0), 0);
	channel->traffic.refused += sign < 0;
}

/* A library may not tell, as for a receive that finished at once. The send did. */
static int64_t bytes_received(const struct vs_job *job, const struct vs_messaging_library *library,
			      const struct vs_ev_ucp_done *done)
{
	return done->bytes < 0 && job->joined.send.process
		       ? vs_messaging_job(library, job)->taken_bytes
		       : done->bytes;
}

static void count_done(struct vs_tally *tally, struct vs_library_tally *own,
		       const struct vs_posted *post, const struct vs_ev_ucp_done *done)
{
	int64_t bytes = bytes_received(tally->job, own->library, done);

	if (done->outcome == VS_OP_REFUSED) {
		own->refused++;
		count_post(tally, own, post, -1);
	}
	if (done->outcome > VS_OP_GOES_ON)
		return;
	time_since(tally, own->library, post->call, &post->at);
	if (!vs_is_receive(post->kind))
		return;
	vs_add_volume(&own->received, 1, bytes);
	vs_add(&operation_of(tally, own->library, post->call)->posts.bytes, bytes);
	peer_channel(tally, own->library, post->endpoint, NULL)->traffic.arrivals +=
		vs_is_message(post->kind);
	if (!own->library->sees_arrivals)
		time_since(tally, own->library, VS_DELIVERY, &tally->job->joined.send);
}

static void count_error(struct vs_tally *tally, struct vs_library_tally *own,
			const struct vs_ev_ucp_error *error)
{
	const struct vs_messaging_process *model = vs_messaging(own->library, own->process);

	own->errors++;
	peer_channel(tally, own->library, vs_map_get(&model->endpoints, VS_KEY(error->endpoint)),
		     vs_map_get(&model->remotes, VS_KEY(error->peer)))
		->traffic.errors++;
}

/* Each report has the count of its run so far. */
static void count_polls(struct vs_tally *tally, struct vs_library_tally *own,
			const struct vs_ev_ucp_polling *report)
{
	struct poll_run *run = vs_map_ensure(
		&tally->poll_runs,
		VS_KEY(own->process->number, own->library->layer->number, report->queue),
		sizeof(*run));
	int64_t polls = (int64_t)MIN(report->empty_polls, INT64_MAX);
	int64_t counted = run->since_ns == report->since_ns ? run->polls : 0;

	if (vs_counts_at(tally, tally->job->joined.at.time))
		vs_add(&own->empty_polls, polls - counted);
	*run = (struct poll_run){ report->since_ns, MAX(polls, counted) };
}

static bool is_among(unsigned function, unsigned first, unsigned last)
{
	return function >= first && function <= last;
}

static void count_transfer(struct vs_tally *tally, const struct vs_uct_transfer *transfer,
			   enum vs_ucp_step step)
{
	struct channel *channel = uct_channel(tally, transfer->interface, transfer->far_end);
	struct vs_traffic *traffic = &channel->traffic;
	unsigned function = transfer->function;
	int64_t bytes = (int64_t)transfer->bytes;

	vs_add_volume(&operation_of(tally, &vs_ucx_library, vs_uct_function_name(function))->posts,
		      1, bytes);
	if (function == VS_UCT_FLUSH)
		return;
	vs_add_volume(is_among(function, VS_UCT_GET_SHORT, VS_UCT_GET_ZCOPY) ? &traffic->fetched
									     : &traffic->sent,
		      1, bytes);
	channel->messages += is_among(function, VS_UCT_AM_SHORT, VS_UCT_AM_ZCOPY);
	traffic->eager += step == VS_UCP_EAGER ||
			  is_among(function, VS_UCT_TAG_EAGER_SHORT, VS_UCT_TAG_EAGER_ZCOPY);
	traffic->rendezvous += step == VS_UCP_RTS ||
			       is_among(function, VS_UCT_TAG_RNDV_ZCOPY, VS_UCT_TAG_RNDV_REQUEST);
}

static struct vs_traffic *traffic_of_ep(struct vs_tally *tally, const struct vs_event *event,
					uint32_t ep)
{
	const struct vs_job *job = tally->job;

	return &uct_channel(tally, vs_interface_of(job, event),
			    vs_uct_far_end(
				    vs_map_get(&vs_ucx(job->joined.at.process)->eps, VS_KEY(ep))))
			->traffic;
}

static void count_uct(struct vs_tally *tally, const struct vs_event *event)
{
	const struct vs_job *job = tally->job;
	const struct vs_uct_transfer *transfer = vs_joined_transfer(job, event);
	const union vs_payload *as = &event->as;

	if (event->id == VS_EV_uct_post && transfer) {
		count_transfer(tally, transfer, as->uct_post.step);
	} else if (event->id == VS_EV_uct_done && transfer && !as->uct_done.status) {
		time_since(tally, &vs_ucx_library, vs_uct_function_name(transfer->function),
			   &transfer->at);
	} else if (event->id == VS_EV_uct_arrival) {
		uct_channel(tally, vs_interface_of(job, event), NULL)->traffic.arrivals++;
		time_since(tally, &vs_ucx_library, VS_DELIVERY, &job->joined.send);
	} else if (event->id == VS_EV_uct_full) {
		traffic_of_ep(tally, event, as->uct_full.ep)->refused++;
	} else if (event->id == VS_EV_uct_error) {
		traffic_of_ep(tally, event, as->uct_error.ep)->errors++;
	}
}

void vs_tally_messaging(struct vs_tally *tally, const struct vs_event *event)
{
	const struct vs_job *job = tally->job;
	const struct vs_messaging_library *library = vs_library_of(job->events_of[event->id].layer);
	const struct vs_posted *post;
	enum vs_event_id id = vs_as_ucp_event(event->id);
	struct vs_library_tally *own;

	if (!library)
		return;
	post = vs_joined_post(job, event);
	own = library_of(tally, job->joined.at.process, library);
	if (id != VS_EV_ucp_polling && id != VS_EV_ucp_worker && !vs_counts_at(tally, event->time))
		return;
	if (id == VS_EV_ucp_post && post)
		count_post(tally, own, post, 1);
	else if (id == VS_EV_ucp_done && post)
		count_done(tally, own, post, &event->as.ucp_done);
	else if (id == VS_EV_ucp_error)
		count_error(tally, own, &event->as.ucp_error);
	else if (id == VS_EV_ucp_polling)
		count_polls(tally, own, &event->as.ucp_polling);
	else if (id == VS_EV_ucp_worker)
		own->counts_polls |= !event->as.ucp_worker.is_library;
	else
		count_uct(tally, event);
}

/* Adds it to the row of the same process, peer, transport and device. */
static void merge(struct vs_map *rows, const struct vs_transport_tally *part)
{
	const char *transport = part->transport ?: "", *device = part->device ?: "";
	struct vs_transport_tally *row = vs_map_ensure(
		rows,
		VS_KEY(part->process->number * VS_MAX_LAYERS + part->library->layer->number,
		       part->peer ? part->peer->number + 1 : 0,
		       vs_digest(transport, strlen(transport)), vs_digest(device, strlen(device))),
		sizeof(*row));
	struct vs_traffic sum = row->traffic;

	vs_add_volume(&sum.sent, part->traffic.sent.count, part->traffic.sent.bytes);
	vs_add_volume(&sum.fetched, part->traffic.fetched.count, part->traffic.fetched.bytes);
	sum.eager += part->traffic.eager;
	sum.rendezvous += part->traffic.rendezvous;
	sum.refused += part->traffic.refused;
	sum.errors += part->traffic.errors;
	sum.addressed += part->traffic.addressed;
	sum.arrivals += part->traffic.arrivals;
	*row = *part;
	row->traffic = sum;
}

static struct vs_transport_tally end_at(const struct channel *channel,
					const struct vs_process *process,
					const struct vs_uct_interface *interface,
					const struct vs_endpoint *endpoint)
{
	const char *provider = endpoint && *endpoint->transport ? endpoint->transport : NULL;

	return (struct vs_transport_tally){ channel->library, process,
					    .device = interface ? interface->device : NULL,
					    .transport =
						    interface ? interface->transport : provider };
}

static void place_on_transports(struct vs_tally *tally, const struct channel *channel)
{
	const struct vs_endpoint *far_endpoint = vs_far_endpoint(channel->remote);
	const struct vs_traffic *traffic = &channel->traffic;
	struct vs_transport_tally here =
		end_at(channel, channel->process, channel->interface, channel->endpoint);
	struct vs_transport_tally there = end_at(
		channel, channel->far_end ? channel->far_end->process : vs_owner_of(far_endpoint),
		channel->far_end, far_endpoint);

	here.traffic = *traffic;
	merge(&tally->transports, &here);
	here.peer = there.process;
	if (traffic->sent.count || traffic->fetched.count || traffic->refused || traffic->errors)
		merge(&tally->routes, &here);
	there.traffic.addressed = channel->messages;
	if (there.process && channel->messages)
		merge(&tally->transports, &there);
}

static void place_in_matrix(struct vs_tally *tally, const struct vs_process *from,
			    const struct vs_process *to, const struct vs_volume *volume)
{
	if (!from || !to)
		tally->unplaced_operations += volume->count;
	else if (volume->count)
		vs_add_volume(&vs_pair_of(tally, from, to)->library, volume->count, volume->bytes);
}

void vs_finish_messaging_tally(struct vs_tally *tally)
{
	VS_EACH_VALUE(struct channel, channel, tally->channels) {
		const struct vs_process *peer = vs_owner_of(vs_far_endpoint(channel->remote));

		/* UCP does not say which of its transports it chose. */
		if (channel->is_uct || !channel->library->sees_arrivals)
			place_on_transports(tally, channel);
		if (channel->is_uct)
			continue;
		place_in_matrix(tally, channel->process, peer, &channel->traffic.sent);
		place_in_matrix(tally, peer, channel->process, &channel->traffic.fetched);
	}
}
