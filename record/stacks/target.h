/* Another process whose stacks are read: its files, its memory and its Python. */
#ifndef VS_RECORD_STACKS_TARGET_H
#define VS_RECORD_STACKS_TARGET_H

#include "python/layout.h"
#include "record/job/mappings.h"

#include <elfutils/libdwfl.h>

struct vs_target {
	pid_t pid;
	pid_t thread; /* through which it is read */
	Dwfl *files;  /* NULL where they cannot be read */
	bool has_python;
	struct vs_python python;
	struct vs_mappings mappings;
	struct vs_stretch *unwound; /* for unwind.c */
};

/* It stays where it is until it is closed. */
void vs_open_target(struct vs_target *target, pid_t pid);
void vs_close_target(struct vs_target *target);
/* Whether a file that it maps has this in its path. */
bool vs_target_maps(struct vs_target *target, const char *part);

/* Returns how much it read before the mapping ended. */
size_t vs_read_target(const struct vs_target *target, uint64_t address, void *to, size_t size);
enum vs_owner vs_owner_at(struct vs_target *target, uint64_t address);
/* The symbol that holds the address, or NULL. It stays valid. */
const char *vs_symbol_at(struct vs_target *target, uint64_t address);
/*
 * The library function that the instruction at `call` has called, or NULL. That may have jumped on
 * to another, and so have left no frame.
 */
const char *vs_callee_at(struct vs_target *target, uint64_t call);

/* Emits the `module` that holds the address, unless it has done so. */
void vs_emit_module_at(struct vs_target *target, uint64_t address);

#endif
