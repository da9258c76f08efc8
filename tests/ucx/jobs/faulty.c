/* ucp-faulty SCENARIO: after a sound exchange, something goes wrong between two UCP programs. */
#include "tests/ucx/jobs/pair.h"

#include <signal.h>
#include <stdlib.h>

enum { LONG_RUN = 50000 };

static void begin(ucp_err_handling_mode_t errors)
{
	if (getenv("PAIR_SOCKETS"))
		connect_by_socket();
	else
		connect_by_address(UCS_THREAD_MODE_SINGLE, errors);
	exchange(0, 8);
	exchange(0, LARGE);
	publish("begun", "", 0);
	fetch("begun", 1);
}

static void strike_rank_1(int signal, ucp_err_handling_mode_t errors)
{
	begin(errors);
	if (rank == 1)
		raise(signal);
	CHECK(finish(start_send(7, LARGE)) == UCS_OK);
}

static void killed(void)
{
	strike_rank_1(SIGKILL, UCP_ERR_HANDLING_MODE_NONE);
}

static void killed_and_handled(void)
{
	strike_rank_1(SIGKILL, UCP_ERR_HANDLING_MODE_PEER);
}

static void stopped(void)
{
	strike_rank_1(SIGSTOP, UCP_ERR_HANDLING_MODE_NONE);
}

static void unanswered(void)
{
	begin(UCP_ERR_HANDLING_MODE_NONE);
	while (rank == 1)
		ucp_worker_progress(worker);
	finish(start_send(7, LARGE));
}

static void both_send(void)
{
	begin(UCP_ERR_HANDLING_MODE_NONE);
	finish(start_send(7, LARGE));
	finish(start_receive(7, LARGE));
}

static void send_7_and_ask_for_8(void)
{
	finish(rank == 0 ? start_send(7, LARGE) : start_receive(8, LARGE));
}

static void wrong_tag(void)
{
	begin(UCP_ERR_HANDLING_MODE_NONE);
	send_7_and_ask_for_8();
}

/* Enough traffic follows the two posts to wrap a small ring many times. */
static void wrong_tag_long_ago(void)
{
	void *request;

	begin(UCP_ERR_HANDLING_MODE_NONE);
	request = rank == 0 ? start_send(7, LARGE) : start_receive(8, LARGE);
	for (int i = 0; i < LONG_RUN; i++)
		CHECK(finish(rank == 0 ? start_send(1, 8) : start_receive(1, 8)) == UCS_OK);
	finish(request);
}

static void wrong_probe(void)
{
	ucp_tag_recv_info_t info;

	begin(UCP_ERR_HANDLING_MODE_NONE);
	while (rank == 1 && !ucp_tag_probe_nb(worker, 8, EVERY_BIT, 0, &info))
		ucp_worker_progress(worker);
	finish(start_send(7, LARGE));
}

static void never_sent(void)
{
	begin(UCP_ERR_HANDLING_MODE_NONE);
	if (rank == 0)
		exit(EXIT_SUCCESS);
	finish(start_receive(7, 8));
}

static void truncated(void)
{
	begin(UCP_ERR_HANDLING_MODE_NONE);
	CHECK(finish(rank == 0 ? start_send(7, 64) : start_receive(7, 16)) == UCS_OK);
	finish(start_receive(9, 8));
}

const struct scenario scenarios[] = {
	{ "killed", killed },
	{ "killed-and-handled", killed_and_handled },
	{ "stopped", stopped },
	{ "unanswered", unanswered },
	{ "both-send", both_send },
	{ "wrong-tag", wrong_tag },
	{ "wrong-tag-long-ago", wrong_tag_long_ago },
	{ "wrong-probe", wrong_probe },
	{ "never-sent", never_sent },
	{ "truncated", truncated },
	{ 0 },
};
