#include "transport/softdev/memory.h"

#include "base/kernel.h"
#include "transport/softdev/copy.h"
#include "transport/softdev/driver.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#undef ibv_reg_mr
#undef ibv_reg_mr_iova

#define NEEDS_LOCAL_WRITE (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)
#define KNOWN_ACCESS \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | NEEDS_LOCAL_WRITE | \
	 IBV_ACCESS_MW_BIND | IBV_ACCESS_ZERO_BASED | IBV_ACCESS_HUGETLB | \
	 IBV_ACCESS_OPTIONAL_RANGE)

struct vs_mr {
	struct ibv_mr mr;
	/* The device's own copy, as a program may scribble on the public one. */
	struct region {
		struct ibv_pd *pd;
		char *start;
		uint64_t length, iova;
		unsigned access;
	} region;
	const struct vs_indirect *indirect; /* and then it has no memory of its own */
	uint32_t key;
	struct vs_mr *prev, *next;
};

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	struct vs_pd *pd = calloc(1, sizeof(*pd));
	int error = pd ? vs_admit(context, &vs_context_of(context)->pds, vs_nic.limits.max_pd,
				  &pd->pd.handle)
		       : ENOMEM;

	if (error) {
		free(pd);
		return vs_no_object(error);
	}
	pd->pd.context = context;
	return &pd->pd;
}

int ibv_dealloc_pd(struct ibv_pd *pd)
{
	if (!vs_enter(pd->context))
		return EIO;
	if (vs_pd_of(pd)->users)
		return vs_leave_with(EBUSY);
	vs_context_of(pd->context)->pds--;
	vs_release_direct(&vs_pd_of(pd)->direct);
	free(vs_pd_of(pd));
	return vs_leave_with(0);
}

static struct vs_mr **slot_for(uint32_t key)
{
	return &vs_nic.mr_table[(key >> 8) % VS_MR_SLOTS];
}

static const struct vs_mr *find_covering(const struct ibv_pd *pd, uint32_t key, uint64_t address,
					 uint64_t length, unsigned rights)
{
	const struct vs_mr *mr = *slot_for(key);
	uint64_t offset;

	if (!mr || mr->key != key || mr->region.pd != pd || (mr->region.access & rights) != rights)
		return NULL;
	offset = address - mr->region.iova;
	return offset > mr->region.length || length > mr->region.length - offset ? NULL : mr;
}

static char *place_in(const struct vs_mr *mr, uint64_t address)
{
	return mr->region.start + (address - mr->region.iova);
}

/* Each piece must be allowed by its own key, and lie where the one before it ends. */
static void *translate_pieces(const struct vs_indirect *indirect, uint64_t offset, uint64_t length,
			      unsigned rights)
{
	char *start = NULL;

	for (uint64_t done = 0, step; done < length; done += step) {
		uint64_t at = offset + done, address = indirect->address + at;
		const struct vs_mr *mr;

		step = MIN(length - done, indirect->piece - at % indirect->piece);
		mr = find_covering(indirect->pd, indirect->keys[at / indirect->piece], address,
				   step, rights);
		if (!mr || mr->indirect || (start && place_in(mr, address) != start + done))
			return NULL;
		if (!start)
			start = place_in(mr, address);
	}
	return start;
}

void *vs_translate(const struct ibv_pd *pd, uint32_t key, uint64_t address, uint64_t length,
		   unsigned rights)
{
	const struct vs_mr *mr = find_covering(pd, key, address, length, rights);

	if (mr && mr->indirect)
		return translate_pieces(mr->indirect, address - mr->region.iova, length, rights);
	return mr ? place_in(mr, address) : NULL;
}

/* Stores if it needs any rights, and loads otherwise. */
static bool transfer(struct vs_buffers buffers, uint64_t offset, char *data, uint32_t size,
		     unsigned rights)
{
	for (uint32_t i = 0; size && i < buffers.count; i++) {
		const struct ibv_sge *sge = &buffers.sges[i];
		uint32_t step;
		char *start;

		if (offset >= sge->length) {
			offset -= sge->length;
			continue;
		}
		if (buffers.unkeyed >> i & 1)
			start = (char *)(uintptr_t)sge->addr;
		else
			start = vs_translate(buffers.pd, sge->lkey, sge->addr, sge->length, rights);
		if (!start)
			return false;
		step = (uint32_t)MIN(size, sge->length - offset);
		if (rights)
			vs_store(start + offset, data, step);
		else
			vs_load(data, start + offset, step);
		data += step;
		size -= step;
		offset = 0;
	}
	return !size;
}

bool vs_gather(struct vs_buffers buffers, uint64_t offset, void *to, uint32_t size)
{
	return transfer(buffers, offset, to, size, 0);
}

bool vs_scatter(struct vs_buffers buffers, uint64_t offset, const void *from, uint32_t size,
		unsigned rights)
{
	return transfer(buffers, offset, (char *)from, size, rights | IBV_ACCESS_LOCAL_WRITE);
}

static char *first_page(const struct region *region)
{
	return region->start - (uintptr_t)region->start % (uintptr_t)getpagesize();
}

static uint64_t pinned_by(const struct region *region)
{
	uint64_t span = (uint64_t)(region->start - first_page(region)) + region->length;

	return roundup(span, (uint64_t)getpagesize());
}

/* The host's own limit is ignored: it is often 8 MiB where there is no adapter. */
static bool may_pin(uint64_t bytes)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_MEMLOCK, &limit) && limit.rlim_cur < vs_fabric->memlock &&
	    bytes > limit.rlim_cur)
		return false;
	return bytes <= vs_nic.limits.memlock;
}

/*
 * For Linux before 5.14. The kernel adds 0 to a word of each page, or compares it. That faults the
 * page in, or fails where the same access of ours would raise a signal.
 */
static bool touch_pages(const struct region *region, bool to_write)
{
	uint32_t idle = 0;

	for (uint64_t at = 0; at < pinned_by(region); at += (uint64_t)getpagesize()) {
		uintptr_t word = (uintptr_t)first_page(region) + at;
		long result =
			to_write ? syscall(SYS_futex, &idle, FUTEX_WAKE_OP_PRIVATE, 0, 0L, word,
					   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0x7ff))
				 : syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, &idle,
					   0);

		if (result < 0 && errno == EFAULT)
			return false;
	}
	return true;
}

/* Faults the pages in, as pinning does. The calls are direct, because MPI libraries hook them. */
static bool is_usable(const struct region *region)
{
	int advice =
		region->access & IBV_ACCESS_LOCAL_WRITE ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;

	if (syscall(SYS_madvise, first_page(region), 0, advice))
		return touch_pages(region, advice == MADV_POPULATE_WRITE);
	return !syscall(SYS_madvise, first_page(region), pinned_by(region), advice);
}

/* Without the lock, as it can take long. `freed` is what a region that it replaces has pinned. */
static int examine(const struct region *region, uint64_t freed)
{
	if (region->access & IBV_ACCESS_ON_DEMAND)
		return EOPNOTSUPP;
	if (region->access & ~KNOWN_ACCESS ||
	    (region->access & NEEDS_LOCAL_WRITE && !(region->access & IBV_ACCESS_LOCAL_WRITE)))
		return EINVAL;
	if (!region->length || region->length > vs_nic.limits.max_mr_size ||
	    (uintptr_t)region->start + region->length < region->length ||
	    ((uintptr_t)region->start ^ region->iova) % (uintptr_t)getpagesize())
		return EINVAL;
	if (!may_pin(vs_nic.pinned - freed + pinned_by(region)))
		return ENOMEM;
	return is_usable(region) ? 0 : EFAULT;
}

int vs_pin(void *start, size_t length, unsigned access)
{
	struct region region = { .start = start, .length = length, .access = access };
	int error;

	if (!length || (uintptr_t)start + length < length || access & ~KNOWN_ACCESS)
		return EINVAL;
	if (!may_pin(vs_nic.pinned + pinned_by(&region)))
		return ENOMEM;
	error = is_usable(&region) ? vs_keep_from_children(start, length) : EFAULT;
	if (!error)
		vs_nic.pinned += pinned_by(&region);
	return error;
}

void vs_unpin(void *start, size_t length)
{
	vs_nic.pinned -= pinned_by(&(struct region){ .start = start, .length = length });
	vs_return_to_children(start, length);
}

/* Keys advance across the whole fabric, so a stale one misses and so does another process's. */
static void install(struct vs_mr *mr, const struct region *region)
{
	do {
		uint32_t serial = ++vs_fabric->last_key;

		mr->key = (serial + 0x100) << 8 | ((serial * 37 + (serial >> 24)) & 0xff);
	} while (mr->key <= UINT8_MAX || *slot_for(mr->key));
	if (mr->indirect)
		mr->key = (mr->key & ~(uint32_t)UINT8_MAX) | mr->indirect->tag;
	*slot_for(mr->key) = mr;
	mr->region = *region;
	mr->mr.pd = region->pd;
	mr->mr.addr = region->start;
	mr->mr.length = region->length;
	mr->mr.lkey = mr->mr.rkey = mr->key;
	vs_pd_of(region->pd)->users++;
	vs_context_of(region->pd->context)->mrs++;
	if (!mr->indirect)
		vs_nic.pinned += pinned_by(region);
	DL_APPEND(vs_nic.mrs, mr);
	vs_nic.regions++;
}

static void uninstall(struct vs_mr *mr)
{
	const struct region *region = &mr->region;

	/* What has arrived by now found the region in place. */
	vs_progress();
	vs_nic.regions--;
	DL_DELETE(vs_nic.mrs, mr);
	vs_context_of(region->pd->context)->mrs--;
	vs_pd_of(region->pd)->users--;
	*slot_for(mr->key) = NULL;
	if (!mr->indirect)
		vs_unpin(region->start, region->length);
}

static bool has_room_for_key(struct ibv_context *context)
{
	return vs_context_of(context)->mrs < vs_nic.limits.max_mr &&
	       vs_nic.regions < VS_MR_SLOTS / 2;
}

static struct ibv_mr *make_region(struct ibv_pd *pd, void *start, size_t length, uint64_t iova,
				  unsigned access)
{
	struct region region = { pd, start, length, iova, access };
	int error = examine(&region, 0);
	struct vs_mr *mr;

	if (error || !vs_enter(pd->context))
		return vs_no_object(error ? error : EIO);
	if (access & IBV_ACCESS_ZERO_BASED)
		region.iova = 0;
	mr = calloc(1, sizeof(*mr));
	if (!mr || !has_room_for_key(pd->context))
		error = ENOMEM;
	else
		error = vs_keep_from_children(start, length);
	if (error) {
		free(mr);
		return vs_no_object(vs_leave_with(error));
	}
	mr->mr = (struct ibv_mr){ .context = pd->context, .handle = vs_nic.handles++ };
	install(mr, &region);
	vs_leave();
	return &mr->mr;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	return make_region(pd, addr, length, (uintptr_t)addr, (unsigned)access);
}

struct ibv_mr *ibv_reg_mr_iova(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
			       int access)
{
	return make_region(pd, addr, length, iova, (unsigned)access);
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				unsigned access)
{
	return make_region(pd, addr, length, iova, access);
}

int ibv_rereg_mr(struct ibv_mr *outer, int flags, struct ibv_pd *pd, void *addr, size_t length,
		 int access)
{
	struct vs_mr *mr = VS_CONTAINER(outer, struct vs_mr, mr);
	struct region region = mr->region;
	int error;

	if (flags & IBV_REREG_MR_CHANGE_TRANSLATION)
		region = (struct region){ region.pd, addr, length, (uintptr_t)addr, region.access };
	if (flags & IBV_REREG_MR_CHANGE_PD)
		region.pd = pd;
	if (flags & IBV_REREG_MR_CHANGE_ACCESS)
		region.access = (unsigned)access;
	if (!flags || flags & ~IBV_REREG_MR_FLAGS_SUPPORTED || !region.pd ||
	    region.pd->context != outer->context)
		error = EINVAL;
	else
		error = examine(&region, pinned_by(&mr->region));
	if (error || !vs_enter(outer->context)) {
		errno = error ? error : EIO;
		return IBV_REREG_MR_ERR_INPUT;
	}
	error = vs_keep_from_children(region.start, region.length);
	if (!error) {
		uninstall(mr);
		install(mr, &region);
	}
	return vs_leave_with(error) ? IBV_REREG_MR_ERR_DONT_FORK_NEW : 0;
}

int ibv_dereg_mr(struct ibv_mr *outer)
{
	struct vs_mr *mr = VS_CONTAINER(outer, struct vs_mr, mr);

	if (!vs_enter(outer->context))
		return EIO;
	uninstall(mr);
	vs_leave();
	free(mr);
	return 0;
}

int vs_add_indirect_key(const struct vs_indirect *indirect, uint32_t *key)
{
	struct vs_mr *mr;

	if (!indirect->length || (indirect->length - 1) / indirect->piece >= indirect->count)
		return EINVAL;
	mr = has_room_for_key(indirect->pd->context) ? calloc(1, sizeof(*mr)) : NULL;
	if (!mr)
		return ENOMEM;
	mr->mr.context = indirect->pd->context;
	mr->indirect = indirect;
	install(mr, &(struct region){ indirect->pd, NULL, indirect->length, indirect->iova,
				      indirect->access });
	*key = mr->key;
	return 0;
}

void vs_remove_indirect_key(uint32_t key)
{
	struct vs_mr *mr = *slot_for(key);

	uninstall(mr);
	free(mr);
}

void vs_release_regions(struct ibv_context *context)
{
	struct vs_mr *mr, *next;

	DL_FOREACH_SAFE(vs_nic.mrs, mr, next)
		if (mr->mr.context == context)
			uninstall(mr);
}
