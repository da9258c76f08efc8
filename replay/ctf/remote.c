#include "replay/ctf/remote.h"

#include "replay/ctf/requests.h"
#include "replay/parallel/messages.h"

#include <string.h>

/* The batches of an input from `taken` up to `arrived` wait to be taken. */
struct queue {
	struct vs_batch **batches, *in_use;
	size_t arrived, taken;
};

struct vs_remote {
	int process;
	struct queue *queues;
	size_t count, ahead;
	size_t owed; /* batches that it has yet to send */
};

static void ask(int process, const struct vs_request *request)
{
	vs_send_to(process, request, sizeof(*request));
}

struct vs_remote *vs_remote_new(int process)
{
	struct vs_remote *remote = VS_NEW(struct vs_remote);

	remote->process = process;
	return remote;
}

void vs_remote_open(struct vs_remote *remote, const struct vs_catalog *catalog,
		    const struct vs_input_folders *inputs, size_t count)
{
	VS_FREED struct vs_share_text text = vs_describe_share(catalog, inputs, count);
	VS_FREED struct vs_request *request = vs_alloc(sizeof(*request) + text.len, 1);

	request->kind = VS_OPEN;
	memcpy(request->text, text.at, text.len);
	vs_send_to(remote->process, request, sizeof(*request) + text.len);
	remote->count = count;
	remote->ahead = vs_batches_ahead(count);
	remote->queues = vs_alloc(count, sizeof(*remote->queues));
	for (size_t i = 0; i < count; i++)
		remote->queues[i].batches = vs_alloc(remote->ahead, sizeof(void *));
}

static void receive(struct vs_remote *remote)
{
	struct vs_batch *batch = vs_receive_from(remote->process, VS_BATCH_SLACK, NULL);
	struct queue *queue = &remote->queues[batch->input];

	queue->batches[queue->arrived++ % remote->ahead] = batch;
	remote->owed--;
}

static void end_pass(struct vs_remote *remote)
{
	while (remote->owed)
		receive(remote);
	for (struct queue *queue = remote->queues; queue < remote->queues + remote->count;
	     queue++) {
		while (queue->taken < queue->arrived)
			free(queue->batches[queue->taken++ % remote->ahead]);
		free(queue->in_use);
		queue->in_use = NULL;
	}
}

void vs_remote_close(struct vs_remote *remote)
{
	end_pass(remote);
	ask(remote->process, &(struct vs_request){ .kind = VS_CLOSE });
	for (size_t i = 0; i < remote->count; i++)
		free(remote->queues[i].batches);
	free(remote->queues);
	free(remote);
}

void vs_remote_start(struct vs_remote *remote, struct vs_pass pass)
{
	end_pass(remote);
	ask(remote->process, &(struct vs_request){ .kind = VS_START, .pass = pass });
	remote->owed = remote->count * remote->ahead;
}

struct vs_batch *vs_remote_take(struct vs_remote *remote, size_t input)
{
	struct queue *queue = &remote->queues[input];

	free(queue->in_use);
	while (queue->taken == queue->arrived)
		receive(remote);
	queue->in_use = queue->batches[queue->taken++ % remote->ahead];
	ask(remote->process, &(struct vs_request){ .kind = VS_SEND, .input = input });
	remote->owed++;
	vs_batch_settle(queue->in_use);
	return queue->in_use;
}

void vs_dismiss_remotes(void)
{
	for (int process = 1; process < vs_count_processes(); process++)
		ask(process, &(struct vs_request){ .kind = VS_LEAVE });
}
