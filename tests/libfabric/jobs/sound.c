/* Ways of using libfabric rightly. Each checks what it is given. */
#include "tests/libfabric/jobs/pair.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

enum { SENDS = 6, THREADS = 3, ROUNDS = 200 };

static char contexts[16];

/* Reads several entries at once. */
static void complete_in_bulk(struct fid_cq *cq, int count)
{
	struct fi_cq_tagged_entry entries[SENDS];

	while (count) {
		ssize_t read = fi_cq_read(cq, entries, (size_t)count);

		CHECK(read > 0 || read == -FI_EAGAIN);
		count -= read > 0 ? (int)read : 0;
		sched_yield();
	}
}

/* The Nth send has N bytes. */
static void plain_calls(void)
{
	struct iovec room[] = { { in, 2 }, { in + 2, PIECE - 2 } };
	struct iovec two[] = { { out, 1 }, { out + 1, 1 } }, three = { out, 3 };

	for (int i = 0; i < SENDS; i += 3) {
		POST(fi_recv(rx, in, PIECE, NULL, peer, contexts + i));
		POST(fi_recvv(rx, room, NULL, 2, peer, contexts + i + 1));
		POST(fi_recvmsg(rx, &(struct fi_msg){ room, NULL, 2, peer, contexts + i + 2, 0 },
				0));
	}
	POST(fi_send(tx, out, 1, NULL, peer, contexts));
	POST(fi_sendv(tx, two, NULL, 2, peer, contexts + 1));
	POST(fi_sendmsg(tx, &(struct fi_msg){ &three, NULL, 1, peer, contexts + 2, 0 }, 0));
	POST(fi_inject(tx, out, 4, peer));
	POST(fi_senddata(tx, out, 5, NULL, 9, peer, contexts + 3));
	POST(fi_injectdata(tx, out, 6, 9, peer));
	complete_in_bulk(tx_cq, 4);
	complete_in_bulk(rx_cq, SENDS);
}

/* The Nth send has the tag N, and 10 + N bytes. They are received in the opposite order. */
static void tagged_calls(void)
{
	struct iovec room = { in, PIECE }, second = { out, 12 }, third = { out, 13 };

	for (uint64_t tag = SENDS; tag; tag -= 3) {
		struct fi_msg_tagged msg = {
			&room, NULL, 1, peer, tag - 2, 0, contexts + tag - 2, 0
		};

		POST(fi_trecv(rx, in, PIECE, NULL, peer, tag, 0, contexts + tag));
		POST(fi_trecvv(rx, &room, NULL, 1, peer, tag - 1, 0, contexts + tag - 1));
		POST(fi_trecvmsg(rx, &msg, 0));
	}
	POST(fi_tsend(tx, out, 11, NULL, peer, 1, contexts));
	POST(fi_tsendv(tx, &second, NULL, 1, peer, 2, contexts + 1));
	POST(fi_tsendmsg(
		tx, &(struct fi_msg_tagged){ &third, NULL, 1, peer, 3, 0, contexts + 2, 0 }, 0));
	POST(fi_tinject(tx, out, 14, peer, 4));
	POST(fi_tsenddata(tx, out, 15, NULL, 9, peer, 5, contexts + 3));
	POST(fi_tinjectdata(tx, out, 16, 9, peer, 6));
	complete_in_bulk(tx_cq, 4);
	complete_in_bulk(rx_cq, SENDS);
}

static void messages(void)
{
	plain_calls();
	if (!shape.is_connected)
		tagged_calls();
	exchange(7, LARGE);
}

static void exchanges(void)
{
	exchange(1, 8);
	exchange(2, LARGE);
}

/* Only its tag tells which of the receives an entry is for. */
static void no_contexts(void)
{
	for (uint64_t i = 0; i < ROUNDS; i++)
		POST(fi_trecv(rx, in, LARGE, NULL, peer, i << 8, 0xff, NULL));
	for (uint64_t i = ROUNDS; i--;) {
		POST(fi_tsend(tx, out, i, NULL, peer, i << 8 | 1, NULL));
		complete(tx_cq, 1);
	}
	complete(rx_cq, ROUNDS);
}

static struct fid_mr *region;
static struct fi_rma_iov window;

static void open_window(void)
{
	CHECK(!fi_mr_reg(domain, in, LARGE, FI_REMOTE_READ | FI_REMOTE_WRITE, 0, 1, 0, &region,
			 NULL));
	window.addr = info->domain_attr->mr_mode & FI_MR_VIRT_ADDR ? (uintptr_t)in : 0;
	window.key = fi_mr_key(region);
	publish("window", &window, sizeof(window));
	memcpy(&window, fetch("window"), sizeof(window));
}

static void close_window(void)
{
	meet("used");
	CHECK(!fi_close(&region->fid));
}

#define ONE(call) \
	do { \
		POST(call); \
		complete(tx_cq, 1); \
	} while (0)
#define THERE peer, window.addr, window.key

static void reads_and_writes(void)
{
	char back[PIECE];
	struct iovec from = { out, 8 }, to = { back, 8 };
	struct fi_rma_iov far = { window.addr, 8, window.key };

	POST(fi_inject_write(tx, out, 1, THERE));
	POST(fi_inject_writedata(tx, out, 2, 9, THERE));
	ONE(fi_writedata(tx, out, 3, NULL, 9, THERE, contexts));
	ONE(fi_writev(tx, &from, NULL, 1, THERE, contexts));
	ONE(fi_write(tx, out, PIECE, NULL, THERE, contexts));
	ONE(fi_writemsg(tx, &(struct fi_msg_rma){ &from, NULL, 1, peer, &far, 1, contexts, 0 },
			FI_DELIVERY_COMPLETE));
	ONE(fi_readv(tx, &to, NULL, 1, THERE, contexts));
	ONE(fi_readmsg(tx, &(struct fi_msg_rma){ &to, NULL, 1, peer, &far, 1, contexts, 0 }, 0));
	ONE(fi_read(tx, back, PIECE, NULL, THERE, contexts));
	CHECK(!memcmp(back, out, PIECE));
	complete(rx_cq, 2);
}

static void atomics(void)
{
	uint32_t one = 1, old = 0, expected = 7;
	struct fi_ioc ones = { &one, 1 }, olds = { &old, 1 }, expecteds = { &expected, 1 };
	struct fi_rma_ioc far = { window.addr += PIECE, 1, window.key };
	struct fi_msg_atomic msg = {
		&ones, NULL, 1, peer, &far, 1, FI_UINT32, FI_SUM, contexts, 0
	};

	POST(fi_inject_atomic(tx, &one, 1, THERE, FI_UINT32, FI_SUM));
	ONE(fi_atomic(tx, &one, 1, NULL, THERE, FI_UINT32, FI_SUM, contexts));
	ONE(fi_atomicv(tx, &ones, NULL, 1, THERE, FI_UINT32, FI_SUM, contexts));
	ONE(fi_atomicmsg(tx, &msg, 0));
	ONE(fi_fetch_atomic(tx, &one, 1, NULL, &old, NULL, THERE, FI_UINT32, FI_SUM, contexts));
	ONE(fi_fetch_atomicv(tx, &ones, NULL, 1, &olds, NULL, 1, THERE, FI_UINT32, FI_SUM,
			     contexts));
	ONE(fi_fetch_atomicmsg(tx, &msg, &olds, NULL, 1, 0));
	ONE(fi_compare_atomic(tx, &one, 1, NULL, &expected, NULL, &old, NULL, THERE, FI_UINT32,
			      FI_CSWAP, contexts));
	CHECK(old == expected);
	ONE(fi_compare_atomicv(tx, &ones, NULL, 1, &expecteds, NULL, 1, &olds, NULL, 1, THERE,
			       FI_UINT32, FI_CSWAP, contexts));
	msg.op = FI_CSWAP;
	ONE(fi_compare_atomicmsg(tx, &msg, &expecteds, NULL, 1, &olds, NULL, 1, 0));
	CHECK(old == 1);
}

static void one_sided(void)
{
	open_window();
	reads_and_writes();
	atomics();
	close_window();
}

/* One send asks for an entry too, and an inject is counted like the rest. */
static void counters(void)
{
	struct iovec piece = { out, PIECE };

	open_window();
	for (int i = 0; i < 3; i++)
		POST(fi_recv(rx, in + PIECE, PIECE, NULL, peer, NULL));
	POST(fi_send(tx, out, PIECE, NULL, peer, NULL));
	POST(fi_inject(tx, out, 8, peer));
	POST(fi_sendmsg(tx, &(struct fi_msg){ &piece, NULL, 1, peer, contexts, 0 }, FI_COMPLETION));
	CHECK(next_entry(tx_cq).op_context == contexts);
	CHECK(!fi_cntr_wait(tx_counter, 3, -1) && !fi_cntr_set(tx_counter, 0));
	POST(fi_write(tx, out, PIECE, NULL, THERE, NULL));
	while (fi_cntr_read(tx_counter) < 1 || fi_cntr_read(rx_counter) < 3)
		sched_yield();
	close_window();
}

static void unread_counter(void)
{
	enum { WRITES = 17000 };

	open_window();
	for (int i = 0; rank == 0 && i < WRITES; i++)
		POST(fi_write(tx, out, 8, NULL, THERE, NULL));
	CHECK(rank || !fi_cntr_wait(tx_counter, WRITES, -1));
	close_window();
}

/* Each buffer holds four messages. */
static void multi_receive(void)
{
	struct iovec room = { in, 4UL * PIECE };

	for (int buffer = 0; buffer < 2; buffer++) {
		struct fi_msg msg = { &room, NULL, 1, FI_ADDR_UNSPEC, contexts, 0 };
		int messages = 0;
		uint64_t flags;

		POST(fi_recvmsg(rx, &msg, FI_MULTI_RECV));
		for (int i = 0; i < 4; i++)
			ONE(fi_send(tx, out, PIECE, NULL, peer, out));
		do {
			flags = next_entry(rx_cq).flags;
			messages += !!(flags & FI_RECV);
		} while (!(flags & FI_MULTI_RECV));
		CHECK(messages == 4);
	}
}

static void peek_until_found(const struct fi_msg_tagged *msg, uint64_t flags)
{
	int error;

	do {
		drive();
		POST(fi_trecvmsg(rx, msg, FI_PEEK | flags));
		error = next_entry(rx_cq).err;
	} while (error == FI_ENOMSG);
	CHECK(!error);
}

static void peeks(void)
{
	struct fi_context2 context;
	struct fi_msg_tagged msg = {
		.addr = peer, .tag = 0x500, .ignore = 0xff, .context = &context
	};

	for (int i = 0; i < ROUNDS; i++) {
		POST(fi_trecvmsg(rx, &msg, FI_PEEK));
		CHECK(next_entry(rx_cq).err == FI_ENOMSG);
	}
	meet("peeked");
	ONE(fi_tsend(tx, out, 8, NULL, peer, 0x501, out));
	ONE(fi_tsend(tx, out, 16, NULL, peer, 0x502, out));
	peek_until_found(&msg, 0);
	peek_until_found(&msg, FI_CLAIM);
	msg.msg_iov = &(struct iovec){ in, PIECE };
	msg.iov_count = 1;
	POST(fi_trecvmsg(rx, &msg, FI_CLAIM));
	CHECK(next_entry(rx_cq).len == 8);
	msg.iov_count = 0;
	peek_until_found(&msg, FI_DISCARD);

	POST(fi_trecv(rx, in, 1, NULL, peer, 9, 0, &context));
	CHECK(!fi_cancel(&rx->fid, &context) && next_entry(rx_cq).err == FI_ECANCELED);
}

/* Whichever thread reads an entry sets the flag that is its context. */
static void await_flag(struct fid_cq *cq, atomic_bool *flag)
{
	struct fi_cq_tagged_entry entry;

	while (!atomic_exchange(flag, false)) {
		if (fi_cq_read(cq, &entry, 1) == 1)
			*(atomic_bool *)entry.op_context = true;
		else
			sched_yield();
	}
}

static void *run_thread(void *data)
{
	uint64_t tag = (uint64_t)((char *)data - contexts);
	atomic_bool sent = false, received = false;

	for (size_t bytes = 0; bytes < ROUNDS; bytes++) {
		POST(fi_trecv(rx, in + tag * ROUNDS, ROUNDS, NULL, peer, tag, 0, &received));
		POST(fi_tsend(tx, out, bytes, NULL, peer, tag, &sent));
		await_flag(tx_cq, &sent);
		await_flag(rx_cq, &received);
	}
	return NULL;
}

static void threads(void)
{
	pthread_t all[THREADS];

	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&all[i], NULL, run_thread, contexts + i));
	for (int i = 0; i < THREADS; i++)
		pthread_join(all[i], NULL);
}

/* Sends through the alias get entries, though the endpoint's do not. */
static void alias(void)
{
	struct fid_ep *signaled = NULL;

	CHECK(!fi_ep_alias(tx, &signaled, FI_TRANSMIT | FI_COMPLETION));
	POST(fi_recv(rx, in, PIECE, NULL, peer, NULL));
	ONE(fi_send(signaled, out, PIECE, NULL, peer, contexts));
	CHECK(!fi_cntr_wait(rx_counter, 1, -1) && !fi_close(&signaled->fid));
}

const struct scenario scenarios[] = {
	{ "messages", messages, { .caps = FI_DIRECTED_RECV } },
	{ "context-format", messages, { .format = FI_CQ_FORMAT_CONTEXT } },
	{ "msg-format", messages, { .format = FI_CQ_FORMAT_MSG } },
	{ "data-format", messages, { .format = FI_CQ_FORMAT_DATA } },
	{ "connected", messages, { .is_connected = true } },
	{ "asleep", exchanges, { .sleeps = true } },
	{ "automatic", exchanges, { .is_automatic = true } },
	{ "scalable",
	  exchanges,
	  { .caps = FI_NAMED_RX_CTX, .is_scalable = true, .is_automatic = true } },
	{ "no-contexts", no_contexts, { 0 } },
	{ "one-sided", one_sided, { .caps = FI_RMA | FI_ATOMIC } },
	{ "counters", counters, { .caps = FI_RMA, .counts = true } },
	{ "unread-counter", unread_counter, { .caps = FI_RMA, .counts = true } },
	{ "multi-receive", multi_receive, { .caps = FI_MULTI_RECV } },
	{ "peeks", peeks, { 0 } },
	{ "threads", threads, { 0 } },
	{ "alias", alias, { .counts = true, .is_automatic = true } },
	{ 0 },
};
