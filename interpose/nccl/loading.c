/*
 * How NCCL comes to load our profiler plug-in. NCCL takes only one, so ours is offered only where
 * it would otherwise have none. NCCL_PROFILER_PLUGIN is left alone: setting it would override the
 * user's nccl.conf, and a plug-in that lies on the search path or inside the network's.
 */
#include "interpose/nccl/nccl.h"
#include "interpose/resolve.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_PLUGIN "libnccl-profiler.so"
#define TABLE_PREFIX "ncclProfiler_v"
/* Of the interface, with room for those to come. */
#define MOST_VERSIONS 16

static void *_Atomic offered;
/* NCCL asks for its own version of the interface first, and then for each older one. */
static atomic_long first_asked;

/* The caller's RPATH is among those folders, which a dlopen of ours would not search. */
static bool lies_on_path_of(const void *caller)
{
	Dl_serinfo size, *folders;
	char path[PATH_MAX];
	bool found = false;
	Dl_info info;
	void *module;

	if (!dladdr1(caller, &info, &module, RTLD_DL_LINKMAP) ||
	    dlinfo(module, RTLD_DI_SERINFOSIZE, &size))
		return false;
	folders = malloc(size.dls_size);
	if (!folders)
		return true;
	*folders = size;
	if (dlinfo(module, RTLD_DI_SERINFO, folders))
		folders->dls_cnt = 0;
	for (const Dl_serpath *folder = folders->dls_serpath;
	     !found && folder < folders->dls_serpath + folders->dls_cnt; folder++) {
		snprintf(path, sizeof(path), "%s/" DEFAULT_PLUGIN, folder->dls_name);
		found = !access(path, F_OK);
	}
	free(folders);
	return found;
}

/* As a network plug-in may, where NCCL looks next. */
static bool has_profiler(void *module, void *found)
{
	char name[sizeof(TABLE_PREFIX) + 8];

	for (int version = 1; version <= MOST_VERSIONS; version++) {
		snprintf(name, sizeof(name), TABLE_PREFIX "%d", version);
		*(bool *)found |= dlsym(module, name) != NULL;
	}
	return *(bool *)found;
}

static void *offer(int mode, const void *caller)
{
	bool has_other = false;
	void *cached;

	if (vs_nccl_library() == VS_NCCL_UNKNOWN || lies_on_path_of(caller))
		return NULL;
	/* This leaves the loader's cache. Our own call passes the hook, as the thread is busy. */
	cached = dlopen(DEFAULT_PLUGIN, mode);
	if (cached)
		return cached;
	offered = NULL;
	vs_each_module(has_profiler, &has_other);
	dlerror();
	first_asked = 0;
	if (!has_other)
		offered = dlopen(vs_own_path(), RTLD_LAZY | RTLD_NOLOAD);
	return offered;
}

void *vs_nccl_offer_profiler(const char *file, int mode, const void *caller)
{
	void *handle;

	if (!file || strcmp(file, DEFAULT_PLUGIN) != 0 || mode & RTLD_NOLOAD || !vs_enter())
		return NULL;
	handle = offer(mode, caller);
	vs_leave();
	return handle;
}

void *vs_nccl_find_profiler(const void *handle, const char *name)
{
	long version;

	if (!handle || handle != offered || strncmp(name, TABLE_PREFIX, strlen(TABLE_PREFIX)) != 0)
		return NULL;
	version = strtol(name + strlen(TABLE_PREFIX), NULL, 10);
	if (atomic_compare_exchange_strong(&first_asked, &(long){ 0 }, version) &&
	    !vs_nccl_profiler(version))
		vs_nccl_refuse_interface(version);
	return vs_nccl_profiler(first_asked) ? (void *)vs_nccl_profiler(version) : NULL;
}
