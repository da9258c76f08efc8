/* Faults with keys and registered memory. */
#include "tests/random/faults.h"

#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static void offer(const struct ibv_mr *mr)
{
	board->special = (struct target){ (uintptr_t)mr->addr, mr->rkey };
}

static enum ibv_wr_opcode any_access(void)
{
	return choose(2) ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ;
}

/* The poster uses what the other end has offered, or that end's usual region for `slip`. */
static void access_remotely(struct link *link, int poster, enum ibv_wr_opcode opcode,
			    void (*slip)(struct ibv_send_wr *wr))
{
	struct ibv_sge sge = start_of(own, 512);
	struct ibv_send_wr wr = request(link, opcode, &sge);

	meet();
	if (link->end != poster)
		return;
	if (slip) {
		slip(&wr);
	} else {
		wr.wr.rdma.remote_addr = board->special.addr;
		wr.wr.rdma.rkey = board->special.rkey;
	}
	post_and_flush(link, wr);
}

void remote_deregistered(struct link *link)
{
	bool is_replaced = choose(2);

	if (!link->end) {
		struct ibv_mr *mr = make_region(pd, LONGEST, ALL_RIGHTS);
		void *pages = mr->addr;

		offer(mr);
		CHECK(ibv_dereg_mr(mr));
		CHECK(is_replaced && !ibv_reg_mr(pd, pages, LONGEST, ALL_RIGHTS));
	}
	access_remotely(link, 1, any_access(), NULL);
}

static void overreach(struct ibv_send_wr *wr)
{
	wr->wr.rdma.remote_addr += choose(2) ? BUFFER - choose(512) : -(uint64_t)8;
}

void remote_out_of_range(struct link *link)
{
	access_remotely(link, 0, any_access(), overreach);
}

void remote_rights(struct link *link)
{
	enum ibv_wr_opcode opcode = any_access();
	unsigned rights = ALL_RIGHTS & ~(opcode == IBV_WR_RDMA_READ ? IBV_ACCESS_REMOTE_READ
								    : IBV_ACCESS_REMOTE_WRITE);
	bool of_qp = choose(2);

	if (!link->end)
		offer(make_region(pd, LONGEST, of_qp ? ALL_RIGHTS : (int)rights));
	if (!link->end && of_qp)
		CHECK(ibv_modify_qp(link->qp, &(struct ibv_qp_attr){ .qp_access_flags = rights },
				    IBV_QP_ACCESS_FLAGS));
	access_remotely(link, 1, opcode, NULL);
}

void remote_wrong_pd(struct link *link)
{
	if (!link->end)
		offer(make_region(NEED(ibv_alloc_pd(context)), LONGEST, ALL_RIGHTS));
	access_remotely(link, 1, any_access(), NULL);
}

static uint32_t garble(uint32_t key)
{
	return choose(2) ? __builtin_bswap32(key) : key ^ 0x5a0000;
}

static void garble_rkey(struct ibv_send_wr *wr)
{
	wr->wr.rdma.rkey = garble(wr->wr.rdma.rkey);
}

void remote_unknown_key(struct link *link)
{
	access_remotely(link, 0, any_access(), garble_rkey);
}

/* The culprit reads into the buffer or receives into it, or if it may only be read, sends it. */
static void access_locally(struct link *link, struct ibv_sge (*buffer)(void), bool may_send)
{
	unsigned way = choose(2 + may_send);
	struct ibv_sge sge = { 0 };

	if (!way)
		use_up_receives(link, 0);
	if (!link->end)
		sge = buffer();
	if (!link->end && way)
		post_and_flush(
			link, request(link, way == 1 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, &sge));
	if (way)
		return;
	if (!link->end)
		CHECK(post_receive(link, sge));
	meet();
	message(link, 1, 512);
}

static struct ibv_sge deregistered_buffer(void)
{
	struct ibv_mr *mr = make_region(pd, LONGEST, ALL_RIGHTS);
	struct ibv_sge sge = start_of(mr, 512);

	CHECK(ibv_dereg_mr(mr));
	return sge;
}

static struct ibv_sge overhanging_buffer(void)
{
	return (struct ibv_sge){ (uintptr_t)own->addr + BUFFER - 256, 512, own->lkey };
}

static struct ibv_sge constant_buffer(void)
{
	return start_of(make_region(pd, LONGEST, 0), 512);
}

static struct ibv_sge foreign_buffer(void)
{
	return start_of(make_region(NEED(ibv_alloc_pd(context)), LONGEST, ALL_RIGHTS), 512);
}

static struct ibv_sge keyless_buffer(void)
{
	return (struct ibv_sge){ (uintptr_t)own->addr, 512, garble(own->lkey) };
}

void local_deregistered(struct link *link)
{
	access_locally(link, deregistered_buffer, true);
}

void local_out_of_range(struct link *link)
{
	access_locally(link, overhanging_buffer, true);
}

void local_rights(struct link *link)
{
	access_locally(link, constant_buffer, false);
}

void local_wrong_pd(struct link *link)
{
	access_locally(link, foreign_buffer, true);
}

void local_unknown_key(struct link *link)
{
	access_locally(link, keyless_buffer, true);
}

void remap(struct link *link)
{
	bool is_target = choose(2);
	struct ibv_mr *mr = link->end ? NULL : make_region(pd, LONGEST, ALL_RIGHTS);
	struct ibv_sge sge;

	if (mr) {
		offer(mr);
		CHECK(munmap(mr->addr, LONGEST));
		CHECK(mmap(mr->addr, LONGEST, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != mr->addr);
		sge = start_of(mr, 512);
	}
	if (is_target)
		access_remotely(link, 1, IBV_WR_RDMA_WRITE, NULL);
	else if (mr)
		post_and_flush(link, request(link, IBV_WR_RDMA_WRITE, &sge));
}

void exceed_memlock(struct link *link)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[2] = { 0 };

	if (link->end)
		return;
	/* Root may lock any amount. */
	CHECK(syscall(SYS_capset, &header, none));
	CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ MIB, MIB }));
	for (size_t size = choose(2) ? 2 * MIB : MIB / 8;;)
		make_region(pd, size, ALL_RIGHTS);
}

void register_badly(struct link *link)
{
	void *pages = map_pages(BUFFER);

	if (link->end)
		return;
	if (choose(2))
		make_region(pd, LONGEST, IBV_ACCESS_REMOTE_WRITE);
	CHECK(mprotect(pages, BUFFER, PROT_READ));
	NEED(ibv_reg_mr(pd, pages, BUFFER, ALL_RIGHTS));
}
