/* The name that an ELF file's symbols give to an address, whichever architecture it is for. */
#ifndef VS_BASE_ELF_NAMES_H
#define VS_BASE_ELF_NAMES_H

#include <elfutils/libdwfl.h>

/*
 * NULL if there is none. AArch64 marks where code begins with the symbol $x, which libdw prefers to
 * a function without a size at the same place, such as an older glibc's _start.
 */
static inline const char *vs_elf_name_at(Dwfl_Module *module, Dwarf_Addr address)
{
	GElf_Sym symbol;
	GElf_Off offset;
	GElf_Addr start;
	const char *name =
		dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);

	if (!name || *name != '$' || GELF_ST_TYPE(symbol.st_info) != STT_NOTYPE)
		return name;
	for (int i = dwfl_module_getsymtab(module); i-- > 0;) {
		name = dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);
		if (name && start == address - offset && !symbol.st_size &&
		    GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			return name;
	}
	return NULL;
}

#endif
