/* Ways for two libfabric programs to fail. */
#include "tests/libfabric/jobs/pair.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

static void send_large(void)
{
	if (shape.is_connected)
		POST(fi_send(tx, out, LARGE, NULL, peer, out));
	else
		POST(fi_tsend(tx, out, LARGE, NULL, peer, 7, out));
	complete(tx_cq, 1);
}

/* Rank 0 goes on sending until that fails or does not end. */
static void lose_peer(int signal)
{
	exchange(1, LARGE);
	meet("exchanged");
	if (rank)
		raise(signal);
	for (;;)
		send_large();
}

static void killed(void)
{
	lose_peer(SIGKILL);
}

static void stopped(void)
{
	lose_peer(SIGSTOP);
}

static void unanswered(void)
{
	exchange(1, 8);
	if (rank)
		complete(rx_cq, 1);
	else
		send_large();
}

/* Rank 1 sleeps before it has taken the connection, so rank 0 is refused for ever. */
static void refused(void)
{
	publish("asleep", "", 1);
	if (rank)
		raise(SIGSTOP);
	fetch("asleep");
	while (fi_tinject(tx, out, 8, peer, 7) != -FI_EINVAL)
		sched_yield();
}

static void wrong_tag(void)
{
	POST(fi_trecv(rx, in, 8, NULL, peer, 8, 0, in));
	if (!rank)
		POST(fi_tinject(tx, out, 8, peer, 7));
	if (shape.counts)
		fi_cntr_wait(rx_counter, 1, -1);
	else
		complete(rx_cq, 1);
}

static void wrong_tag_in_naps(void)
{
	struct fi_cq_tagged_entry entry;

	POST(fi_trecv(rx, in, 8, NULL, peer, 8, 0, in));
	if (!rank)
		POST(fi_tinject(tx, out, 8, peer, 7));
	while (fi_cq_sread(rx_cq, &entry, 1, NULL, rank ? 10 : 300) != 1)
		;
}

static void wrong_peek(void)
{
	struct fi_msg_tagged msg = { .addr = peer,
				     .tag = 8,
				     .context = &(struct fi_context2){ { 0 } } };

	if (!rank)
		send_large();
	do {
		POST(fi_trecvmsg(rx, &msg, FI_PEEK));
		sched_yield();
	} while (next_entry(rx_cq).err == FI_ENOMSG);
}

static void never_sent(void)
{
	exchange(1, 8);
	meet("exchanged");
	if (!rank)
		_exit(0);
	POST(fi_trecv(rx, in, 8, NULL, peer, 7, 0, in));
	complete(rx_cq, 1);
}

static void both_receive(void)
{
	exchange(1, 8);
	POST(fi_recv(rx, in, 8, NULL, peer, in));
	complete(rx_cq, 1);
}

/* Each has a receive that is complete, on a CQ that it never reads, and waits for another thing. */
static void unread(void)
{
	POST(fi_trecv(rx, in, 8, NULL, peer, 7, 0, in));
	POST(fi_tinject(tx, out, 8, peer, 7));
	send_large();
}

static void truncated(void)
{
	if (rank)
		POST(fi_trecv(rx, in, 16, NULL, peer, 7, 0, in));
	else
		POST(fi_tinject(tx, out, 64, peer, 7));
	complete(rx_cq, 1);
}

/* Rank 1 has registered nothing. */
static void wrong_key(void)
{
	if (!rank)
		POST(fi_read(tx, in, 8, NULL, peer, 0, 0x77, in));
	complete(tx_cq, 1);
}

const struct scenario scenarios[] = {
	{ "killed", killed, { 0 } },
	{ "killed-connected", killed, { .is_connected = true } },
	{ "stopped", stopped, { 0 } },
	{ "unanswered", unanswered, { 0 } },
	{ "refused", refused, { 0 } },
	{ "wrong-tag-asleep", wrong_tag, { .sleeps = true } },
	{ "wrong-tag-counted", wrong_tag, { .counts = true } },
	{ "wrong-tag-in-naps", wrong_tag_in_naps, { .sleeps = true } },
	{ "wrong-peek", wrong_peek, { 0 } },
	{ "never-sent", never_sent, { 0 } },
	{ "both-receive", both_receive, { .is_connected = true } },
	{ "unread", unread, { 0 } },
	{ "truncated", truncated, { 0 } },
	{ "wrong-key", wrong_key, { .caps = FI_RMA } },
	{ 0 },
};
