/* Promises of the software device that no specification makes. */
#include "tests/softdev/conformance/manager.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

PROBE(own_refusals, "XRC EOPNOTSUPP, window EOPNOTSUPP, paging EOPNOTSUPP, dma-buf EOPNOTSUPP, "
		    "multicast EOPNOTSUPP, invalidate EOPNOTSUPP, alternate path EOPNOTSUPP, "
		    "join EOPNOTSUPP")
{
	link_ends();
	note_object("XRC", ibv_open_xrcd(context, &(struct ibv_xrcd_init_attr){ 0 }));
	note_object("window", ibv_alloc_mw(pd, IBV_MW_TYPE_1));
	note_object("paging", ibv_reg_mr(pd, a.buffer, 1, IBV_ACCESS_ON_DEMAND));
	note_object("dma-buf", ibv_reg_dmabuf_mr(pd, 0, 1, 0, -1, 0));
	note_result("multicast", ibv_attach_mcast(a.qp, &a.link.ah_attr.grh.dgid, 0));
	note_result("invalidate", post(&a, request(&a, IBV_WR_SEND_WITH_INV, 1)));
	note_result("alternate path", ibv_modify_qp(a.qp, &a.link, IBV_QP_ALT_PATH));
	note_result("join", rdma_join_multicast(make_id(), address_with(0), NULL));
}

static int status_of_child(int (*work)(void))
{
	int status = 0;

	if (!fork()) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
		_exit(work());
	}
	wait(&status);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static int post_on_inherited_qp(void)
{
	return post(&a, request(&a, IBV_WR_RDMA_WRITE, 1));
}

static int open_anew(void)
{
	return !ibv_alloc_pd(NEED(ibv_open_device(context->device)));
}

PROBE(own_fork, "inherited EIO, anew ok; a: RDMA_WRITE")
{
	link_ends();
	note_result("inherited", status_of_child(post_on_inherited_qp));
	note_result("anew", status_of_child(open_anew));
	from_a(IBV_WR_RDMA_WRITE, 1);
}

static int crash(void)
{
	open_device();
	MUST(mprotect(a.buffer, 1, PROT_NONE));
	return *(volatile unsigned char *)a.buffer;
}

static void leave_with_42(int number)
{
	_exit(42);
}

static int crash_with_handler(void)
{
	signal(SIGSEGV, leave_with_42);
	return crash();
}

PROBE(own_crashes_stay_the_programs, "status 139, with its handler 42")
{
	note("status %d", status_of_child(crash));
	note("with its handler %d", status_of_child(crash_with_handler));
}
