/*
 * The program's own questions to the loader. Each hook ends in a tail call, because the loader
 * takes the scope, RTLD_NEXT and the search path from the return address.
 */
#include "interpose/exports/names.h"
#include "interpose/libc.h"
#include "interpose/mlx5/real.h"
#include "interpose/nccl/nccl.h"
#include "interpose/process.h"
#include "interpose/resolve.h"

#include <link.h>
#include <string.h>

static void *_Atomic next_dlopen, *_Atomic next_dlsym;

/* Not found through dlsym, which may be our hook, or another tool's that calls ours. */
static void *next(void *_Atomic *known, const char *name)
{
	if (!*known)
		*known = vs_name_next(name);
	return *known;
}

#define NEXT(function) ((__typeof__(&(function)))next(&next_##function, #function))

/* Later, with other threads about, a plain dlsym must not have to wait for the list of modules. */
__attribute__((constructor)) static void find_next(void)
{
	(void)NEXT(dlopen);
	(void)NEXT(dlsym);
}

/* A library may have gone, by dlclose or because the dlopen that brought it failed. */
VS_EXPORT void *vs_dormant_dlopen(const char *file, int mode)
{
	void *profiler = vs_nccl_offer_profiler(file, mode, VS_CALLER);

	if (profiler)
		return profiler;
	if (vs_names_may_be_stale())
		vs_names_update();
	return NEXT(dlopen)(file, mode);
}
VS_DORMANT(vs_dormant_dlopen, dlopen);

static void *look_up(void *handle, const char *name, const char *version)
{
	return version ? VS_LIBC(dlvsym)(handle, name, version) : NEXT(dlsym)(handle, name);
}

/*
 * Whether a search of the global scope would find our hook, though the function lies in a library
 * that was opened with RTLD_LOCAL. If so, dlerror has the loader's complaint.
 */
static bool is_out_of_scope(void *handle, const char *name, const char *version, const void *caller)
{
	if (!vs_name_varies(name))
		return false;
	vs_names_update();
	if (handle == RTLD_DEFAULT ? !vs_loaded_at_start(caller) : handle != _r_debug.r_map)
		return false;
	return vs_is_own(look_up(_r_debug.r_map, name, version)) &&
	       !look_up(RTLD_NEXT, name, version);
}

static void *hook_or_real(void *handle, const char *name, const char *version)
{
	void *real = VS_LIBC(dlvsym)(handle, name, version), *self, *hook;

	if (!real)
		return NULL;
	self = dlopen(vs_own_path(), RTLD_LAZY | RTLD_NOLOAD);
	hook = self ? VS_LIBC(dlvsym)(self, name, version) : NULL;
	dlerror();
	/* A second copy of the library must not be sent to the first. */
	return vs_is_own(hook) && vs_find_next(name, version) == real ? hook : real;
}

/* NCCL and others look their verbs up in a handle, where no preload is searched. */
static bool passes_us_by(const void *handle)
{
	return handle != RTLD_NEXT && handle != RTLD_DEFAULT && vs_state != VS_OFF;
}

/* Of the hooks of libmlx5 and libfabric, which programs also look up with no version; or NULL. */
static const char *version_of(const char *name)
{
	if (!strcmp(name, "fi_fabric"))
		return "FABRIC_1.1";
	return strcmp(name, "fi_fabric2") ? vs_mlx5_version_of(name) : "FABRIC_1.8";
}

/* NULL unless the default version of such a function is the one that we hook. */
static void *find_default_hook(void *handle, const char *name)
{
	const char *version = version_of(name);
	void *real = version ? look_up(handle, name, version) : NULL;

	return real && real == look_up(handle, name, NULL) ? hook_or_real(handle, name, version)
							   : NULL;
}

VS_EXPORT void *vs_dormant_dlsym(void *restrict handle, const char *restrict name)
{
	void *hook = vs_nccl_find_profiler(handle, name);

	if (hook)
		return hook;
	if (is_out_of_scope(handle, name, NULL, VS_CALLER))
		return NULL;
	/* Our own look-ups are for the real function. */
	hook = passes_us_by(handle) && !vs_is_own(VS_CALLER) ? find_default_hook(handle, name)
							     : NULL;
	if (hook)
		return hook;
	return NEXT(dlsym)(handle, name);
}
VS_DORMANT(vs_dormant_dlsym, dlsym);

VS_EXPORT void *dlvsym(void *restrict handle, const char *restrict name,
		       const char *restrict version)
{
	if (is_out_of_scope(handle, name, version, VS_CALLER))
		return NULL;
	if (passes_us_by(handle) &&
	    (!strncmp(name, "ibv_", 4) || !strncmp(name, "rdma_", 5) || version_of(name)))
		return hook_or_real(handle, name, version);
	return VS_LIBC(dlvsym)(handle, name, version);
}
