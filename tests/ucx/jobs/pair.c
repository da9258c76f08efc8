#include "tests/ucx/jobs/pair.h"

#include <arpa/inet.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int rank;
ucp_context_h context;
ucp_worker_h worker;
ucp_ep_h peer;
char out[LARGE], in[LARGE];

static ucp_listener_h listener;

void check(int holds, const char *what, int line)
{
	if (holds)
		return;
	printf("rank %d, line %d: not %s\n", rank, line, what);
	exit(EXIT_FAILURE);
}

void publish(const char *name, const void *bytes, size_t length)
{
	char draft[PATH_MAX], path[PATH_MAX];
	FILE *file;

	snprintf(draft, sizeof(draft), "%s/draft.%d", getenv("CASE_DIR"), rank);
	snprintf(path, sizeof(path), "%s/%s.%d", getenv("CASE_DIR"), name, rank);
	file = fopen(draft, "w");
	CHECK(file && fwrite(bytes, 1, length, file) == length && !fclose(file));
	CHECK(!rename(draft, path));
}

const void *fetch(const char *name, int drives)
{
	static uint64_t bytes[1024];
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s.%d", getenv("CASE_DIR"), name, 1 - rank);
	while (!(file = fopen(path, "r")))
		if (!drives || !ucp_worker_progress(worker))
			usleep(1000);
	CHECK(fread(bytes, 1, sizeof(bytes), file) < sizeof(bytes) && !fclose(file));
	return bytes;
}

void open_worker(ucs_thread_mode_t threads)
{
	ucp_params_t params = { .field_mask = UCP_PARAM_FIELD_FEATURES,
				.features = UCP_FEATURE_TAG | UCP_FEATURE_RMA | UCP_FEATURE_AMO64 |
					    UCP_FEATURE_AM | UCP_FEATURE_STREAM |
					    (getenv("PAIR_SLEEPS") ? UCP_FEATURE_WAKEUP : 0) };
	ucp_worker_params_t mode = { .field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
				     .thread_mode = threads };

	CHECK(ucp_init(&params, NULL, &context) == UCS_OK);
	CHECK(ucp_worker_create(context, &mode, &worker) == UCS_OK);
}

static void note_error(void *arg, ucp_ep_h ep, ucs_status_t status)
{
	printf("rank %d: error handler: %s\n", rank, ucs_status_string(status));
}

void connect_by_address(ucs_thread_mode_t threads, ucp_err_handling_mode_t errors)
{
	ucp_ep_params_t params = { .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
				   .err_mode = errors,
				   .err_handler.cb = note_error };
	ucp_address_t *address;
	size_t length;

	open_worker(threads);
	CHECK(ucp_worker_get_address(worker, &address, &length) == UCS_OK);
	publish("address", address, length);
	ucp_worker_release_address(worker, address);
	params.address = fetch("address", 0);
	if (errors != UCP_ERR_HANDLING_MODE_NONE)
		params.field_mask |=
			UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
	CHECK(ucp_ep_create(worker, &params, &peer) == UCS_OK);
}

static void accept_client(ucp_conn_request_h request, void *arg)
{
	ucp_ep_params_t params = { .field_mask = UCP_EP_PARAM_FIELD_CONN_REQUEST,
				   .conn_request = request };

	CHECK(ucp_ep_create(worker, &params, &peer) == UCS_OK);
}

static void serve(void)
{
	struct sockaddr_in any = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	ucp_listener_params_t params = { .field_mask = UCP_LISTENER_PARAM_FIELD_SOCK_ADDR |
						       UCP_LISTENER_PARAM_FIELD_CONN_HANDLER,
					 .sockaddr = { (struct sockaddr *)&any, sizeof(any) },
					 .conn_handler.cb = accept_client };
	ucp_listener_attr_t bound = { .field_mask = UCP_LISTENER_ATTR_FIELD_SOCKADDR };

	CHECK(ucp_listener_create(worker, &params, &listener) == UCS_OK);
	CHECK(ucp_listener_query(listener, &bound) == UCS_OK);
	publish("socket", &bound.sockaddr, sizeof(any));
	while (!__atomic_load_n(&peer, __ATOMIC_ACQUIRE))
		ucp_worker_progress(worker);
}

void connect_by_socket(void)
{
	ucp_ep_params_t params = { .field_mask =
					   UCP_EP_PARAM_FIELD_FLAGS | UCP_EP_PARAM_FIELD_SOCK_ADDR,
				   .flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER };

	open_worker(UCS_THREAD_MODE_SINGLE);
	if (rank == 0) {
		serve();
		return;
	}
	params.sockaddr = (ucs_sock_addr_t){ fetch("socket", 0), sizeof(struct sockaddr_in) };
	CHECK(ucp_ep_create(worker, &params, &peer) == UCS_OK);
}

void disconnect(void)
{
	CHECK(finish(ucp_worker_flush_nbx(worker, PLAIN)) == UCS_OK);
	publish("flushed", "", 0);
	fetch("flushed", 1);
	finish(ucp_ep_close_nbx(peer, PLAIN));
	publish("closed", "", 0);
	fetch("closed", 1);
	if (listener)
		ucp_listener_destroy(listener);
	ucp_worker_destroy(worker);
	ucp_cleanup(context);
}

ucs_status_t finish(ucs_status_ptr_t request)
{
	const char *sleeps = getenv("PAIR_SLEEPS");
	ucs_status_t status;

	if (!UCS_PTR_IS_PTR(request))
		return UCS_PTR_STATUS(request);
	while ((status = ucp_request_check_status(request)) == UCS_INPROGRESS)
		if (!ucp_worker_progress(worker) && sleeps &&
		    ucp_request_check_status(request) == UCS_INPROGRESS)
			ucp_worker_wait(worker);
	ucp_request_free(request);
	return status;
}

void *start_send(ucp_tag_t tag, size_t bytes)
{
	return ucp_tag_send_nbx(peer, out, bytes, tag, PLAIN);
}

void *start_receive(ucp_tag_t tag, size_t bytes)
{
	return ucp_tag_recv_nbx(worker, in, bytes, tag, EVERY_BIT, PLAIN);
}

void exchange(ucp_tag_t tag, size_t bytes)
{
	void *receive;

	memset(in, 0, bytes);
	memset(out, 'A' + rank, bytes);
	receive = start_receive(tag, bytes);
	CHECK(finish(start_send(tag, bytes)) == UCS_OK);
	CHECK(finish(receive) == UCS_OK);
	CHECK(!bytes || (in[0] == 'B' - rank && !memcmp(in, in + 1, bytes - 1)));
}

int main(int argc, char **argv)
{
	const struct scenario *scenario = scenarios;
	const char *own = getenv("RANK");

	setlinebuf(stdout);
	CHECK(argc == 2 && own);
	rank = *own == '1';
	while (scenario->name && strcmp(scenario->name, argv[1]) != 0)
		scenario++;
	CHECK(scenario->name != NULL);
	scenario->run();
	disconnect();
	printf("rank %d has finished\n", rank);
	return 0;
}
