/* The transport's own registered memory: the SRQ's buffers, and the slots of sends. */
#include "base/environment.h"
#include "transport/rdma/packets.h"

#include <sys/mman.h>

#define CACHE_LINE 64
#define BATCH 16

static struct ibv_mr *mr;
static char *memory;
static size_t stride, total;
static struct vs_slot *slots;

static struct ibv_recv_wr spent[BATCH];
static struct ibv_sge spent_sges[BATCH];
static unsigned spent_count, batch;

void vs_refill(void)
{
	struct ibv_recv_wr *refused;

	if (!spent_count)
		return;
	spent[spent_count - 1].next = NULL;
	spent_count = 0;
	VS_CHECK(ibv_post_srq_recv, vs_net.srq, spent, &refused);
}

void vs_recycle(char *buffer)
{
	unsigned i = spent_count++;

	spent_sges[i] = (struct ibv_sge){ (uintptr_t)buffer, (uint32_t)stride, vs_net.lkey };
	spent[i] = (struct ibv_recv_wr){ (uintptr_t)buffer | VS_WORK_PACKET, &spent[i] + 1,
					 &spent_sges[i], 1 };
	if (spent_count == batch)
		vs_refill();
}

struct vs_slot *vs_take_slot(struct vs_link *link)
{
	struct vs_slot *slot = vs_net.free_slots;

	vs_net.free_slots = slot->next;
	vs_net.busy_slots++;
	*slot = (struct vs_slot){ .buffer = slot->buffer, .link = link };
	return slot;
}

void vs_return_slot(struct vs_slot *slot)
{
	LL_PREPEND(vs_net.free_slots, slot);
	vs_net.busy_slots--;
}

char *vs_hello_buffer(unsigned number)
{
	return memory + total - (number + 1) * VS_HELLO_BYTES;
}

void vs_make_buffers(void)
{
	const struct vs_settings *settings = &vs_net.settings;
	/* On iWARP, the answer to a read is a write. */
	unsigned rights = IBV_ACCESS_LOCAL_WRITE | (vs_net.is_iwarp ? IBV_ACCESS_REMOTE_WRITE : 0);

	stride = roundup(sizeof(struct vs_header) + settings->eager, CACHE_LINE);
	total = stride * (settings->receives + settings->sends) + VS_HELLOS * VS_HELLO_BYTES;
	memory = mmap(NULL, total, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory != MAP_FAILED)
		mr = ibv_reg_mr(vs_net.pd, memory, total, rights);
	if (!mr)
		VS_DIE("cannot register %zu KiB of buffers: %m; raise `ulimit -l`, or "
		       "lower " VS_ENV_MPI_RECEIVES,
		       (size_t)(total / VS_KIB));
	vs_net.lkey = mr->lkey;
	batch = vs_net.is_iwarp ? 1 : MIN(BATCH, settings->receives / 4 + 1);
	for (size_t i = 0; i < settings->receives; i++)
		vs_recycle(memory + i * stride);
	vs_refill();
	slots = vs_new(settings->sends, sizeof(*slots));
	for (size_t i = 0; i < settings->sends; i++) {
		slots[i].buffer = memory + (settings->receives + i) * stride;
		LL_PREPEND(vs_net.free_slots, &slots[i]);
	}
}

void vs_free_buffers(void)
{
	ibv_dereg_mr(mr);
	munmap(memory, total);
	free(slots);
}
