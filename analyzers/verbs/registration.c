/* registration-failed. ENOMEM may mean the memlock limit, the count of mappings or the device. */
#include "analyzers/verbs/refused.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

/* Protecting a range from fork splits one mapping into three. */
#define SPLIT_MAPPINGS 2
#define WRITABLE_REMOTELY (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)

static const char *size_text(struct vs_pool *pool, uint64_t bytes)
{
	return bytes % 1024 ? vs_counted(pool, (int64_t)bytes, "byte")
			    : vs_text(pool, "%" PRIu64 " KiB", bytes / 1024);
}

static const char *word_invalid(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_ev_mr_reg *asked = &refusal->as.mr_reg;

	finding->kind = VS_REGISTRATION_INVALID;
	if (asked->access & WRITABLE_REMOTELY && !(asked->access & IBV_ACCESS_LOCAL_WRITE)) {
		finding->advice = "add IBV_ACCESS_LOCAL_WRITE";
		return "remote writes and atomics need IBV_ACCESS_LOCAL_WRITE too";
	}
	if (refusal->error == EFAULT) {
		finding->advice =
			"register only mapped memory, and constant data without write access; "
			"GPU memory needs the peer-memory module or ibv_reg_dmabuf_mr";
		return "the range is not all mapped with the rights that were asked for";
	}
	finding->advice = "check the address, length and access flags";
	vs_doubt(finding, asked->length && asked->addr);
	return strerror(refusal->error);
}

static const char *word_exhausted(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_ev_mr_reg *asked = &refusal->as.mr_reg;
	const struct vs_device *device = vs_device_of_pd(refusal->at.process, asked->pd);
	int most = device ? device->limits.max_mr : 0;
	struct vs_pool *pool = finding->pool;
	bool is_limited = asked->memlock != RLIM_INFINITY;
	bool is_over = is_limited && refusal->pinned + asked->length > asked->memlock;

	if (asked->max_mappings && asked->mappings + SPLIT_MAPPINGS >= asked->max_mappings) {
		finding->kind = VS_REGISTRATION_MAP_COUNT;
		finding->advice =
			"register fewer, larger regions, or raise vm.max_map_count; under "
			"ibv_fork_init each region splits a mapping";
		return vs_text(pool, "the process has %u mappings, and vm.max_map_count is %u",
			       asked->mappings, asked->max_mappings);
	}
	if (most > 0 && refusal->regions >= (uint64_t)most) {
		finding->kind = VS_SETUP_CAPACITY;
		finding->advice = "deregister regions that are no longer used";
		return vs_text(pool, "it has %" PRIu64 " regions, and the device's max_mr is %d",
			       refusal->regions, most);
	}
	vs_doubt(finding, !is_over);
	finding->ruled_out = asked->max_mappings ? "the count of mappings" : NULL;
	if (!is_limited) {
		finding->ruled_out = vs_join(pool, finding->ruled_out, "; ", "the memlock limit");
		finding->advice =
			"the host's memory, or the device's table of pages, may be used up";
		return vs_text(pool, "%s, with %s registered", strerror(refusal->error),
			       size_text(pool, refusal->pinned));
	}
	finding->kind = VS_REGISTRATION_MEMLOCK;
	finding->advice = "raise 'ulimit -l' where the ranks start: a scheduler's daemons pass on "
			  "their own limit";
	return vs_text(pool, "it has %s registered, and its memlock limit is %s",
		       size_text(pool, refusal->pinned), size_text(pool, asked->memlock));
}

void vs_word_refused_registration(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_ev_mr_reg *asked = &refusal->as.mr_reg;
	const char *why;

	finding->kind = VS_REGISTRATION_FAILED;
	if (refusal->error == ENOMEM || refusal->error == EAGAIN || refusal->error == EPERM)
		why = word_exhausted(finding, refusal);
	else
		why = word_invalid(finding, refusal);
	VS_SAY(finding, "%s could not register %s at 0x%" PRIx64 ": %s", refusal->at.process->name,
	       size_text(finding->pool, asked->length), asked->addr, why);
	if (finding->kind == VS_SETUP_CAPACITY || finding->kind == VS_REGISTRATION_FAILED)
		vs_word_leak(finding, refusal);
}
