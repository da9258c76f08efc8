#include "interpose/exports/names.h"

#include "interpose/exports/early.h"
#include "interpose/exports/tables.h"
#include "interpose/exports/weak.h"

#include <stdatomic.h>

#define MAX_NAMES 4096

enum definer { NOBODY, LATER_LIBRARY, FIRST_LIBRARY, TWO_COPIES };

/* One for each of our symbols, from `first` on. */
static struct name {
	uint32_t hash;
	ElfW(Versym) shown_as;
	_Atomic uint8_t definer;
	bool always_shown;
} names[MAX_NAMES];

static struct vs_tables own;
static struct dl_phdr_info own_module;
static uint32_t first, count;
static ElfW(Versym) hidden_version;
static atomic_bool started, shows_later_names, has_copies;

/* Places in the loader's list, to which it only appends. */
static unsigned own_place, modules_at_start, modules_read;
static unsigned long long loads_seen, unloads_seen;

struct search {
	unsigned place;
	const char *name;
	const void *address;
};

static const char *text_of(uint32_t i)
{
	return own.names + own.symbols[first + i].st_name;
}

static struct name *find_name(const char *text)
{
	uint32_t index = started ? vs_tables_find(&own, text, vs_name_hash(text), true) : 0;

	return index ? &names[index - first] : NULL;
}

static int find_own_module(struct dl_phdr_info *module, size_t size, void *place)
{
	if (!vs_tables_of(&own, module) || own.dynamic != _DYNAMIC) {
		++*(unsigned *)place;
		return 0;
	}
	own_module.dlpi_addr = module->dlpi_addr;
	own_module.dlpi_phdr = module->dlpi_phdr;
	own_module.dlpi_phnum = module->dlpi_phnum;
	own_place = *(unsigned *)place;
	return 1;
}

static bool list_names(void)
{
	uint32_t end;

	if (!vs_early_walk(find_own_module, &(unsigned){ 0 }) || !own.gnu_hash || !own.versions)
		return false;
	vs_tables_range(&own, &first, &end);
	count = end - first;
	if (count > MAX_NAMES)
		return false;
	for (uint32_t i = 0; i < count; i++) {
		ElfW(Versym) version = own.versions[first + i];
		const char *text = text_of(i);

		if (version & VS_VERSION_HIDDEN)
			hidden_version = version;
		names[i].hash = vs_name_hash(text);
		names[i].shown_as = version & VS_VERSION_HIDDEN ? VER_NDX_GLOBAL : version;
		/* Hooks are plain functions, under names that are not ours. */
		names[i].always_shown = ELF64_ST_TYPE(own.symbols[first + i].st_info) != STT_FUNC ||
					(text[0] == 'v' && text[1] == 's' && text[2] == '_');
	}
	return hidden_version != 0;
}

/*
 * Python's wheels bring private copies of UCX, libfabric and NCCL. A hook forwards to one copy
 * only, so with two, each is left to bind by itself.
 */
static bool may_be_copied(const char *text)
{
	return (text[0] == 'u' && text[1] == 'c') || (text[0] == 'f' && text[1] == 'i') ||
	       (text[0] == 'n' && text[1] == 'c');
}

/* A module before ours answers for itself, and is nothing that a hook could forward to. */
static int read_module(struct dl_phdr_info *module, size_t size, void *place)
{
	struct vs_tables tables;

	if ((*(unsigned *)place)++ < modules_read)
		return 0;
	modules_read++;
	if (!vs_tables_of(&tables, module))
		return 0;
	for (uint32_t i = 0; i < count; i++) {
		bool is_first = names[i].definer == NOBODY;

		if ((is_first || (started && may_be_copied(text_of(i)))) &&
		    vs_tables_find(&tables, text_of(i), names[i].hash, false))
			names[i].definer = !is_first ? TWO_COPIES
					   : started ? LATER_LIBRARY
						     : FIRST_LIBRARY;
	}
	return 0;
}

static bool unlock_versions(bool writable)
{
	return vs_early_unlock(&own_module, own.versions + first, count * sizeof(*own.versions),
			       writable);
}

/* Other threads may be binding lazily, so a name that stays must never be hidden in between. */
static bool publish(void)
{
	bool unlocked = false, any_later = false;

	for (uint32_t i = 0; i < count; i++) {
		bool shown = names[i].always_shown ||
			     (names[i].definer != NOBODY && names[i].definer != TWO_COPIES);
		ElfW(Versym) version = shown ? names[i].shown_as : hidden_version;

		any_later |= names[i].definer == LATER_LIBRARY;
		if (names[i].definer == TWO_COPIES)
			has_copies = true;
		if (own.versions[first + i] == version)
			continue;
		if (!unlocked && !unlock_versions(true))
			return false;
		unlocked = true;
		__atomic_store_n(&own.versions[first + i], version, __ATOMIC_RELEASE);
	}
	if (unlocked)
		unlock_versions(false);
	shows_later_names = any_later;
	return true;
}

static int start_under_lock(struct dl_phdr_info *module, size_t size, void *unused)
{
	modules_read = own_place + 1;
	vs_early_walk(read_module, &(unsigned){ 0 });
	modules_at_start = modules_read;
	loads_seen = module->dlpi_adds;
	unloads_seen = module->dlpi_subs;
	started = true;
	if (publish())
		vs_clear_weak_references(&own);
	else
		started = false;
	return 1;
}

void vs_names_start(void)
{
	if (!started && vs_early_start() && list_names())
		vs_early_walk(start_under_lock, NULL);
}

static int update_under_lock(struct dl_phdr_info *module, size_t size, void *unused)
{
	if (module->dlpi_adds == loads_seen && module->dlpi_subs == unloads_seen)
		return 1;
	if (module->dlpi_subs != unloads_seen) {
		modules_read = modules_at_start;
		for (uint32_t i = 0; i < count; i++)
			if (names[i].definer == LATER_LIBRARY)
				names[i].definer = NOBODY;
	}
	vs_early_walk(read_module, &(unsigned){ 0 });
	if (publish()) {
		loads_seen = module->dlpi_adds;
		unloads_seen = module->dlpi_subs;
	}
	return 1;
}

void vs_names_update(void)
{
	if (started)
		vs_early_walk(update_under_lock, NULL);
}

bool vs_name_varies(const char *name)
{
	const struct name *found = find_name(name);

	return found && !found->always_shown && found->definer != FIRST_LIBRARY;
}

bool vs_name_has_copies(const char *name)
{
	const struct name *found = find_name(name);

	return found && found->definer == TWO_COPIES;
}

bool vs_name_may_have_copies(const char *name)
{
	return has_copies && may_be_copied(name);
}

bool vs_names_may_be_stale(void)
{
	return shows_later_names;
}

static int find_definition(struct dl_phdr_info *module, size_t size, void *data)
{
	struct search *search = data;
	struct vs_tables tables;

	if (search->place++ > own_place && vs_tables_of(&tables, module))
		search->address = vs_tables_lookup(&tables, search->name);
	return search->address != NULL;
}

void *vs_name_next(const char *name)
{
	const struct name *found = find_name(name);
	struct search search = { .name = name };

	if (found && found->definer != NOBODY)
		vs_early_walk(find_definition, &search);
	return (void *)search.address;
}

static int find_holder(struct dl_phdr_info *module, size_t size, void *data)
{
	struct search *search = data;
	uintptr_t offset = (uintptr_t)search->address - module->dlpi_addr;

	for (unsigned i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz)
			return 1;
	}
	return ++search->place == modules_at_start;
}

bool vs_loaded_at_start(const void *address)
{
	struct search search = { .address = address };

	if (started)
		vs_early_walk(find_holder, &search);
	return started && search.place < modules_at_start;
}
