#include "interpose/exports/tables.h"

#include <stddef.h>

enum { WORD_BITS = 64 };

/* A word for each listed symbol follows the buckets: its hash, with bit 0 set at a chain's end. */
struct gnu_hash {
	uint32_t bucket_count, first_symbol, filter_words, filter_shift;
	uint64_t filter[];
};

uintptr_t vs_tables_value(const struct vs_tables *tables, ElfW(Sxword) tag)
{
	for (const ElfW(Dyn) *entry = tables->dynamic; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* The loader relocates these entries only where the section is writable. */
void *vs_tables_address(const struct vs_tables *tables, ElfW(Sxword) tag)
{
	uintptr_t address = vs_tables_value(tables, tag);

	return (void *)(address && address < tables->bias ? address + tables->bias : address);
}

bool vs_tables_read(struct vs_tables *tables, uintptr_t bias, const ElfW(Dyn) * dynamic)
{
	if (!dynamic)
		return false;
	tables->bias = bias;
	tables->dynamic = dynamic;
	tables->symbols = vs_tables_address(tables, DT_SYMTAB);
	tables->names = vs_tables_address(tables, DT_STRTAB);
	tables->versions = vs_tables_address(tables, DT_VERSYM);
	tables->gnu_hash = vs_tables_address(tables, DT_GNU_HASH);
	tables->sysv_hash = vs_tables_address(tables, DT_HASH);
	return tables->symbols && tables->names;
}

bool vs_tables_of(struct vs_tables *tables, const struct dl_phdr_info *module)
{
	for (unsigned i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];

		if (segment->p_type == PT_DYNAMIC)
			return vs_tables_read(tables, module->dlpi_addr,
					      (void *)(module->dlpi_addr + segment->p_vaddr));
	}
	return false;
}

static const uint32_t *buckets_of(const struct gnu_hash *table)
{
	return (const uint32_t *)&table->filter[table->filter_words];
}

static uint32_t chain_word(const struct gnu_hash *table, uint32_t index)
{
	return buckets_of(table)[table->bucket_count + index - table->first_symbol];
}

void vs_tables_range(const struct vs_tables *tables, uint32_t *first, uint32_t *end)
{
	const struct gnu_hash *table = (const void *)tables->gnu_hash;
	uint32_t last = 0;

	for (uint32_t i = 0; i < table->bucket_count; i++)
		if (buckets_of(table)[i] > last)
			last = buckets_of(table)[i];
	while (last && !(chain_word(table, last) & 1))
		last++;
	*first = table->first_symbol;
	*end = last ? last + 1 : *first;
}

uint32_t vs_name_hash(const char *name)
{
	uint32_t hash = 5381;

	while (*name)
		hash = hash * 33 + (unsigned char)*name++;
	return hash;
}

static bool defines(const struct vs_tables *tables, uint32_t index, const char *name, bool hidden)
{
	const ElfW(Sym) *symbol = &tables->symbols[index];
	const char *own = tables->names + symbol->st_name;

	if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
	    (!hidden && tables->versions && tables->versions[index] & VS_VERSION_HIDDEN))
		return false;
	for (; *own && *own == *name; own++)
		name++;
	return *own == *name;
}

static uint32_t find_by_gnu_hash(const struct vs_tables *tables, const char *name, uint32_t hash,
				 bool hidden)
{
	const struct gnu_hash *table = (const void *)tables->gnu_hash;
	uint64_t bits = UINT64_C(1) << hash % WORD_BITS |
			UINT64_C(1) << (hash >> table->filter_shift) % WORD_BITS;

	if (!table->bucket_count ||
	    (table->filter[hash / WORD_BITS & (table->filter_words - 1)] & bits) != bits)
		return 0;
	for (uint32_t index = buckets_of(table)[hash % table->bucket_count]; index; index++) {
		uint32_t word = chain_word(table, index);

		if ((word | 1) == (hash | 1) && defines(tables, index, name, hidden))
			return index;
		if (word & 1)
			break;
	}
	return 0;
}

static uint32_t find_by_sysv_hash(const struct vs_tables *tables, const char *name, bool hidden)
{
	uint32_t bucket_count = tables->sysv_hash[0], hash = 0, index;
	const uint32_t *buckets = tables->sysv_hash + 2, *chains = buckets + bucket_count;

	for (const char *at = name; *at; at++) {
		hash = (hash << 4) + (unsigned char)*at;
		hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
	}
	index = bucket_count ? buckets[hash % bucket_count] : 0;
	while (index && !defines(tables, index, name, hidden))
		index = chains[index];
	return index;
}

uint32_t vs_tables_find(const struct vs_tables *tables, const char *name, uint32_t hash,
			bool hidden)
{
	if (tables->gnu_hash)
		return find_by_gnu_hash(tables, name, hash, hidden);
	return tables->sysv_hash ? find_by_sysv_hash(tables, name, hidden) : 0;
}

void *vs_tables_lookup(const struct vs_tables *tables, const char *name)
{
	uint32_t index = vs_tables_find(tables, name, vs_name_hash(name), false);

	return index ? (void *)(tables->bias + tables->symbols[index].st_value) : NULL;
}
