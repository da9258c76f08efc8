#include "interpose/exports/early.h"

#include "interpose/exports/tables.h"

#include <sys/mman.h>
#include <unistd.h>

static __typeof__(&dl_iterate_phdr) walk;
static __typeof__(&mprotect) protect;
static uintptr_t page_size;

bool vs_early_start(void)
{
	for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
		__typeof__(&getpagesize) get_page_size;
		struct vs_tables tables;

		if (!vs_tables_read(&tables, map->l_addr, map->l_ld) ||
		    !vs_tables_lookup(&tables, "gnu_get_libc_version"))
			continue;
		walk = vs_tables_lookup(&tables, "dl_iterate_phdr");
		protect = vs_tables_lookup(&tables, "mprotect");
		get_page_size = vs_tables_lookup(&tables, "getpagesize");
		if (walk && protect && get_page_size) {
			page_size = (uintptr_t)get_page_size();
			return true;
		}
	}
	return false;
}

int vs_early_walk(int (*visit)(struct dl_phdr_info *module, size_t size, void *data), void *data)
{
	return walk(visit, data);
}

static int protection_of(const struct dl_phdr_info *module, uintptr_t address)
{
	int protection = PROT_READ;

	for (unsigned i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		uintptr_t start = module->dlpi_addr + segment->p_vaddr;
		uintptr_t end = start + segment->p_memsz;

		/* The loader rounds both ends of this one down. */
		if (segment->p_type == PT_GNU_RELRO && address >= (start & -page_size) &&
		    address < (end & -page_size))
			return PROT_READ;
		if (segment->p_type == PT_LOAD && address >= start && address < end)
			protection |= (segment->p_flags & PF_W ? PROT_WRITE : 0) |
				      (segment->p_flags & PF_X ? PROT_EXEC : 0);
	}
	return protection;
}

bool vs_early_unlock(const struct dl_phdr_info *module, const void *start, size_t size,
		     bool writable)
{
	uintptr_t page = (uintptr_t)start & -page_size;
	int usual = protection_of(module, (uintptr_t)start);

	return usual & PROT_WRITE || !protect((void *)page, (uintptr_t)start + size - page,
					      writable ? usual | PROT_WRITE : usual);
}
