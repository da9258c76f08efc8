/*
 * The variable that an address lies in, by a program's symbols and DWARF. The program must be on
 * this machine and have a build ID; otherwise no variable is known.
 */
#ifndef VS_REPLAY_SYMBOLS_VARIABLES_H
#define VS_REPLAY_SYMBOLS_VARIABLES_H

#include "replay/symbols/declarations.h"
#include "replay/symbols/sites.h"

/* What has been read of the programs' files. It starts out zeroed, and must not outlive them. */
struct vs_variables {
	struct vs_map programs;
};

void vs_variables_clear(struct vs_variables *variables);

struct vs_variable {
	const char *name;
	uint64_t address, size;
	/* Unknown where the calling line may have got the memory as a mere work space. */
	struct vs_elements elements;
	bool is_on_stack;
	bool is_in_scope; /* else it only shares a stack slot with one that is */
	/* An unnamed temporary may have its slot, and so many bytes of it; or 0. */
	uint64_t temporary_size;
	bool has_few_temporaries; /* as in C */
};

/* A buffer of the call at `site`. */
struct vs_buffer_query {
	const struct vs_code *code;
	struct vs_symbols *symbols;
	uint32_t site;
	uint64_t address;
	const struct vs_stack_frame *frame; /* that holds it, or NULL */
};

/* Fills in all that hold the address, and returns how many. None if there is no room for all. */
size_t vs_variables_at(struct vs_variables *variables, const struct vs_buffer_query *query,
		       struct vs_variable *found, size_t room);

#endif
