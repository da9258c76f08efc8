#include "replay/ctf/serve.h"

#include "base/log.h"
#include "replay/ctf/requests.h"
#include "replay/parallel/messages.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct server {
	struct vs_pool pool;
	struct vs_catalog catalog;
	struct vs_input_list inputs;
	struct vs_share *share;
	bool *has_ended; /* for each input, in this pass */
};

/* The first process has seen these folders, so that one is missing here is no damage. */
static const char *open_share(struct server *server, struct vs_share_text text,
			      struct vs_pool *pool)
{
	struct vs_catalog *catalog = &server->catalog;
	const bt_plugin *plugin = vs_load_ctf();

	if (!plugin)
		return VS_NO_PLUGIN;
	bt_plugin_put_ref(plugin);
	catalog->pool = &server->pool;
	vs_read_share(catalog, text);
	VS_EACH(folder, catalog->folders)
		if (access(folder->folder, R_OK | X_OK) && !catalog->parts.at[folder->part].live)
			return vs_text(pool,
				       "cannot read %s: %s; every process must see the whole trace",
				       folder->folder, strerror(errno));
	server->inputs = vs_list_inputs(catalog);
	server->share = vs_share_open(catalog, server->inputs.all.at, server->inputs.all.len);
	server->has_ended = vs_alloc(server->inputs.all.len, sizeof(bool));
	return NULL;
}

static void close_share(struct server *server)
{
	if (server->share)
		vs_share_close(server->share);
	vs_catalog_clear(&server->catalog);
	vs_pool_clear(&server->pool);
	free(server->inputs.all.at);
	free(server->has_ended);
	*server = (struct server){ 0 };
}

static void send_batch(struct server *server, size_t input)
{
	struct vs_batch empty = { .is_last = true };
	struct vs_batch *batch =
		server->has_ended[input] ? &empty : vs_share_take(server->share, input);

	batch->input = input;
	server->has_ended[input] = batch->is_last;
	vs_send_copy_to(0, batch, vs_batch_size(batch));
}

static void start_pass(struct server *server, struct vs_pass pass)
{
	size_t count = server->inputs.all.len;

	vs_share_start(server->share, pass);
	memset(server->has_ended, 0, count * sizeof(bool));
	for (size_t i = 0; i < count * vs_batches_ahead(count); i++)
		send_batch(server, i % count);
}

const char *vs_serve_shares(struct vs_pool *pool)
{
	struct server server = { 0 };
	const char *problem = NULL;

	while (!problem) {
		size_t size;
		VS_FREED struct vs_request *request = vs_receive_from(0, 0, &size);
		struct vs_share_text text = { request->text, size - sizeof(*request) };

		if (request->kind == VS_LEAVE)
			break;
		VS_ASSERT(request->kind == VS_OPEN || server.share);
		if (request->kind == VS_OPEN)
			problem = open_share(&server, text, pool);
		else if (request->kind == VS_START)
			start_pass(&server, request->pass);
		else if (request->kind == VS_SEND)
			send_batch(&server, request->input);
		else
			close_share(&server);
	}
	close_share(&server);
	return problem;
}
