/* ucp-sound SCENARIO: correct uses of UCP, each of which checks what UCP promises it. */
#include "tests/ucx/jobs/pair.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 300, BURST = 3000 };

static int calls, cookie;

static void connect_plainly(void)
{
	connect_by_address(UCS_THREAD_MODE_SINGLE, UCP_ERR_HANDLING_MODE_NONE);
}

static void exchange_all_sizes(void)
{
	for (size_t bytes = 1; bytes <= LARGE; bytes *= 4)
		exchange(bytes, bytes);
}

static void sizes(void)
{
	connect_plainly();
	exchange_all_sizes();
}

static void sockets(void)
{
	connect_by_socket();
	exchange_all_sizes();
}

/* More than the transport has room for, while the receiver does something else. */
static void burst(void)
{
	static void *sends[BURST];

	connect_plainly();
	exchange(0, 8);
	if (rank == 1)
		fetch("sent", 0);
	for (int i = 0; i < BURST; i++)
		if (rank == 0)
			sends[i] = start_send(i % 7, 4096);
		else
			CHECK(finish(start_receive(i % 7, 4096)) == UCS_OK);
	publish("sent", "", 0);
	for (int i = 0; i < BURST; i++)
		CHECK(finish(sends[i]) == UCS_OK);
}

static void late_receiver(void)
{
	connect_plainly();
	exchange(0, 8);
	if (rank == 1)
		usleep(1500000);
	exchange(1, LARGE);
}

static void count_send(void *request, ucs_status_t status, void *user_data)
{
	CHECK(status == UCS_OK && user_data == &cookie);
	calls++;
}

static void count_receive(void *request, ucs_status_t status, const ucp_tag_recv_info_t *info,
			  void *user_data)
{
	CHECK(user_data == &cookie);
	CHECK(status == UCS_ERR_CANCELED || (info->sender_tag == 0x51 && info->length == LARGE));
	calls++;
}

static void callbacks(void)
{
	ucp_request_param_t send = { UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
				     .cb.send = count_send, .user_data = &cookie };
	ucp_request_param_t receive = send;
	void *request;

	connect_plainly();
	receive.cb.recv = count_receive;
	request = ucp_tag_recv_nbx(worker, in, LARGE, 0x50, 0xf0, &receive);
	CHECK(finish(ucp_tag_send_nbx(peer, out, LARGE, 0x51, &send)) == UCS_OK);
	CHECK(finish(request) == UCS_OK && calls == 2);

	request = ucp_tag_recv_nbx(worker, in, 8, 0x99, EVERY_BIT, &receive);
	ucp_request_cancel(worker, request);
	CHECK(finish(request) == UCS_ERR_CANCELED && calls == 3);

	/* A request that is freed goes on, and calls back no more. */
	ucp_request_free(ucp_tag_send_nbx(peer, out, LARGE, 0x60, &send));
	CHECK(finish(start_receive(0x60, LARGE)) == UCS_OK);
	exchange(0x61, 8);
	CHECK(calls == 3);
}

static void count_old_send(void *request, ucs_status_t status)
{
	calls++;
}

static void count_old_receive(void *request, ucs_status_t status, ucp_tag_recv_info_t *info)
{
	CHECK(status == UCS_OK && info->sender_tag == 1 && info->length == LARGE);
	calls++;
}

/* As Open MPI does: with requests of its own, which it polls. */
static void exchange_in_own_requests(ucp_datatype_t bytes)
{
	ucp_context_attr_t attr = { .field_mask = UCP_ATTR_FIELD_REQUEST_SIZE };
	ucp_tag_recv_info_t info;
	char *room, *send, *receive;
	ucs_status_t status;

	CHECK(ucp_context_query(context, &attr) == UCS_OK);
	room = malloc(2 * attr.request_size);
	send = room + attr.request_size;
	receive = send + attr.request_size;
	status = ucp_tag_recv_nbr(worker, in, LARGE, bytes, 2, EVERY_BIT, receive);
	CHECK(!UCS_STATUS_IS_ERR(status));
	for (status = ucp_tag_send_nbr(peer, out, LARGE, bytes, 2, send); status == UCS_INPROGRESS;
	     status = ucp_request_check_status(send))
		ucp_worker_progress(worker);
	CHECK(status == UCS_OK);
	while ((status = ucp_tag_recv_request_test(receive, &info)) == UCS_INPROGRESS)
		ucp_worker_progress(worker);
	CHECK(status == UCS_OK && info.length == LARGE);
	free(room);
}

static void older_calls(void)
{
	ucp_datatype_t bytes = ucp_dt_make_contig(1);
	void *receive;

	connect_plainly();
	receive = ucp_tag_recv_nb(worker, in, LARGE, bytes, 1, EVERY_BIT, count_old_receive);
	CHECK(finish(ucp_tag_send_nb(peer, out, LARGE, bytes, 1, count_old_send)) == UCS_OK);
	CHECK(finish(receive) == UCS_OK && calls == 2);
	exchange_in_own_requests(bytes);
}

static void probes(void)
{
	ucp_tag_message_h message;
	ucp_tag_recv_info_t info;
	void *send;

	connect_plainly();
	for (size_t bytes = 1; bytes <= LARGE; bytes *= 32) {
		send = start_send(bytes, bytes);
		while (!(message = ucp_tag_probe_nb(worker, 0, 0, 1, &info)))
			ucp_worker_progress(worker);
		CHECK(info.sender_tag == bytes && info.length == bytes);
		CHECK(finish(ucp_tag_msg_recv_nbx(worker, in, bytes, message, PLAIN)) == UCS_OK);
		CHECK(finish(send) == UCS_OK);
	}
}

static void *exchange_as_thread(void *tag)
{
	for (uintptr_t round = 0; round < ROUNDS; round++) {
		uintptr_t sent = round + (uintptr_t)tag, got = 0;
		void *receive = ucp_tag_recv_nbx(worker, &got, sizeof(got), (uintptr_t)tag,
						 EVERY_BIT, PLAIN);

		CHECK(finish(ucp_tag_send_nbx(peer, &sent, sizeof(sent), (uintptr_t)tag, PLAIN)) ==
		      UCS_OK);
		CHECK(finish(receive) == UCS_OK && got == sent);
	}
	return NULL;
}

static void threads(void)
{
	pthread_t all[THREADS];

	connect_by_address(UCS_THREAD_MODE_MULTI, UCP_ERR_HANDLING_MODE_NONE);
	for (uintptr_t i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&all[i], NULL, exchange_as_thread, (void *)i));
	for (int i = 0; i < THREADS; i++)
		pthread_join(all[i], NULL);
}

static void remote_memory(void)
{
	ucp_mem_map_params_t region = { UCP_MEM_MAP_PARAM_FIELD_ADDRESS |
						UCP_MEM_MAP_PARAM_FIELD_LENGTH,
					.address = in, .length = LARGE };
	uint64_t address = (uintptr_t)in, one = 1, before = 0;
	ucp_request_param_t atomic = { UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_REPLY_BUFFER,
				       .datatype = ucp_dt_make_contig(8), .reply_buffer = &before };
	ucp_mem_h memory;
	ucp_rkey_h key;
	size_t length;
	void *packed;

	connect_plainly();
	CHECK(ucp_mem_map(context, &region, &memory) == UCS_OK);
	CHECK(ucp_rkey_pack(context, memory, &packed, &length) == UCS_OK);
	publish("key", packed, length);
	publish("buffer", &address, sizeof(address));
	ucp_rkey_buffer_release(packed);
	CHECK(ucp_ep_rkey_unpack(peer, fetch("key", 1), &key) == UCS_OK);
	address = *(const uint64_t *)fetch("buffer", 1);
	memset(out, 1, LARGE);
	CHECK(finish(ucp_put_nbx(peer, out, LARGE, address, key, PLAIN)) == UCS_OK);
	CHECK(finish(ucp_ep_flush_nbx(peer, PLAIN)) == UCS_OK);
	CHECK(finish(ucp_atomic_op_nbx(peer, UCP_ATOMIC_OP_ADD, &one, 1, address, key, &atomic)) ==
	      UCS_OK);
	CHECK(finish(ucp_get_nbx(peer, out, LARGE, address, key, PLAIN)) == UCS_OK);
	CHECK(before == 0x0101010101010101 && !memcmp(out, &(uint64_t){ before + 1 }, 8));
	publish("read", "", 0);
	fetch("read", 1);
	ucp_rkey_destroy(key);
	ucp_mem_unmap(context, memory);
}

static void *active_data;

static ucs_status_t take_active_message(void *arg, const void *header, size_t header_length,
					void *data, size_t length, const ucp_am_recv_param_t *param)
{
	calls++;
	if (!(param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV))
		return UCS_OK;
	active_data = data;
	return UCS_INPROGRESS;
}

static void active_messages_and_streams(void)
{
	ucp_am_handler_param_t handler = { UCP_AM_HANDLER_PARAM_FIELD_ID |
						   UCP_AM_HANDLER_PARAM_FIELD_CB,
					   .id = 3, .cb = take_active_message };
	ucp_request_param_t whole = { UCP_OP_ATTR_FIELD_FLAGS,
				      .flags = UCP_STREAM_RECV_FLAG_WAITALL };
	size_t length;
	void *send;

	connect_plainly();
	CHECK(ucp_worker_set_am_recv_handler(worker, &handler) == UCS_OK);
	exchange(0, 8);
	CHECK(finish(ucp_am_send_nbx(peer, 3, NULL, 0, out, 8, PLAIN)) == UCS_OK);
	send = ucp_am_send_nbx(peer, 3, NULL, 0, out, LARGE, PLAIN);
	while (calls < 2)
		ucp_worker_progress(worker);
	CHECK(active_data &&
	      finish(ucp_am_recv_data_nbx(worker, active_data, in, LARGE, PLAIN)) == UCS_OK);
	CHECK(finish(send) == UCS_OK);

	send = ucp_stream_send_nbx(peer, out, LARGE, PLAIN);
	CHECK(finish(ucp_stream_recv_nbx(peer, in, LARGE, &length, &whole)) == UCS_OK);
	CHECK(finish(send) == UCS_OK);
}

const struct scenario scenarios[] = {
	{ "sizes", sizes },
	{ "sockets", sockets },
	{ "burst", burst },
	{ "late-receiver", late_receiver },
	{ "callbacks", callbacks },
	{ "older-calls", older_calls },
	{ "probes", probes },
	{ "threads", threads },
	{ "remote-memory", remote_memory },
	{ "active-messages", active_messages_and_streams },
	{ 0 },
};
