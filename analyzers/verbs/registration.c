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

#define BECAUSE(id, hint, ...) \
	(finding->kind = VS_##id, finding->advice = (hint), VS_SAY_MORE(finding, __VA_ARGS__))

static void word_exhausted(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_ev_mr_reg *asked = &refusal->as.mr_reg;
	const struct vs_device *device = vs_device_of_pd(refusal->at.process, asked->pd);
	const char *pinned = size_text(finding->pool, refusal->pinned);
	const char *mappings = asked->max_mappings ? "the count of mappings" : NULL;
	int most = device ? device->limits.max_mr : 0;
	/* A device that could not be queried has no limit above 0. */
	bool has_most = most > 0 || (device && device->limits.max_pd > 0 && !refusal->regions);

	if (mappings && asked->mappings + SPLIT_MAPPINGS >= asked->max_mappings) {
		BECAUSE(REGISTRATION_MAP_COUNT,
			"register fewer, larger regions, or raise vm.max_map_count; under "
			"ibv_fork_init each region splits a mapping",
			"the process has %u mappings, and vm.max_map_count is %u", asked->mappings,
			asked->max_mappings);
	} else if (has_most && refusal->regions >= (uint64_t)most) {
		BECAUSE(SETUP_CAPACITY, "deregister regions that are no longer used",
			"it has %" PRIu64 " regions, and the device's max_mr is %d",
			refusal->regions, most);
	} else if (asked->memlock == RLIM_INFINITY) {
		BECAUSE(REGISTRATION_FAILED,
			"the host's memory, or the device's table of pages, may be used up",
			"%s, with %s registered", strerror(refusal->error), pinned);
		finding->ruled_out = vs_join(finding->pool, mappings, "; ", "the memlock limit");
		vs_doubt(finding, true);
	} else {
		BECAUSE(REGISTRATION_MEMLOCK,
			"raise 'ulimit -l' where the ranks start: a scheduler's daemons pass on "
			"their own limit",
			"it has %s registered, and its memlock limit is %s", pinned,
			size_text(finding->pool, asked->memlock));
		finding->ruled_out = mappings;
		vs_doubt(finding, refusal->pinned + asked->length <= asked->memlock);
	}
}

void vs_word_refused_registration(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_ev_mr_reg *asked = &refusal->as.mr_reg;

	VS_SAY(finding, "%s could not register %s at 0x%" PRIx64 ": ", refusal->at.process->name,
	       size_text(finding->pool, asked->length), asked->addr);
	if (refusal->error == ENOMEM || refusal->error == EAGAIN || refusal->error == EPERM) {
		word_exhausted(finding, refusal);
	} else if (asked->access & WRITABLE_REMOTELY && !(asked->access & IBV_ACCESS_LOCAL_WRITE)) {
		BECAUSE(REGISTRATION_INVALID, "add IBV_ACCESS_LOCAL_WRITE",
			"remote writes and atomics need IBV_ACCESS_LOCAL_WRITE too");
	} else if (refusal->error == EFAULT) {
		BECAUSE(REGISTRATION_INVALID,
			"register only mapped memory, and constant data without write access; GPU "
			"memory needs the peer-memory module or ibv_reg_dmabuf_mr",
			"the range is not all mapped with the rights that were asked for");
	} else {
		BECAUSE(REGISTRATION_INVALID, "check the address, length and access flags", "%s",
			strerror(refusal->error));
		vs_doubt(finding, asked->length && asked->addr);
	}
	if (finding->kind == VS_SETUP_CAPACITY || finding->kind == VS_REGISTRATION_FAILED)
		vs_word_leak(finding, refusal);
}
