/* Keys, ranges, rights and protection domains, on both ends; and what registration refuses. */
#include "tests/softdev/conformance/probe.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define NOBODY 65534
#define REMOTE_FAULT "a: REM_ACCESS_ERR, in ERR; b: WR_FLUSH_ERR, QP_ACCESS_ERR, in ERR"
#define INVALID "a: REM_INV_REQ_ERR, in ERR; b: WR_FLUSH_ERR, QP_REQ_ERR, in ERR"
#define LOCAL_FAULT "a: LOC_PROT_ERR, in ERR"
#define RECEIVE_FAULT "a: REM_OP_ERR, in ERR; b: LOC_PROT_ERR, in ERR"

/* With a receive posted, to show whether b is flushed. */
static struct ibv_send_wr *aimed_at_b(enum ibv_wr_opcode opcode)
{
	link_ends();
	MUST(post_receive(&b, SHORT));
	return request(&a, opcode, sizeof(uint64_t));
}

static struct ibv_mr *again(const struct end *end, struct ibv_pd *domain, int rights)
{
	return NEED(ibv_reg_mr(domain, end->buffer, BUFFER, rights));
}

static struct ibv_pd *other_pd(void)
{
	return NEED(ibv_alloc_pd(context));
}

PROBE(rkey_unknown, REMOTE_FAULT)
{
	struct ibv_send_wr *wr = aimed_at_b(IBV_WR_RDMA_WRITE);

	wr->wr.rdma.rkey ^= 1;
	MUST(post(&a, wr));
}

PROBE(rkey_unknown_with_immediate, "a: REM_ACCESS_ERR, in ERR; b: LOC_ACCESS_ERR, in ERR")
{
	struct ibv_send_wr *wr = aimed_at_b(IBV_WR_RDMA_WRITE_WITH_IMM);

	wr->wr.rdma.rkey ^= 1;
	MUST(post(&a, wr));
}

PROBE(rkey_stale, REMOTE_FAULT)
{
	struct ibv_send_wr *wr = aimed_at_b(IBV_WR_RDMA_WRITE);
	struct ibv_mr *mr = again(&b, pd, ALL_RIGHTS);

	wr->wr.rdma.rkey = mr->rkey;
	MUST(ibv_dereg_mr(mr));
	again(&b, pd, ALL_RIGHTS);
	MUST(post(&a, wr));
}

PROBE(rkey_range, REMOTE_FAULT)
{
	struct ibv_send_wr *wr = aimed_at_b(IBV_WR_RDMA_WRITE);

	wr->wr.rdma.remote_addr += BUFFER - sizeof(uint64_t) + 1;
	MUST(post(&a, wr));
}

PROBE(rkey_other_pd, REMOTE_FAULT)
{
	struct ibv_send_wr *wr = aimed_at_b(IBV_WR_RDMA_READ);

	wr->wr.rdma.rkey = again(&b, other_pd(), ALL_RIGHTS)->rkey;
	MUST(post(&a, wr));
}

#define WITHOUT_RIGHT(name, opcode, right) \
	PROBE(rkey_without_##name, REMOTE_FAULT) \
	{ \
		open_device(); \
		b.mr = again(&b, pd, ALL_RIGHTS & ~(right)); \
		MUST(post(&a, aimed_at_b(opcode))); \
	} \
	PROBE(qp_without_##name, INVALID) \
	{ \
		b.link.qp_access_flags &= ~(right); \
		MUST(post(&a, aimed_at_b(opcode))); \
	}

WITHOUT_RIGHT(write, IBV_WR_RDMA_WRITE, IBV_ACCESS_REMOTE_WRITE)
WITHOUT_RIGHT(read, IBV_WR_RDMA_READ, IBV_ACCESS_REMOTE_READ)
WITHOUT_RIGHT(atomic, IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_ACCESS_REMOTE_ATOMIC)

PROBE(atomic_misaligned, "a: REM_INV_REQ_ERR, in ERR; b: WR_FLUSH_ERR, QP_ACCESS_ERR, in ERR")
{
	struct ibv_send_wr *wr = aimed_at_b(IBV_WR_ATOMIC_FETCH_AND_ADD);

	wr->wr.atomic.remote_addr += 4;
	if (post(&a, wr))
		note("refused at once");
}

PROBE(uc_drops_bad_rkey, "data differs; a: RDMA_WRITE")
{
	struct ibv_send_wr *wr;

	use_type(IBV_QPT_UC);
	wr = aimed_at_b(IBV_WR_RDMA_WRITE);
	wr->wr.rdma.rkey ^= 1;
	MUST(post(&a, wr));
	linger();
	note_bytes(b.buffer, a.buffer, sizeof(uint64_t));
}

PROBE(lkey_unknown, LOCAL_FAULT)
{
	struct ibv_send_wr *wr = aimed_at_b(IBV_WR_SEND);

	wr->sg_list->lkey ^= 1;
	MUST(post(&a, wr));
}

PROBE(lkey_other_pd, LOCAL_FAULT)
{
	open_device();
	a.mr = again(&a, other_pd(), ALL_RIGHTS);
	MUST(post(&a, aimed_at_b(IBV_WR_SEND)));
}

PROBE(lkey_range, LOCAL_FAULT)
{
	struct ibv_send_wr *wr = aimed_at_b(IBV_WR_SEND);

	wr->sg_list->addr--;
	MUST(post(&a, wr));
}

PROBE(read_into_unwritable, LOCAL_FAULT)
{
	open_device();
	a.mr = again(&a, pd, 0);
	MUST(post(&a, aimed_at_b(IBV_WR_RDMA_READ)));
}

PROBE(receive_into_unwritable, RECEIVE_FAULT)
{
	open_device();
	b.mr = again(&b, pd, 0);
	MUST(post(&a, aimed_at_b(IBV_WR_SEND)));
}

PROBE(receive_into_other_pd, RECEIVE_FAULT)
{
	open_device();
	b.mr = again(&b, other_pd(), ALL_RIGHTS);
	MUST(post(&a, aimed_at_b(IBV_WR_SEND)));
}

PROBE(ud_local_fault_stops_sends, "a: LOC_PROT_ERR, WR_FLUSH_ERR, in SQE")
{
	struct ibv_send_wr *wr;

	use_type(IBV_QPT_UD);
	wr = aimed_at_b(IBV_WR_SEND);
	MUST(post_receive(&a, SHORT));
	wr->sg_list->addr--;
	MUST(post(&a, wr));
	from_a(IBV_WR_SEND, 1);
}

PROBE(registration_refused, "remote write alone EINVAL, read-only EFAULT, unmapped EFAULT")
{
	void *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	open_device();
	note_object("remote write alone", ibv_reg_mr(pd, a.buffer, 1, IBV_ACCESS_REMOTE_WRITE));
	note_object("read-only", ibv_reg_mr(pd, page, 1, IBV_ACCESS_LOCAL_WRITE));
	MUST(munmap(page, 4096));
	note_object("unmapped", ibv_reg_mr(pd, page, 1, 0));
}

PROBE(memlock_lowered, "register ENOMEM")
{
	open_device();
	MUST(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 4096, 4096 }));
	/* The kernel exempts root. This fails for others, who need not do it. */
	if (setuid(NOBODY))
		errno = 0;
	note_object("register", ibv_reg_mr(pd, a.buffer, BUFFER, 0));
}

PROBE(reregistration, "change ok; a: REM_ACCESS_ERR, in ERR; b: QP_ACCESS_ERR, in ERR")
{
	link_ends();
	note_result("change", ibv_rereg_mr(b.mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
					   IBV_ACCESS_LOCAL_WRITE));
	from_a(IBV_WR_RDMA_WRITE, SHORT);
}

PROBE(buffer_unmapped, "a: SEND; b: RECV 64")
{
	link_ends();
	MUST(post_receive(&b, SHORT));
	MUST(munmap(a.buffer, BUFFER));
	MUST(munmap(b.buffer, BUFFER));
	from_a(IBV_WR_SEND, SHORT);
}

PROBE(buffer_remapped, "old contents; a: RDMA_WRITE")
{
	link_ends();
	MUST(mmap(a.buffer, BUFFER, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS,
		  -1, 0) != a.buffer);
	*a.buffer = 99;
	from_a(IBV_WR_RDMA_WRITE, 1);
	await(&a, 1);
	note("%s contents", *b.buffer == 1 ? "old" : *b.buffer == 99 ? "new" : "other");
}

static void note_in_child(const char *when)
{
	int status = 0;

	if (!fork())
		_exit(!msync(a.buffer, 1, MS_ASYNC));
	wait(&status);
	note("%s %s", when, status ? "inherited" : "left out");
}

PROBE(fork_init, "init ok, registered left out, half released left out, released inherited")
{
	struct ibv_mr *second;

	note_result("init", ibv_fork_init());
	open_device();
	second = NEED(ibv_reg_mr(pd, a.buffer, 1, 0));
	note_in_child("registered");
	MUST(ibv_dereg_mr(a.mr));
	note_in_child("half released");
	MUST(ibv_dereg_mr(second));
	note_in_child("released");
}
