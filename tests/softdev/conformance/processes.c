/* A peer in another process, which computes, stops or dies. */
#include "tests/softdev/conformance/waiting.h"

#include <signal.h>
#include <sys/wait.h>

/* The other process's `a` stands in for `b`. After this it makes no call at all. */
static pid_t link_to_busy_peer(void)
{
	static struct ibv_mr remote;
	pid_t peer = fork_peer();
	char ready = 0;

	make_ends();
	forget_qp(&b);
	a.link.dest_qp_num = a.qp->qp_num;
	trade(&a.link.dest_qp_num, sizeof(a.link.dest_qp_num));
	remote = *a.mr;
	trade(&remote, sizeof(remote));
	b.mr = &remote;
	b.buffer = remote.addr;
	raise_to_rts(&a);
	trade(&ready, 1);
	if (!peer)
		for (volatile unsigned spins = 0;; spins++)
			;
	return peer;
}

PROBE(target_computes, "data intact; a: RDMA_READ, FETCH_ADD, RDMA_WRITE")
{
	link_to_busy_peer();
	memset(a.buffer, 0, 251);
	from_a(IBV_WR_RDMA_READ, LONG);
	await(&a, 1);
	note_bytes(a.buffer, a.buffer + 251 * 1500, 251);
	from_a(IBV_WR_ATOMIC_FETCH_AND_ADD, sizeof(uint64_t));
	from_a(IBV_WR_RDMA_WRITE, LONG);
}

PROBE(target_stopped, "a: RDMA_WRITE")
{
	pid_t peer = link_to_busy_peer();

	MUST(kill(peer, SIGSTOP));
	waitpid(peer, NULL, WUNTRACED);
	from_a(IBV_WR_RDMA_WRITE, 1);
	linger();
}

/* A process that is kept from running must not pass for a lost one. */
PROBE(target_stopped_beyond_retries, "a: RDMA_WRITE")
{
	pid_t peer;

	a.link.timeout = 13;
	peer = link_to_busy_peer();
	MUST(kill(peer, SIGSTOP));
	waitpid(peer, NULL, WUNTRACED);
	from_a(IBV_WR_RDMA_WRITE, 1);
	for (int i = 0; i < 8; i++)
		linger();
	MUST(kill(peer, SIGCONT));
}

PROBE(target_killed, "a: RETRY_EXC_ERR, in ERR")
{
	a.link.timeout = 10;
	link_to_busy_peer();
	kill_peer();
	from_a(IBV_WR_RDMA_WRITE, LONG);
}
