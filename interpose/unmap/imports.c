#include "interpose/unmap/imports.h"

#include "interpose/modules.h"
#include "interpose/resolve.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { PLT_SLOT = R_X86_64_JUMP_SLOT, DATA_SLOT = R_X86_64_GLOB_DAT };
#else
enum { PLT_SLOT = R_AARCH64_JUMP_SLOT, DATA_SLOT = R_AARCH64_GLOB_DAT };
#endif

struct job {
	const struct vs_import *imports;
	size_t count;
	void *handle;
	struct vs_module module;
	const ElfW(Dyn) * dynamic;
};

static uintptr_t dynamic_value(const struct job *job, ElfW(Sxword) tag)
{
	for (const ElfW(Dyn) *entry = job->dynamic; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* The loader relocates these entries only where the section is writable. */
static const void *dynamic_address(const struct job *job, ElfW(Sxword) tag)
{
	uintptr_t address = dynamic_value(job, tag);

	return (const void *)(address && address < job->module.start ? address + job->module.bias
								     : address);
}

/* The loader protects the whole pages of the RELRO segment. */
static bool is_protected(const struct vs_module *module, uintptr_t page, uintptr_t page_size)
{
	for (unsigned i = 0; i < module->segment_count; i++) {
		const ElfW(Phdr) *segment = &module->segments[i];
		uintptr_t start = module->bias + segment->p_vaddr;

		if (segment->p_type == PT_GNU_RELRO && page + page_size > start &&
		    page + page_size <= start + segment->p_memsz)
			return true;
	}
	return false;
}

static void replace(const struct job *job, void **slot, void *old, void *hook)
{
	uintptr_t page_size = (uintptr_t)getpagesize(), page = (uintptr_t)slot & -page_size;
	bool protected = is_protected(&job->module, page, page_size);

	if (protected && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE))
		return;
	__atomic_compare_exchange_n(slot, &old, hook, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
	if (protected)
		mprotect((void *)page, page_size, PROT_READ);
}

/* A lazy slot points into its own module's PLT. Whichever scope the loader tries must agree. */
static bool will_bind(const struct job *job, const void *value, const struct vs_import *import)
{
	return (uintptr_t)value >= job->module.start && (uintptr_t)value < job->module.end &&
	       dlsym(RTLD_DEFAULT, import->name) == import->real &&
	       dlsym(job->handle, import->name) == import->real;
}

static void redirect_table(const struct job *job, ElfW(Sxword) table_tag, ElfW(Sxword) size_tag)
{
	const ElfW(Rela) *table = dynamic_address(job, table_tag);
	const ElfW(Sym) *symbols = dynamic_address(job, DT_SYMTAB);
	const char *names = dynamic_address(job, DT_STRTAB);
	size_t count =
		table && symbols && names ? dynamic_value(job, size_tag) / sizeof(*table) : 0;

	for (size_t i = 0; i < count; i++) {
		const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
		void **slot = (void **)(job->module.bias + table[i].r_offset);
		unsigned type = ELF64_R_TYPE(table[i].r_info);

		if ((type != PLT_SLOT && type != DATA_SLOT) || symbol->st_shndx != SHN_UNDEF)
			continue;
		for (const struct vs_import *at = job->imports; at < job->imports + job->count;
		     at++) {
			void *value;

			if (strcmp(names + symbol->st_name, at->name) != 0 ||
			    (type == DATA_SLOT && at->keeps_address))
				continue;
			value = *slot;
			if (value == at->real || (type == PLT_SLOT && will_bind(job, value, at)))
				replace(job, slot, value, at->hook);
		}
	}
}

static bool redirect_module(void *handle, void *data)
{
	struct job *job = data;
	struct link_map *map;

	if (dlinfo(handle, RTLD_DI_LINKMAP, &map) ||
	    !vs_find_module((uintptr_t)map->l_ld, &job->module) ||
	    vs_is_own((const void *)job->module.start))
		return false;
	job->handle = handle;
	job->dynamic = map->l_ld;
	redirect_table(job, DT_JMPREL, DT_PLTRELSZ);
	redirect_table(job, DT_RELA, DT_RELASZ);
	return false;
}

static int read_loads(struct dl_phdr_info *info, size_t size, void *loads)
{
	*(unsigned long long *)loads = info->dlpi_adds;
	return 1;
}

void vs_redirect_imports(const struct vs_import *imports, size_t count)
{
	static unsigned long long loads_seen;
	/* Two threads would protect a page under each other. Waiting would invert the locks. */
	static atomic_flag taken = ATOMIC_FLAG_INIT;
	unsigned long long loads = 0;

	if (atomic_flag_test_and_set(&taken))
		return;
	dl_iterate_phdr(read_loads, &loads);
	if (loads != loads_seen) {
		loads_seen = loads;
		vs_each_module(redirect_module,
			       &(struct job){ .imports = imports, .count = count });
		dlerror();
	}
	atomic_flag_clear(&taken);
}
