#include "interpose/exports/weak.h"

#include "interpose/exports/early.h"

#if defined(__x86_64__)
enum { PLT_SLOT = R_X86_64_JUMP_SLOT, DATA_SLOT = R_X86_64_GLOB_DAT, POINTER = R_X86_64_64 };
#else
enum { PLT_SLOT = R_AARCH64_JUMP_SLOT, DATA_SLOT = R_AARCH64_GLOB_DAT, POINTER = R_AARCH64_ABS64 };
#endif

/* A pointer in a packed struct is relocated too. */
typedef uintptr_t __attribute__((aligned(1))) slot_value;

static bool is_hidden_hook(const struct vs_tables *own, const char *name, uintptr_t address)
{
	uint32_t index = vs_tables_find(own, name, vs_name_hash(name), true);

	return index && own->versions[index] & VS_VERSION_HIDDEN &&
	       address == own->bias + own->symbols[index].st_value;
}

static void clear(const struct vs_tables *own, const struct dl_phdr_info *module,
		  const struct vs_tables *tables, const ElfW(Rela) * relocation)
{
	const ElfW(Sym) *symbol = &tables->symbols[ELF64_R_SYM(relocation->r_info)];
	slot_value *slot = (slot_value *)(tables->bias + relocation->r_offset);
	unsigned type = ELF64_R_TYPE(relocation->r_info);
	uintptr_t address;

	if (type != PLT_SLOT && type != DATA_SLOT && type != POINTER)
		return;
	address = *slot - (uintptr_t)relocation->r_addend;
	/* Our code lies before our dynamic section. */
	if (address < own->bias || address >= (uintptr_t)own->dynamic ||
	    ELF64_ST_BIND(symbol->st_info) != STB_WEAK ||
	    !is_hidden_hook(own, tables->names + symbol->st_name, address) ||
	    !vs_early_unlock(module, slot, sizeof(*slot), true))
		return;
	*slot -= address;
	vs_early_unlock(module, slot, sizeof(*slot), false);
}

static int clear_module(struct dl_phdr_info *module, size_t size, void *own)
{
	const ElfW(Rela) * table;
	struct vs_tables tables;
	size_t count;

	if (!vs_tables_of(&tables, module))
		return 0;
	table = vs_tables_address(&tables, DT_RELA);
	count = table ? vs_tables_value(&tables, DT_RELASZ) / sizeof(*table) : 0;
	/* Those that name no symbol come first, and are most. */
	for (size_t i = vs_tables_value(&tables, DT_RELACOUNT); i < count; i++)
		clear(own, module, &tables, &table[i]);
	table = vs_tables_address(&tables, DT_JMPREL);
	count = table ? vs_tables_value(&tables, DT_PLTRELSZ) / sizeof(*table) : 0;
	for (size_t i = 0; i < count; i++)
		clear(own, module, &tables, &table[i]);
	return 0;
}

void vs_clear_weak_references(const struct vs_tables *own)
{
	vs_early_walk(clear_module, (void *)own);
}
