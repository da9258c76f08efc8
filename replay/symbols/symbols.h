/* What lies at an address of a program: from its file by libdw, or as a trace has saved it. */
#ifndef VS_REPLAY_SYMBOLS_SYMBOLS_H
#define VS_REPLAY_SYMBOLS_SYMBOLS_H

#include "replay/symbols/lines.h"
#include "replay/symbols/owners.h"
#include "replay/symbols/sites.h"

#include <elfutils/libdwfl.h>

struct vs_code_file {
	const char *path, *build_id;
	enum vs_code_owner owner;
};

/* All processes that load a file get the same strings, which last as long as the vs_symbols. */
struct vs_code_file vs_symbols_file(struct vs_symbols *symbols, const char *path,
				    const char *build_id);
/* Sites that some process has resolved. It frees their values. */
struct vs_map *vs_symbols_sites(struct vs_symbols *symbols);

/*
 * One address gives several frames where calls were inlined, innermost first. At least one. The
 * strings last as long as the vs_symbols.
 */
size_t vs_symbols_look_up(struct vs_symbols *symbols, const char *path, const char *build_id,
			  uint64_t address, struct vs_frame *frames, size_t room);
/* Only the function, or NULL; a file that is of no use is not counted as a problem. */
const char *vs_symbols_function(struct vs_symbols *symbols, const char *path, const char *build_id,
				uint64_t address);
struct vs_pool *vs_symbols_pool(struct vs_symbols *symbols);
/* The file itself, or NULL if it is of no use. It lasts as long as the vs_symbols. */
Dwfl_Module *vs_symbols_module(struct vs_symbols *symbols, const char *path, const char *build_id);
/* The compilation unit with the code at that address, or NULL. */
Dwarf_Die *vs_unit_at(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias);

/* A process of this host that may still have the file loaded, should its path no longer lead to it.
 */
void vs_symbols_note_user(struct vs_symbols *symbols, const char *path, const char *build_id,
			  uint32_t pid);

/* Writes all that programs' files have told so far, if anything. 0 or a negative errno. */
int vs_symbols_store(const struct vs_symbols *symbols, const char *path);
/* Reads such a file, which may be missing or damaged. For use before any look-up. */
void vs_symbols_load(struct vs_symbols *symbols, const char *path);

/* A symbol as its source spells it, without a version. */
const char *vs_demangled(struct vs_pool *pool, const char *name);

#endif
