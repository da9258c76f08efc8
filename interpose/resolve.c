#include "interpose/resolve.h"

#include "interpose/exports/names.h"

#include "interpose/libc.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>

/* Our code lies between the ELF header, which the linker marks, and any variable. */
extern const char vs_image_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
static char after_code;

struct nth_library {
	unsigned to_skip;
	char path[PATH_MAX];
};

bool vs_is_own(const void *address)
{
	return (uintptr_t)address >= (uintptr_t)vs_image_start &&
	       (uintptr_t)address < (uintptr_t)&after_code;
}

bool vs_same_library(const void *one, const void *other)
{
	Dl_info first, second;

	return dladdr(one, &first) && dladdr(other, &second) && first.dli_fbase == second.dli_fbase;
}

const char *vs_own_path(void)
{
	Dl_info info;

	return dladdr(vs_image_start, &info) ? info.dli_fname : "";
}

void vs_program_path(char *path, size_t size)
{
	ssize_t length = readlink("/proc/self/exe", path, size - 1);

	path[length < 0 ? 0 : length] = '\0';
}

/* dlvsym alone would skip another preload, whose definitions seldom have versions. */
static void *find_in(void *scope, const char *name, const char *version)
{
	void *any = dlsym(scope, name);
	void *exact = version ? VS_LIBC(dlvsym)(scope, name, version) : NULL;
	void *found = exact && (!any || vs_same_library(any, exact)) ? exact : any;

	return vs_is_own(found) ? NULL : found;
}

static int copy_nth_path(struct dl_phdr_info *info, size_t size, void *data)
{
	struct nth_library *library = data;

	if (library->to_skip--)
		return 0;
	snprintf(library->path, sizeof(library->path), "%s", info->dlpi_name);
	return 1;
}

/* One library for each walk, because dlopen inside the walk would invert the loader's locks. */
void vs_each_module(bool (*visit)(void *handle, void *data), void *data)
{
	bool done = false;

	for (unsigned n = 0; !done; n++) {
		struct nth_library library;
		void *handle;

		library.to_skip = n;
		if (!dl_iterate_phdr(copy_nth_path, &library))
			break;
		handle = dlopen(n ? library.path : NULL, RTLD_LAZY | RTLD_NOLOAD);
		if (handle) {
			done = visit(handle, data);
			dlclose(handle);
		}
	}
}

static bool find_in_module(void *handle, void *data)
{
	struct vs_symbol *symbol = data;
	struct link_map *map;

	/* What the program itself defines comes before us, and would call us again. */
	if (!dlinfo(handle, RTLD_DI_LINKMAP, &map) && map->l_prev)
		symbol->address = find_in(handle, symbol->name, symbol->version);
	return symbol->address != NULL;
}

static void *find_anywhere(const char *name, const char *version)
{
	struct vs_symbol symbol = { .name = name, .version = version };

	vs_each_module(find_in_module, &symbol);
	return symbol.address;
}

void *vs_find_next(const char *name, const char *version)
{
	int saved_errno = errno;
	/* Those who are bound to our hooks use the first copy, though a later one be global. */
	void *found = vs_name_may_have_copies(name) ? NULL : find_in(RTLD_NEXT, name, version);
	Dl_info info;

	if (!found)
		found = find_anywhere(name, version);
	if (found && dladdr(found, &info))
		dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
	dlerror();
	errno = saved_errno;
	return found;
}

bool vs_mpi_is_loaded(void)
{
	return vs_find_next("PMPI_Init", NULL) != NULL;
}
