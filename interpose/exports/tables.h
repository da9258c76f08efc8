/*
 * Reads a loaded module's dynamic symbols without the loader's help. Nothing here calls the C
 * library, so it works while the loader is still relocating.
 */
#ifndef VS_INTERPOSE_EXPORTS_TABLES_H
#define VS_INTERPOSE_EXPORTS_TABLES_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* In a symbol's version: only a lookup that names this version finds the symbol. */
#define VS_VERSION_HIDDEN 0x8000

struct vs_tables {
	uintptr_t bias;
	const ElfW(Dyn) * dynamic;
	const ElfW(Sym) * symbols;
	const char *names;
	ElfW(Versym) * versions; /* this and the hash tables may be NULL */
	const uint32_t *gnu_hash, *sysv_hash;
};

/* False for a module that has no dynamic symbols. */
bool vs_tables_read(struct vs_tables *tables, uintptr_t bias, const ElfW(Dyn) * dynamic);
bool vs_tables_of(struct vs_tables *tables, const struct dl_phdr_info *module);

/* An entry of the dynamic section; 0 or NULL if there is none. */
uintptr_t vs_tables_value(const struct vs_tables *tables, ElfW(Sxword) tag);
void *vs_tables_address(const struct vs_tables *tables, ElfW(Sxword) tag);

/* The symbols that a GNU hash table lists are those from `first` up to `end`. */
void vs_tables_range(const struct vs_tables *tables, uint32_t *first, uint32_t *end);

uint32_t vs_name_hash(const char *name);
/* The index of the name's definition, or 0. `hidden`: one of a hidden version counts too. */
uint32_t vs_tables_find(const struct vs_tables *tables, const char *name, uint32_t hash,
			bool hidden);
/* The address of the name's definition, or NULL. */
void *vs_tables_lookup(const struct vs_tables *tables, const char *name);

#endif
