/*
 * Finds the functions that hooks forward to. The preload links neither verbs nor MPI, so that a job
 * keeps its own copies; they may sit behind an RTLD_LOCAL plug-in, where RTLD_NEXT does not look.
 */
#ifndef VS_INTERPOSE_RESOLVE_H
#define VS_INTERPOSE_RESOLVE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct vs_symbol {
	const char *name;
	const char *version; /* or NULL */
	void *_Atomic address;
};

/* The next definition after ours, whose library then stays loaded; or NULL. Preserves errno. */
void *vs_find_next(const char *name, const char *version);

static inline void *vs_resolve(struct vs_symbol *symbol)
{
	void *address = symbol->address;

	if (!address)
		symbol->address = address = vs_find_next(symbol->name, symbol->version);
	return address;
}

/* Visits the program and each library, fully loaded and held open, until `visit` returns true. */
void vs_each_module(bool (*visit)(void *handle, void *data), void *data);

bool vs_mpi_is_loaded(void);

/* Whether `address` lies in the preload's code. */
bool vs_is_own(const void *address);
bool vs_same_library(const void *one, const void *other);
const char *vs_own_path(void);
void vs_program_path(char *path, size_t size);

#endif
