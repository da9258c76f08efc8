#include "record/stacks/calls.h"

#include "record/support.h"
#include "tracepoints/mpi_calls.h"

#include <fnmatch.h>
#include <stdio.h>
#include <sys/param.h>
#include <zlib.h>

#define DIGESTED_STACK (16 * VS_KIB)

static enum vs_sampled kind_of(const struct vs_mpi_info *info)
{
	bool sends = vs_mpi_takes(info, 'd'), receives = vs_mpi_takes(info, 'S');

	if (info->kind == VS_KIND_INIT)
		return VS_SAMPLED_INIT;
	if (info->kind == VS_KIND_FINALIZE)
		return VS_SAMPLED_FINALIZE;
	if (vs_mpi_polls(info))
		return VS_SAMPLED_POLL;
	if (info->kind == VS_KIND_COLLECTIVE && vs_mpi_blocks(info))
		return VS_SAMPLED_COLLECTIVE;
	if ((info->kind == VS_KIND_MESSAGE || info->kind == VS_KIND_PROBE) && sends != receives)
		return sends ? VS_SAMPLED_SEND : VS_SAMPLED_RECEIVE;
	return VS_SAMPLED_OTHER;
}

/* Its stack from the call on outwards, and Python's lines. */
static uint64_t digest_callers(const struct vs_stack_sample *sample, unsigned caller)
{
	const struct vs_registers *saved = &sample->saved[caller];
	uint64_t from = saved->values[VS_STACK_POINTER];
	uint64_t to = sample->saved[sample->depth - 1].values[VS_STACK_POINTER];
	uint64_t digest = vs_hash_text(sample->frames[caller], sample->python ?: "");
	Bytef bytes[DIGESTED_STACK];
	size_t size = vs_read_sampled(sample, from, bytes, MIN(to - from, sizeof(bytes)));

	return digest ^ crc32(0, bytes, (uInt)size);
}

/* A library's own threads are started by the C library, and call nothing for the program. */
static bool is_entry(struct vs_stack_sample *sample, unsigned frame)
{
	enum vs_owner caller = vs_owner_at(sample->target, sample->frames[frame + 1]);

	return vs_owner_at(sample->target, sample->frames[frame]) == VS_OWNER_COMMUNICATION &&
	       caller != VS_OWNER_COMMUNICATION && caller != VS_OWNER_SYSTEM;
}

static bool is_in_mpi(struct vs_found_call *call, struct vs_stack_sample *sample, unsigned frame)
{
	struct vs_target *target = sample->target;
	const char *callee = NULL, *name = NULL;
	int function;

	if (is_entry(sample, frame)) {
		callee = vs_callee_at(target, sample->frames[frame + 1]);
		name = callee ?: vs_symbol_at(target, sample->frames[frame]);
	} else if (vs_owner_at(target, sample->frames[frame]) == VS_OWNER_PROGRAM) {
		/* The library may be linked statically. */
		name = vs_symbol_at(target, sample->frames[frame]);
		name = name && !fnmatch("?(P)MPI_*", name, FNM_EXTMATCH) ? name : NULL;
	}
	function = name ? vs_mpi_function_named(name) : -1;
	if (function < 0)
		return false;
	snprintf(call->name, sizeof(call->name), "%s", vs_mpi_info((unsigned)function)->name);
	call->kind = kind_of(vs_mpi_info((unsigned)function));
	call->function = callee && !strcmp(callee + (*callee == 'P'), call->name) ? function : -1;
	return true;
}

static bool is_in_library(struct vs_found_call *call, struct vs_stack_sample *sample,
			  unsigned frame)
{
	struct vs_target *target = sample->target;
	const char *name, *file;

	if (!is_entry(sample, frame))
		return false;
	file = dwfl_module_info(dwfl_addrmodule(target->files, sample->frames[frame]), NULL, NULL,
				NULL, NULL, NULL, NULL, NULL);
	name = vs_callee_at(target, sample->frames[frame + 1])
		       ?: vs_symbol_at(target, sample->frames[frame]);
	/* The preload also hooks the C library. */
	if (!file || (strstr(file, "libverbscope-") && (!name || !strchr(name + 2, '_'))))
		return false;
	snprintf(call->name, sizeof(call->name), "%s",
		 name && *name != '_' ? name : basename(file));
	call->kind = sample->state == 'R' ? VS_SAMPLED_POLL : VS_SAMPLED_OTHER;
	return true;
}

/* PyTorch has Gloo built in, and waits for it on a thread of its own. */
static bool is_in_pytorch(struct vs_found_call *call, const struct vs_stack_sample *sample)
{
	char function[sizeof(call->name)], file[PATH_MAX];

	if (!sample->python || !sample->on_futex ||
	    sscanf(sample->python, "%63[^\t]\t%4095[^\t]", function, file) != 2 ||
	    fnmatch("*/torch/distributed/distributed_c10d.py", file, 0))
		return false;
	snprintf(call->name, sizeof(call->name), "torch.distributed.%s", function);
	return true;
}

struct vs_found_call vs_find_call(struct vs_stack_sample *sample)
{
	struct vs_found_call call = { .function = -1 };

	for (unsigned frame = sample->depth; frame > 1 && !call.caller; frame--)
		call.caller = is_in_mpi(&call, sample, frame - 2) ? frame - 1 : 0;
	for (unsigned frame = sample->depth; frame > 1 && !call.caller; frame--)
		call.caller = is_in_library(&call, sample, frame - 2) ? frame - 1 : 0;
	if (call.caller || (sample->depth && is_in_pytorch(&call, sample)))
		call.digest = digest_callers(sample, call.caller);
	return call;
}
