#include "interpose/ucx/library.h"

#include "base/environment.h"
#include "interpose/exports/names.h"
#include "interpose/exports/tables.h"
#include "interpose/process.h"
#include "tracepoints/versions.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define RECV_INFO_MINOR 22 /* the oldest that was seen to */

struct vs_ucx vs_ucx;

static char version[40];

/* Whether the library that holds `code` calls its own function of that name through the loader. */
static bool binds_late(const void *code, const char *name)
{
	static const ElfW(Sxword)
		tags[][2] = { { DT_JMPREL, DT_PLTRELSZ }, { DT_RELA, DT_RELASZ } };
	struct vs_tables tables;
	struct link_map *map;
	Dl_info info;

	if (!dladdr1(code, &info, (void **)&map, RTLD_DL_LINKMAP) ||
	    !vs_tables_read(&tables, map->l_addr, map->l_ld) ||
	    vs_tables_value(&tables, DT_FLAGS) & DF_SYMBOLIC)
		return false;
	for (size_t i = 0; i < VS_COUNT(tags); i++) {
		const ElfW(Rela) *slots = vs_tables_address(&tables, tags[i][0]);
		size_t count = slots ? vs_tables_value(&tables, tags[i][1]) / sizeof(*slots) : 0;

		for (size_t k = 0; k < count; k++)
			if (!strcmp(tables.names +
					    tables.symbols[ELF64_R_SYM(slots[k].r_info)].st_name,
				    name))
				return true;
	}
	return false;
}

/* A hook may first be reached under a lock of UCX's, where it must not wait for the loader's. */
static void resolve_all(void)
{
	extern struct vs_symbol first[] __asm__("__start_vs_ucx_symbols")
		__attribute__((visibility("hidden")));
	extern struct vs_symbol end[] __asm__("__stop_vs_ucx_symbols")
		__attribute__((visibility("hidden")));

	for (struct vs_symbol *symbol = first; symbol != end; symbol++)
		vs_resolve(symbol);
}

static const char *what_is_unseen(void)
{
	if (vs_ucx.hooks_uct)
		return "";
	if (vs_ucx.hooks_ucp)
		return "this version's transports are not known, so only UCP's calls are recorded";
	if (vs_is_skipped("ucx"))
		return VS_WAS_SKIPPED;
	return *version ? "this version is not known, and not recorded"
			: "without libucp its version is not known, and it is not recorded";
}

void vs_ucx_examine(void)
{
	static _Atomic uint32_t told_by;
	void (*get_version)(unsigned *major, unsigned *minor, unsigned *release) =
		VS_UCX(ucp_get_version);
	unsigned major = 0, minor = 0, release = 0;
	bool hooks_ucp, binds_itself;

	if (told_by == (uint32_t)getpid())
		return;
	resolve_all();
	if (get_version)
		get_version(&major, &minor, &release);
	hooks_ucp = major == 1 && minor >= VS_OLDEST_UCX_MINOR && !vs_is_skipped("ucx");
	binds_itself = hooks_ucp && !binds_late((const void *)get_version, "ucp_tag_send_nbx");
	pthread_mutex_lock(&vs_objects_lock);
	if (told_by != (uint32_t)getpid()) {
		vs_ucx = (struct vs_ucx){ hooks_ucp, hooks_ucp && minor <= VS_NEWEST_UCT_MINOR,
					  minor >= RECV_INFO_MINOR, binds_itself };
		if (get_version)
			snprintf(version, sizeof(version), "%u.%u.%u", major, minor, release);
		VS_EMIT(ucp_library, .version = version, .unseen = what_is_unseen());
		told_by = (uint32_t)getpid();
	}
	pthread_mutex_unlock(&vs_objects_lock);
}

void vs_ucx_note_partial(const char *why)
{
	static const char *_Atomic told;

	if (atomic_exchange(&told, why) != why)
		VS_EMIT(ucp_library, .version = version, .unseen = why, .is_partial = true);
}

void vs_ucx_capture(void)
{
	if (vs_name_has_copies("ucp_worker_create"))
		vs_ucx_note_partial("a second copy of it was loaded, and since then neither is "
				    "recorded in full");
}

const char *vs_ucx_status_text(ucs_status_t status)
{
	return VS_UCX(ucs_status_string)(status);
}

enum vs_op_failure vs_ucx_failure(ucs_status_t status)
{
	switch (status) {
	case UCS_ERR_MESSAGE_TRUNCATED:
		return VS_FAILED_TRUNCATED;
	case UCS_ERR_ENDPOINT_TIMEOUT:
	case UCS_ERR_TIMED_OUT:
		return VS_FAILED_TIMED_OUT;
	case UCS_ERR_CONNECTION_RESET:
	case UCS_ERR_NOT_CONNECTED:
		return VS_FAILED_DISCONNECTED;
	case UCS_ERR_UNREACHABLE:
		return VS_FAILED_UNREACHABLE;
	default:
		return VS_FAILED_OTHERWISE;
	}
}
