/* Which NCCL the process has. One that we do not know is left alone, and the trace says so. */
#include "base/environment.h"
#include "interpose/nccl/nccl.h"
#include "interpose/resolve.h"
#include "interpose/status.h"
#include "tracepoints/versions.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

_Atomic bool vs_nccl_gives_handles_at_once;

/* AMD's RCCL has NCCL's names and numbers, and its own changes to both interfaces. */
static bool is_rccl(const void *code)
{
	Dl_info info;

	return dladdr(code, &info) && strstr(info.dli_fname, "librccl");
}

static enum vs_nccl_library examine(void)
{
	int (*get_version)(int *code) = vs_find_next("ncclGetVersion", NULL);
	int code = 0, per_major;
	char version[48];
	bool is_known, is_skipped = vs_is_skipped("nccl");

	if (get_version)
		get_version(&code);
	else if (!is_skipped && !vs_find_next("ncclCommInitRank", NULL))
		return VS_NCCL_NOT_SHARED;
	per_major = code < VS_NCCL_VERSION(1, 0) ? 1000 : VS_NCCL_VERSION(1, 0);
	is_known = code >= VS_OLDEST_NCCL && code < VS_TOO_NEW_NCCL && !is_rccl(get_version);
	snprintf(version, sizeof(version), "%d.%d.%d%s", code / per_major, code % per_major / 100,
		 code % 100, is_rccl(get_version) ? " of RCCL" : "");
	is_known &= !is_skipped;
	vs_nccl_gives_handles_at_once = code >= VS_NCCL_VERSION(2, 14);
	VS_EMIT(nccl_library, .version = version, .is_known = is_known, .is_skipped = is_skipped);
	return is_known ? VS_NCCL_KNOWN : VS_NCCL_UNKNOWN;
}

enum vs_nccl_library vs_nccl_library(void)
{
	static _Atomic enum vs_nccl_library found;
	static atomic_int told_by;

	if (found == VS_NCCL_NOT_SHARED || told_by != vs_page->pid) {
		found = examine();
		told_by = vs_page->pid;
	}
	return found;
}

void vs_nccl_refuse_interface(long interface)
{
	char version[48];

	if (!vs_enter())
		return;
	snprintf(version, sizeof(version), "with profiler interface v%ld", interface);
	/* Otherwise the hooks see its calls. */
	if (vs_nccl_library() == VS_NCCL_NOT_SHARED)
		VS_EMIT(nccl_library, .version = version);
	vs_leave();
}
